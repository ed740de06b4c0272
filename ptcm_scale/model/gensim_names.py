"""gensim's keywords and attributes that this library lacks, and their replacements."""

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from ptcm_scale.errors import PtcmError, whole
from ptcm_scale.model.lookup import WordLookup

Params = ParamSpec("Params")
Result = TypeVar("Result")

_RENAMED_KEYWORDS = {"sentences": "source", "corpus_file": "source", "vector_size": "dim", "size": "dim"}
_RENAMED_KEYWORDS |= {"workers": "threads", "max_final_vocab": "max_vocab", "window": "rho"}
_REFUSED_KEYWORDS = dict.fromkeys(
    ["epochs", "iter", "alpha", "min_alpha", "negative", "sample", "seed", "sg", "hs"],
    'training has nothing random in it; for better vectors, pass preset="best"',
) | {"max_vocab_size": "use max_vocab, or memory", "min_n": "use spelling", "max_n": "use spelling"}
REPLACEMENTS = {
    "load_word2vec_format": "ptcm_scale.load_vectors(path)",
    "evaluate_word_pairs": "ptcm_scale.evaluate(model, path)",
    "evaluate_word_analogies": "ptcm_scale.evaluate(model, path)",
    "build_vocab": "model.update(source)",
    "train": "model.update(source)",
    "vocab": "model.key_to_index",
    "index2word": "model.words",
    "get_index": "model.key_to_index",
    "get_mean_vector": "model.embed(texts)",
    "similar_by_key": "model.most_similar(word)",
    "has_index_for": "word in model",
    "distances": "1 - model.similarity(word, words)",
}
_THROUGH_GENSIM = "get_normed_vectors most_similar_cosmul most_similar_to_given wmdistance closer_than rank"
REPLACEMENTS |= dict.fromkeys(_THROUGH_GENSIM.split(), "model.to_gensim()")


class KeyToIndex(dict[str, int]):
    """Each word's index. Like the model, it also knows a word by the spellings that normalise to it."""

    def __init__(self, lookup: WordLookup) -> None:
        super().__init__(lookup.vocabulary.index)
        self._lookup = lookup

    def __missing__(self, word: str) -> int:
        return self._lookup.id(word)

    def __contains__(self, word: object) -> bool:
        return self._lookup.find(word) is not None

    def get(self, word: str, default: object = None) -> object:  # type: ignore[override]
        return default if (found := self._lookup.find(word)) is None else found

    def __reduce__(self) -> tuple[type, tuple[list[tuple[str, int]]]]:
        return dict, (list(self.items()),)


def with_gensim_keywords(train: Callable[Params, Result]) -> Callable[Params, Result]:
    """Wrap `train` to translate gensim's keywords. A window of w becomes rho = 1 - 3 / (w + 2)."""

    @wraps(train)
    def call(*source: Params.args, **options: Params.kwargs) -> Result:
        for name in options.keys() & _REFUSED_KEYWORDS:
            raise PtcmError(f"{name} is gensim's, and has no meaning here: {_REFUSED_KEYWORDS[name]}")
        for name in [name for name in options if name in _RENAMED_KEYWORDS]:
            if (ours := _RENAMED_KEYWORDS[name]) in options:
                raise PtcmError(f"{name} is gensim's name for {ours}: give only one of them")
            value = options.pop(name)
            options[ours] = 1 - 3 / (whole(name, value, 1, 1000) + 2) if name == "window" else value
        return train(*source, **options)

    return call
