"""gensim's names and keywords. Each works, or says what takes its place."""

from collections.abc import Callable, Mapping
from functools import cached_property, wraps
from typing import TYPE_CHECKING, ParamSpec, Self, TypeVar

import numpy as np

from ptcm_scale.errors import PtcmError, import_extra, whole
from ptcm_scale.linalg import unit
from ptcm_scale.model.ranking import Ranking
from ptcm_scale.model.word_space import WordSpace

if TYPE_CHECKING:
    from gensim.models import KeyedVectors

Given = ParamSpec("Given")
Result = TypeVar("Result")

_KEYWORDS = {"sentences": "source", "corpus_file": "source", "vector_size": "dim", "size": "dim"}
_KEYWORDS |= {"workers": "threads", "max_final_vocab": "max_vocab", "window": "rho"}
_REFUSED = dict.fromkeys(
    ["epochs", "iter", "alpha", "min_alpha", "negative", "sample", "seed", "sg", "hs"],
    'training has nothing random in it; for better ones, pass preset="best"',
) | {"max_vocab_size": "use max_vocab, or memory", "min_n": "use spelling", "max_n": "use spelling"}
_ELSEWHERE = {
    "save_word2vec_format": "ptcm_scale.export(model, path)",
    "load_word2vec_format": "ptcm_scale.load_vectors(path)",
    "evaluate_word_pairs": "ptcm_scale.evaluate(model, path)",
    "evaluate_word_analogies": "ptcm_scale.evaluate(model, path)",
    "build_vocab": "model.update(source)",
    "train": "model.update(source)",
    "vocab": "model.key_to_index",
    "index2word": "model.words",
    "get_vecattr": "model.counts",
    "get_index": "model.key_to_index",
    "get_mean_vector": "model.embed(texts)",
    "similar_by_key": "model.most_similar(word)",
    "has_index_for": "word in model",
    "distances": "1 - model.similarity(word, words)",
}
_ELSEWHERE |= dict.fromkeys(
    [
        "get_normed_vectors",
        "most_similar_cosmul",
        "most_similar_to_given",
        "wmdistance",
        "closer_than",
        "rank",
    ],
    "model.to_gensim()",
)


def with_gensim_keywords(train: Callable[Given, Result]) -> Callable[Given, Result]:
    @wraps(train)
    def call(*source: Given.args, **options: Given.kwargs) -> Result:
        for name in options.keys() & _REFUSED:
            raise PtcmError(f"{name} is gensim's, and has no meaning here: {_REFUSED[name]}")
        for name in [name for name in options if name in _KEYWORDS]:
            if (ours := _KEYWORDS[name]) in options:
                raise PtcmError(f"{name} is gensim's name for {ours}: give only one of them")
            value = options.pop(name)
            options[ours] = 1 - 3 / (whole(name, value, 1, 1000) + 2) if name == "window" else value
        return train(*source, **options)

    return call


class GensimNames(WordSpace):
    if not TYPE_CHECKING:  # which would take any name for an attribute

        def __getattr__(self, name: str) -> object:
            if name in _ELSEWHERE:
                raise AttributeError(f"{name} is gensim's: use {_ELSEWHERE[name]}")
            return object.__getattribute__(self, name)  # so that a property's own error is seen

    @property
    def wv(self) -> Self:
        """The model itself, for code written for gensim.

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train(texts=["the cat sat", "the dog sat", "a bird flew"], min_count=1)
        >>> model.wv is model
        True
        """
        return self

    @cached_property
    def index_to_key(self) -> list[str]:
        """`words`, as in gensim: one list, which is quick to index in a loop.

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train(texts=["the cat sat", "the dog sat", "a bird flew"], min_count=1)
        >>> model.index_to_key[1]
        'the'
        """
        return self.words

    @cached_property
    def key_to_index(self) -> Mapping[str, int]:
        """Each word's place in `words`.

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train(texts=["the cat sat", "the dog sat", "a bird flew"], min_count=1)
        >>> model.key_to_index["the"]
        1
        """
        return dict(self._vocabulary.index)

    def to_gensim(self) -> "KeyedVectors":
        """A copy of the words, vectors and counts, as gensim's KeyedVectors.

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train(texts=["the cat sat", "the dog sat", "a bird flew"], min_count=1)
        >>> model.to_gensim().index_to_key == model.words
        True
        """
        copy = import_extra("gensim.models", "gensim").KeyedVectors(self.vectors.shape[1])
        copy.add_vectors(self._vocabulary.words, np.array(self.vectors))
        for word, count in zip(self._vocabulary.words, self.counts.tolist(), strict=True):
            copy.set_vecattr(word, "count", count)
        return copy

    @property
    def vector_size(self) -> int:
        """The length of the vectors.

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train(texts=["the cat sat", "the dog sat", "a bird flew"], min_count=1)
        >>> model.vector_size
        7
        """
        return int(self.vectors.shape[1])

    def get_vector(self, key: str, norm: bool = False) -> np.ndarray:
        """gensim's name for `vector`.

        Parameters
        ----------
        key : str
        norm : bool
            Scale it to unit length.

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train(texts=["the cat sat", "the dog sat", "a bird flew"], min_count=1)
        >>> model.get_vector("cat").shape
        (7,)
        """
        return unit(self[key]) if norm else self[key]

    def similar_by_word(self, word: str, topn: int = 10, restrict_vocab: int | None = None) -> Ranking:
        """gensim's name for `most_similar`.

        Parameters
        ----------
        word, topn, restrict_vocab

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train(texts=["the cat sat", "the dog sat", "a bird flew"], min_count=1)
        >>> model.similar_by_word("cat", 1)[0][0]
        'dog'
        """
        return self.most_similar(word, topn=topn, restrict_vocab=restrict_vocab)

    def similar_by_vector(
        self, vector: np.ndarray, topn: int = 10, restrict_vocab: int | None = None
    ) -> Ranking:
        """gensim's name for `most_similar`.

        Parameters
        ----------
        vector, topn, restrict_vocab

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train(texts=["the cat sat", "the dog sat", "a bird flew"], min_count=1)
        >>> model.similar_by_vector(model["bird"], 1)[0][0]
        'bird'
        """
        return self.most_similar(np.asarray(vector), topn=topn, restrict_vocab=restrict_vocab)

    def distance(self, w1: str, w2: str) -> float:
        """One minus the cosine.

        Parameters
        ----------
        w1, w2 : str

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train(texts=["the cat sat", "the dog sat", "a bird flew"], min_count=1)
        >>> model.distance("cat", "cat") < 1e-6
        True
        """
        return 1 - self.similarity(w1, w2, measure="cosine")
