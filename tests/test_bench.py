"""The baselines that the benchmarks bring themselves."""

import itertools

import numpy as np
import pandas as pd
import pytest
from nltk.lm import KneserNeyInterpolated
from nltk.util import everygrams
from psifr import fr
from scipy import stats
from sklearn.linear_model import LinearRegression

import ptcm_scale
from bench import reading_times, recall
from bench.ngrams import trigram_probabilities
from tests.samples import zipf_tokens

IDS = np.array([int(word[1:]) for word in zipf_tokens(3000, 48)])


def test_kneser_ney_is_nltks():
    words, peer = list(map(str, IDS)), KneserNeyInterpolated(3, discount=0.75)
    peer.fit([everygrams(words[:2900], max_len=3)], words)
    expected = [peer.score(words[i], words[i - 2 : i]) for i in range(2902, 3000)]
    np.testing.assert_allclose(trigram_probabilities(IDS[:2900], IDS[2900:], 48, 0.75), expected, rtol=0.03)


def test_modified_kneser_ney_sums_to_one():
    for history in (IDS[:2], [47, 0]):
        asked = np.array([[*history, word] for word in range(48)]).ravel()
        np.testing.assert_allclose(trigram_probabilities(IDS, asked, 48)[::3].sum(), 1)


@pytest.mark.parametrize("measure", ["semantic", "association", "distance"])
def test_recall_is_scored_as_psifr_scores_it(measure, story_file):
    model, random, rows = ptcm_scale.train(story_file, method="ptcm-a"), np.random.default_rng(0), []
    pool = model.words[5:30]
    for person, number in itertools.product(range(3), range(6)):
        studied = random.permutation(pool)[:8].tolist()
        recalled = random.choice([*studied, *studied, pool[0], "intruder"], 9).tolist()  # with repeats
        for kind, items in (("study", studied), ("recall", recalled)):
            rows += [(person, number, place, kind, item) for place, item in enumerate(items, 1)]
    trials = pd.DataFrame(rows, columns=["subject", "list", "position", "trial_type", "item"])
    trials["item_index"], scores = fr.pool_index(trials["item"], pool), model.matrix(pool, measure).round(2)
    ours = recall.percentile_ranks(scores, recall.transitions(trials))
    np.testing.assert_allclose(ours, recall.by_psifr(scores, trials))
    assert ours.std() > 0


def test_held_out_likelihood_is_that_of_a_regression_on_the_other_stories():
    random, stories = np.random.default_rng(0), np.arange(90) % 3
    times = (predictors := random.normal(size=(90, 2))) @ [1, 2] + random.normal(size=90)
    fit = LinearRegression().fit(predictors[stories > 0], times[stories > 0])
    errors = times - fit.predict(predictors)
    expected = stats.norm.logpdf(errors[stories == 0], 0, errors[stories > 0].std()).mean()
    assert reading_times.held_out_likelihood(predictors, times, stories)[0] == pytest.approx(expected)
