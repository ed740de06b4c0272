"""The baselines that the benchmarks bring themselves."""

import numpy as np
from nltk.lm import KneserNeyInterpolated
from nltk.util import everygrams

from bench.ngrams import trigram_chances
from tests.samples import zipf_tokens

IDS = np.array([int(word[1:]) for word in zipf_tokens(3000, 48)])


def test_kneser_ney_is_nltks():
    words, peer = list(map(str, IDS)), KneserNeyInterpolated(3, discount=0.75)
    peer.fit([everygrams(words[:2900], max_len=3)], words)
    expected = [peer.score(words[i], words[i - 2 : i]) for i in range(2902, 3000)]
    np.testing.assert_allclose(trigram_chances(IDS[:2900], IDS[2900:], 48, 0.75), expected, rtol=0.03)


def test_modified_kneser_ney_sums_to_one():
    for history in (IDS[:2], [47, 0]):
        asked = np.array([[*history, word] for word in range(48)]).ravel()
        np.testing.assert_allclose(trigram_chances(IDS, asked, 48)[::3].sum(), 1)
