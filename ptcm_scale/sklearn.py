"""A scikit-learn transformer from texts to vectors. It needs the sklearn extra."""

from collections.abc import Iterable
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ptcm_scale.api.training import train
from ptcm_scale.errors import PtcmError

__all__ = ["TextVectorizer"]


def _texts(x: Iterable[str]) -> list[str]:
    if isinstance(x, str) or getattr(x, "shape", ())[1:] not in ((), (1,)):
        raise PtcmError("X must hold one text for each sample: pass a list of strings, or one column")
    texts = list(np.asarray(x, object).ravel()) if hasattr(x, "shape") else list(x)
    for number, text in enumerate(texts):
        if not isinstance(text, str):
            raise PtcmError(f"X holds a {type(text).__name__} at place {number}, where a text belongs")
    return texts


class TextVectorizer(TransformerMixin, BaseEstimator):
    """Trains a model on the texts given to `fit`, and transforms texts with `Model.embed`.

    Parameters
    ----------
    dim, rho, phi, min_count, stopwords, spelling, phrases, keep_case, stem, preset, threads
        As for `train`.

    Attributes
    ----------
    model_ : Model

    Examples
    --------
    >>> TextVectorizer(dim=3, min_count=1).fit_transform(["the cat sat", "the dog sat"]).shape
    (2, 3)
    """

    def __init__(
        self,
        *,
        dim: int | None = None,
        rho: float | None = None,
        phi: float | str | None = None,
        min_count: int | None = None,
        stopwords: str | list[str] | None = None,
        spelling: float | None = None,
        phrases: bool | None = None,
        keep_case: bool | None = None,
        stem: str | None = None,
        preset: str | None = None,
        threads: int | None = None,
    ) -> None:
        self.dim, self.rho, self.phi, self.min_count, self.stopwords = dim, rho, phi, min_count, stopwords
        self.spelling, self.phrases, self.keep_case, self.stem = spelling, phrases, keep_case, stem
        self.preset, self.threads = preset, threads

    def fit(self, X: Iterable[str], y: object = None) -> Self:
        texts = _texts(X)
        texts[:1] = [text + "\n" for text in texts[:1]]  # or one that looks like a path would be refused
        self.model_ = train(texts=texts, progress=False, **self.get_params())
        return self

    def fit_transform(self, X: Iterable[str], y: object = None) -> np.ndarray:
        return self.fit(texts := _texts(X)).transform(texts)  # a generator can be read only once

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.transformer_tags.preserves_dtype = []
        return tags

    def transform(self, X: Iterable[str]) -> np.ndarray:
        check_is_fitted(self)
        return self.model_.embed(_texts(X))

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        check_is_fitted(self)
        return np.array([f"textvectorizer{i}" for i in range(self.model_.embed([]).shape[1])], object)
