"""The tests' figures against statsmodels, and against simulation."""

import itertools

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import sparse, stats

from ptcm_scale.groups.design import Design
from ptcm_scale.groups.frequencies import PoissonRegression
from ptcm_scale.groups.regression import Fit, Regression
from ptcm_scale.groups.state import WordUses


def fitted(values, groups, units, strata=None, predictor=None):
    """One use in each document."""
    sums = np.pad(values, ((0, 0), (0, 16 - values.shape[1]))).astype(np.float32)
    uses = WordUses(np.arange(len(sums)), np.ones(len(sums), np.int64), sums)
    return Fit(*np.array(Regression(Design(groups, strata, predictor, True), units).fit([uses])[0]))


@pytest.mark.parametrize("kind", ["contrast", "trend"])
def test_an_effect_and_its_error_are_those_of_least_squares_with_clustered_errors(kind):
    random, units, strata = np.random.default_rng(0), np.arange(480) // 4, np.arange(480) % 3
    groups = np.arange(480) % 4 if kind == "trend" else (random.random(120) < 0.5)[units] * 1
    predictor = groups / groups.max()
    y = 2 * predictor + strata + random.normal(size=120)[units] + random.normal(size=480)
    design = np.column_stack([predictor, np.eye(3)[strata]])
    theirs = sm.OLS(y, design).fit(cov_type="cluster", cov_kwds={"groups": units})
    ours = fitted(y[:, None], groups, units, strata, predictor)
    assert ours.effect() == pytest.approx(theirs.params[0], rel=0.015)  # less its bias
    assert (ours.effect(1) - ours.effect(-1)) / 2 == pytest.approx(theirs.bse[0], rel=0.05)


def test_the_statistic_of_two_groups_is_chen_and_qin_s():
    random = np.random.default_rng(0)
    first, second = random.normal(size=(30, 8)), random.normal(0.4, size=(30, 8))
    within = [np.mean([a @ b for a, b in itertools.permutations(own, 2)]) for own in (first, second)]
    theirs, groups = sum(within) - 2 * first.mean(0) @ second.mean(0), np.repeat([0, 1], 30)
    for predictor in (None, 1.0 * groups):
        ours = fitted(np.vstack([first, second]), groups, np.arange(60), None, predictor)
        assert ours.effect() ** 2 == pytest.approx(theirs, rel=0.04)


def test_a_p_value_agrees_with_a_permutation_test():
    random, groups = np.random.default_rng(1), np.repeat([0, 1], 50)
    for shift in (0.1, 0.2, 0.3):
        values = random.normal(shift * groups[:, None], size=(100, 6))

        def distance(labels, values=values):
            return ((values[labels > 0].mean(0) - values[labels == 0].mean(0)) ** 2).sum()

        options = {
            "permutation_type": "pairings",
            "alternative": "greater",
            "n_resamples": 3000,
            "random_state": 0,
        }
        theirs = stats.permutation_test([groups], distance, **options).pvalue
        assert fitted(values, groups, np.arange(100)).p() == pytest.approx(theirs, rel=0.3, abs=0.004)


@pytest.mark.parametrize("nested", [True, False])
def test_p_values_and_intervals_hold_under_clustering(nested):
    random, units = np.random.default_rng(0), np.arange(240) // 6
    groups = (units % 3 == 0) * 1 if nested else np.arange(240) % 2
    p, covered = [], []
    for _ in range(400):
        noise = random.normal(size=(80, 8))[2 * units + groups] + random.normal(size=(240, 8))
        p.append(fitted(noise, groups, units).p())
        fit = fitted(noise + groups[:, None], groups, units, None, 1.0 * groups)
        errors = stats.t.ppf(0.975, fit.units - 1)
        covered.append(fit.effect(-errors) < 8**0.5 < fit.effect(errors))
    assert 0.015 < np.mean(np.less(p, 0.05)) < 0.07 and 0.92 < np.mean(covered) < 0.98


@pytest.mark.parametrize("covariate", [False, True])
def test_keyness_is_poisson_regression_with_clustered_errors(covariate):
    random, units = np.random.default_rng(0), np.arange(300) // 3
    side, strata, sizes = (
        units % 2,
        random.integers(1 + 3 * covariate, size=300),
        random.integers(500, 2000, 300),
    )
    rates = 0.004 * 1.5 ** (side + strata)[:, None] * random.gamma(3, 1 / 3, (100, 12))[units]
    counts = random.poisson(rates * sizes[:, None])
    ours = PoissonRegression(1.0 * sizes, side, strata, units).fit(sparse.csc_array(counts), 0.95)
    design, widths = np.column_stack([side, np.eye(strata.max() + 1)[strata]]), []
    for (ratio, low, high, p, *_), own in zip(ours.T, counts.T, strict=True):
        model = sm.GLM(own, design, sm.families.Poisson(), exposure=sizes)
        theirs = model.fit(cov_type="cluster", cov_kwds={"groups": units}, tol=1e-12)
        assert ratio * np.log(2) == pytest.approx(theirs.params[0], abs=1e-6)
        assert stats.norm.isf(p / 2) == pytest.approx(abs(theirs.tvalues[0]), rel=0.2)
        widths.append((high - low) * np.log(2) / np.ptp(theirs.conf_int()[0]))
    assert widths == pytest.approx([stats.t.ppf(0.975, 49) / 1.96] * 12, abs=0.01)  # theirs are by the normal


def test_a_bursty_word_that_a_small_group_lacks_is_no_keyword():
    side, counts = (np.arange(300) < 30) * 1, np.where(np.arange(300) >= 280, 50, 0)[:, None]
    model = PoissonRegression(np.full(300, 1000.0), side, 0 * side, np.arange(300))
    fisher = stats.fisher_exact([[0, 30], [20, 250]]).pvalue
    assert fisher / 3 < model.fit(sparse.csc_array(counts), 0.95)[3, 0]


def test_a_few_units_that_agree_exactly_are_no_proof():
    side = np.arange(10) % 2
    model = PoissonRegression(np.full(10, 1000.0), side, 0 * side, np.arange(10))
    assert model.fit(sparse.csc_array(5 * side[:, None]), 0.95)[3, 0] == stats.binomtest(10, 10).pvalue
