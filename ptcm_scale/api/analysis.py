"""The public functions compare, evaluate, export, plot and report."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from ptcm_scale.analysis import comparison, exports
from ptcm_scale.analysis.evaluation import datasets, scoring
from ptcm_scale.analysis.pictures.plot import check_picture, draw_map
from ptcm_scale.analysis.pictures.report import is_report, write_report
from ptcm_scale.api.opening import opened
from ptcm_scale.errors import whole
from ptcm_scale.model import Model
from ptcm_scale.runtime import PathLike, Pool, Progress
from ptcm_scale.settings import one_of
from ptcm_scale.store import check_file
from ptcm_scale.tables import Table


class Score(NamedTuple):
    file: str
    kind: str
    metric: str
    column: str | None
    score: float | None
    interval: list[float] | None
    covered: int
    total: int
    coverage: float


def _listed(given: PathLike | Iterable[PathLike]) -> list[str]:
    return [os.fspath(each) for each in ([given] if isinstance(given, str | os.PathLike) else given)]


def compare(
    first: Model | PathLike,
    second: Model | PathLike,
    words: str | Iterable[str] = (),
    *,
    topn: int = 10,
    min_count: int | None = None,
) -> Table[comparison.Difference]:
    """Align two models, and list the words whose use differs: (word, score, distance, counts, neighbours).

    Only words that stand out from the chance differences of the others are listed, so there may be none.
    For error bars, use `groups.learn`.

    Parameters
    ----------
    first, second : Model or path
        The models to compare.
    words : list of str, optional
        List these words, whether or not they stand out.
    topn : int
        The most to return.
    min_count : int, optional
        Leave out words that are rarer than this in either model: 30 by default.

    Examples
    --------
    >>> from ptcm_scale import train
    >>> model = train(texts=["the cat sat", "the dog sat", "a bird flew"], min_count=1)
    >>> round(compare(model, model, "cat")[0].distance, 6)
    0.0
    """
    least = min_count if min_count is None else whole("min_count", min_count, 0)
    found = comparison.compare(opened(first), opened(second), _listed(words), whole("topn", topn, 0), least)
    return Table(found, comparison.Difference._fields)


def evaluate(
    model: Model | PathLike,
    files: PathLike | Iterable[PathLike],
    *,
    kind: str | None = None,
    column: str | None = None,
    restrict_vocab: int = scoring.RESTRICT_VOCAB,
    measure: str | None = None,
) -> Table[Score]:
    """Score a model against human judgements: a row for each file, with its interval and coverage.

    Parameters
    ----------
    model : Model or path
        A path may also be a file of vectors.
    files : path or list of paths
        Similarity ratings, analogies or synonym tests.
    kind : {"similarity", "analogy", "choice"}, optional
        By default it is detected from the rows.
    column : str, optional
        The column of the ratings, by name or number.
    restrict_vocab : int
        Use only this many of the commonest words.
    measure : str, optional
        As for `most_similar`.

    Examples
    --------
    >>> import tempfile
    >>> from ptcm_scale import train
    >>> model = train(texts=["the cat sat", "the dog sat", "a bird flew"], min_count=1)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = Path(folder, "pairs.txt").write_text("cat dog 9\\ncat flew 1\\ncat fox 5\\n")
    ...     evaluate(model, Path(folder, "pairs.txt"))[0].covered
    2
    """
    if kind is not None:
        one_of(datasets.KINDS)("kind", kind)
    with Pool() as pool:
        tests = [(path, datasets.read_dataset(path, kind, column and str(column))) for path in _listed(files)]
        space = scoring.ScoredVectors.of(opened(model), whole("restrict_vocab", restrict_vocab), measure)
        return Table((Score(path, **scoring.score(space, test, pool)) for path, test in tests), Score._fields)


def export(
    model: Model | PathLike, path: PathLike, *, format: str | None = None, force: bool = False
) -> list[Path]:
    """Write the vectors, or M0, in another tool's format. Returns the files that were written.

    Parameters
    ----------
    model : Model or path
        The model, or its folder.
    path : path
        The file to write.
    format : {"word2vec", "word2vec-binary", "glove", "projector", "npz", "matrix-market"}, optional
        By default it is guessed from the name.
    force : bool
        Replace the file even if it is not an earlier export.

    Examples
    --------
    >>> import tempfile
    >>> from ptcm_scale import train
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     export(train(texts=["the cat sat"], min_count=1), Path(folder, "a.vec"))[0].name
    'a.vec'
    """
    return exports.export(opened(model), path, format, force, replace_earlier=True)


def plot(
    model: Model | PathLike,
    words: str | Iterable[str],
    path: PathLike,
    *,
    topn: int = 8,
    min_count: int | None = None,
    force: bool = False,
) -> Table[tuple[str, str]]:
    """Draw a map of some words and their neighbours. Returns each word on it, and its nearest given one.

    Parameters
    ----------
    model : Model or path
        The model, or its folder.
    words : list of str
        The words to draw.
    path : path
        A PNG, SVG, PDF or JPEG file.
    topn : int
        Neighbours for each word.
    min_count : int, optional
        Hide rarer neighbours.
    force : bool
        Replace the file even if it is not an earlier picture.

    Examples
    --------
    >>> import tempfile
    >>> from ptcm_scale import train
    >>> model = train(texts=["the cat sat", "the dog sat", "a bird flew"], min_count=1)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     plot(model, "cat", Path(folder, "map.svg"), topn=1)
    [('cat', 'cat'), ('dog', 'cat')]
    """
    check_picture(Path(path), force)
    nearest = draw_map(opened(model), _listed(words), Path(path), topn, min_count)
    return Table(nearest.items(), ("word", "near"))


def report(
    model: Model | PathLike,
    path: PathLike,
    *,
    words: int = 10_000,
    progress: bool = True,
    force: bool = False,
) -> None:
    """Write one web page, which works offline, for exploring the commonest words.

    Parameters
    ----------
    model : Model or path
        The model, or its folder.
    path : path
        The file to write.
    words : int
        How many.
    progress : bool
        Show bars on a terminal.
    force : bool
        Replace the file even if it is not an earlier report.

    Examples
    --------
    >>> import tempfile
    >>> from ptcm_scale import train
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     report(train(texts=["the cat sat"], min_count=1), Path(folder, "page.html"))
    """
    check_file(Path(path), force, is_report)
    with Pool() as pool:
        write_report(opened(model), Path(path), whole("words", words), pool, Progress(progress))
