"""Means with their 95% intervals, over people or stories."""

import numpy as np
from scipy import stats


def mean_with_interval(values: np.ndarray, form: str) -> str:
    """By Student's t, with numbers in this format."""
    low, high = stats.ttest_1samp(values, 0).confidence_interval()
    return f"{values.mean():{form}} ({low:{form}} to {high:{form}})"
