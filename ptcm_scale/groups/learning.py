"""The functions that learn groups from a text, and load them."""

from collections.abc import Iterable

from ptcm_scale.corpora import ReadingOptions, Source, Texts
from ptcm_scale.groups.api import Groups
from ptcm_scale.groups.building import Division, learn_state
from ptcm_scale.groups.columns import ColumnChoice
from ptcm_scale.groups.labels import Bins, Order
from ptcm_scale.groups.state import GroupsState
from ptcm_scale.runtime import PathLike, running
from ptcm_scale.settings import Settings
from ptcm_scale.store import folders

SETTINGS = ("rho", "min_count", "stopwords", "keep_case", "stem", "phrases")


def learn(
    source: Source | None = None,
    *,
    texts: Texts | None = None,
    by: ColumnChoice = None,
    bins: Bins = None,
    order: Order = None,
    cluster: ColumnChoice = None,
    rho: float | None = None,
    min_count: int | None = None,
    stopwords: str | Iterable[str] | None = None,
    keep_case: bool | None = None,
    stem: str | None = None,
    phrases: bool | None = None,
    encoding: str | None = None,
    field: str | None = None,
    plain: bool = False,
    threads: int | None = None,
    memory: int | str | None = None,
    tmp: PathLike | None = None,
    progress: bool = True,
) -> Groups:
    """Read a text in groups, put them all in one space, and test every word for change.

    Parameters
    ----------
    source, texts, encoding, field, plain
        The text, as for `train`. Each file or record is a document.
    by : str or list, optional
        A column or a JSON key; "folder" or "file", for their names; or a label for each of `texts`.
        By default there is one group, whose measurements still have intervals.
    bins : int, str or list of int, optional
        For numbers or dates: a width, such as 10 for decades, or the years at which groups begin.
        For dates also "year", "quarter", "month", "week" or "day".
    order : list or False, optional
        The groups in their order, or False if they have none. Numbers and dates have one by default.
    cluster : str or list, optional
        The column, such as author, whose values are independent of each other, or a value for each of
        `texts`. By default a column that is nested in the groups; "document" takes none.
    rho, min_count, stopwords, keep_case, stem, phrases
        As for `train`.
    threads, memory, tmp, progress
        As for `train`.

    Examples
    --------
    >>> rows = [{"text": "the cat sat", "year": year} for year in range(1990, 2010)]
    >>> list(learn(texts=rows, field="text", by="year", bins=10).info()["groups"])
    ['1990-1999', '2000-2009']
    """
    asked = Settings.choose(
        rho=rho, min_count=min_count, stopwords=stopwords, keep_case=keep_case, stem=stem, phrases=phrases
    )
    reading = ReadingOptions(encoding, field, plain)
    with running(threads, memory, tmp, progress) as run:
        return Groups(learn_state(source, texts, Division(by, bins, order, cluster), asked, reading, run))


def load(path: PathLike) -> Groups:
    """Open the groups that `Groups.save` or `ptcm groups learn` wrote to the folder `path`.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     learn(texts=["the cat sat"] * 9).save(folder)
    ...     load(folder)
    <Groups: 3 words in 1 group>
    """
    _, meta, arrays = folders.read(path, "groups")
    return Groups(GroupsState(meta, arrays))
