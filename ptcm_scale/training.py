"""Make models: from text in one step, or by way of counts."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from ptcm_scale.counts import Counts
from ptcm_scale.model import Model, Source, TokenizerFunction
from ptcm_scale.record import Record
from ptcm_scale.request import READING, RUNNING, Request
from ptcm_scale.settings import COUNTING
from ptcm_scale.storage import PathLike


def train(
    source: Source | None = None,
    *,
    texts: Iterable[str] | None = None,
    method: str = "ptcm-mi",
    rho: float | Sequence[float] | None = None,
    phi: float | str | None = None,
    tail: float | None = None,
    dim: int | None = None,
    min_count: int | None = None,
    max_vocab: int | None = None,
    stopwords: str | Iterable[str] | None = None,
    threads: int | None = None,
    preset: str | None = None,
    spelling: float | None = None,
    word_rho: str | Mapping[str, float] | None = None,
    phi_decay: int | None = None,
    keep: int | str | None = None,
    start: str | None = None,
    vocabulary: PathLike | Iterable[str] | None = None,
    tokenizer: str | TokenizerFunction | None = None,
    keep_case: bool | None = None,
    stem: str | None = None,
    boundary: str | None = None,
    phrases: bool | None = None,
    encoding: str | None = None,
    field: str | None = None,
    plain: bool = False,
    memory: int | str | None = None,
    tmp: PathLike | None = None,
    client: Any = None,
    callback: Callable[[Model], object] | None = None,
    callback_every: int = 10_000,
    progress: bool = True,
) -> Model:
    """Learn a model from text. A setting that is None takes the method's default.

    Parameters
    ----------
    source
        A path, a list of paths, or an iterable of token lists, which are used as they are.
    texts
        Raw strings, in place of `source`.
    method
        "ptcm-mi" for the best vectors, or the paper's "ptcm-a" or "ptcm".
    callback
        For "ptcm": called with the model as it stands after every `callback_every` tokens.

    The other settings are described in docs/reference.md, and by `ptcm train --help`.

    Examples
    --------
    >>> model = train(texts=["the cat sat", "the dog sat"], min_count=1)
    >>> model.most_similar("cat", topn=1)[0][0]
    'dog'
    """
    with Request(locals()) as request:
        return Model(request.train(Model), request.tokenizer_function)


def count(source: Source | None = None, *, texts: Iterable[str] | None = None, **options: Any) -> Counts:
    """Tokenize and count, for `merge` and `derive`. The options are those of `train` that counting uses."""
    known = {*COUNTING, "method", "preset", *READING, *RUNNING, "client"}
    if unknown := options.keys() - known:
        raise TypeError(f"count() got an unexpected keyword argument {min(unknown)!r}")
    with Request(options | {"source": source, "texts": texts}) as request:
        return Counts(request.count())


def _record_of(counts: Counts | Model | PathLike) -> Record:
    return counts._record if isinstance(counts, Counts | Model) else Record.read(counts, "counts", "model")


def merge(
    counts: Iterable[Counts | Model | PathLike],
    *,
    threads: int | None = None,
    memory: int | str | None = None,
    tmp: PathLike | None = None,
    progress: bool = True,
) -> Counts:
    """Add up counts that were made with the same settings."""
    with Request(locals()) as request:
        return Counts(
            request.merge([_record_of(part) for part in ([counts] if isinstance(counts, str) else counts)])
        )


def derive(
    counts: Counts | Model | PathLike,
    *,
    method: str | None = None,
    preset: str | None = None,
    phi: float | str | None = None,
    dim: int | None = None,
    spelling: float | None = None,
    tokenizer: TokenizerFunction | None = None,
    threads: int | None = None,
    memory: int | str | None = None,
    tmp: PathLike | None = None,
    progress: bool = True,
) -> Model:
    """Make a "ptcm-mi" or "ptcm-a" model from counts, or from another model's, without the text."""
    with Request(locals()) as request:
        return Model(request.derive(_record_of(counts)), tokenizer)
