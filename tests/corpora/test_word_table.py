from collections import Counter

import numpy as np
import pytest

from ptcm_scale.corpora.tokenize.word_table import WordTable, _edges
from ptcm_scale.kernels import ABSENT_ID, RESET_ID
from ptcm_scale.linalg.csr import offsets_of


def look_alikes(seed, count):
    """Words of 0 to 20 bytes, many of which differ only in length or after their eighth byte."""
    random = np.random.default_rng(seed)
    return [
        b"a" * random.integers(13) + bytes(random.choice([0, 97], random.integers(9)).tolist())
        for _ in range(count)
    ]


def intern(table, words, **options):
    edges = _edges(offsets_of([len(word) for word in words]))
    return table.intern(np.frombuffer(b"".join(words), np.uint8), edges, **options).tolist()


@pytest.mark.parametrize("longest", [3, 8, 17, 100])
def test_a_growing_table_agrees_with_a_dict(longest):
    table, words = WordTable(2), look_alikes(longest, 5000)
    counts = Counter(word for word in words if 0 < len(word) <= longest)
    ids = {word: i for i, word in enumerate(counts)} | {b"": RESET_ID}
    assert intern(table, words, longest=longest) == [ids.get(word, ABSENT_ID) for word in words]

    others = look_alikes(0, 1000)
    assert intern(table, others, adding=False) == [ids.get(word, ABSENT_ID) for word in others]
    assert table.frequencies().words() == [word.decode() for word in counts]
    assert table.frequencies().counts.tolist() == list(counts.values())
