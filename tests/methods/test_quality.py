"""Vectors against the hidden meanings that a text was drawn from."""

import numpy as np
import pytest
from scipy.stats import spearmanr

import ptcm_scale
from ptcm_scale.linalg import unit

SIZE = 600


@pytest.fixture(scope="module")
def language():
    """Each word has a meaning and a frequency. Each record draws the words that suit a topic of its own."""
    random = np.random.default_rng(0)
    meanings = unit(random.standard_normal((SIZE, 12)))
    odds = np.exp(5 * unit(random.standard_normal((4000, 12))) @ meanings.T) / np.arange(3, SIZE + 3)
    return meanings, [[f"w{i}" for i in random.choice(SIZE, 15, p=row / row.sum())] for row in odds]


@pytest.mark.parametrize(
    "settings, least",
    [
        ({}, 0.68),
        ({"phi": 0}, 0.69),
        ({"preset": "fast"}, 0.64),
        ({"preset": "best"}, 0.66),
        ({"method": "ptcm-a"}, 0.52),
        ({"method": "ptcm"}, 0.52),
    ],
    ids=str,
)
def test_similarities_follow_the_hidden_meanings(settings, least, language):
    meanings, records = language
    model = ptcm_scale.train(records, dim=16, **settings)
    pairs = [(a, b) for a, b in np.random.default_rng(1).integers(SIZE // 2, size=(400, 2)) if a != b]
    found = [model.similarity(f"w{a}", f"w{b}") for a, b in pairs]
    assert spearmanr(found, [meanings[a] @ meanings[b] for a, b in pairs])[0] > least
