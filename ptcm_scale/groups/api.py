"""The public class Groups, and the functions that learn and load it."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ptcm_scale.corpora import By, ReadingOptions, Source, Texts, read_labelled
from ptcm_scale.errors import PtcmError, fraction, plural, refuse, whole
from ptcm_scale.groups import change_test, evidence
from ptcm_scale.groups.evidence import Sentence
from ptcm_scale.groups.labels import Bins, check_bins
from ptcm_scale.groups.pictures import Estimates, is_page, write_page
from ptcm_scale.groups.resampling import Resampler, Vector, cosines, effect_size
from ptcm_scale.groups.state import DIMENSIONS, GroupsState, build_state
from ptcm_scale.linalg import unit
from ptcm_scale.methods import rules_for
from ptcm_scale.model import Ranking, WordLookup, candidate_count, top
from ptcm_scale.runtime import PathLike, Run, log, running
from ptcm_scale.settings import GivenSettings, Settings
from ptcm_scale.store import Json, check_file, folders
from ptcm_scale.tables import Table

SETTINGS = ("rho", "min_count", "stopwords", "keep_case", "stem", "phrases")
MIN_CHANGE = 0.04
_MAX_NEIGHBOURS = 5  # listed as gained, and as lost


class Change(NamedTuple):
    word: str
    change: float
    q: float
    uses: int
    lost: tuple[str, ...]
    gained: tuple[str, ...]


class Turnover(NamedTuple):
    word: str
    kind: str  # new or vanished
    group: str  # the first group that has the word, or the last
    documents: int
    q: float


class Groups:
    """A text in groups that share one space, from `learn` or `load`."""

    def __init__(self, state: GroupsState) -> None:
        self._state = state
        self._resampler = Resampler(state)
        self._lookup = WordLookup(state.cooccurrences, None)

    def __reduce__(self) -> tuple[type, tuple[GroupsState]]:
        return Groups, (GroupsState(self._state.meta, self._state.arrays),)  # without cached values

    def __repr__(self) -> str:
        return f"<Groups: {self._state.words.size:,} words in {plural(len(self._state.names), 'group')}>"

    def __contains__(self, word: object) -> bool:
        return self._lookup.find(word) is not None

    def info(self) -> dict[str, Json]:
        """What `ptcm info` shows, with each group's number of documents.

        Examples
        --------
        >>> texts = ["the cat sat on a mat", "the dog sat on a log"] * 20
        >>> groups = learn(texts=texts, by=[1990] * 20 + [2000] * 20)
        >>> groups.info()["groups"]
        {'1990': 20, '2000': 20}
        """
        state = self._state
        sizes = np.bincount(state.arrays["documents.groups"], minlength=len(state.names)).tolist()
        groups = dict(zip(state.names, sizes, strict=True))
        return state.cooccurrences.info(state.stored(), {"groups": groups})

    def save(self, path: PathLike) -> None:
        """Write the folder `path`. It holds the whole text, so only its owner may read it.

        Examples
        --------
        >>> texts = ["the cat sat on a mat", "the dog sat on a log"] * 20
        >>> groups = learn(texts=texts, by=[1990] * 20 + [2000] * 20)
        >>> import tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     groups.save(folder)
        """
        folders.save(path, self._state.stored())

    def _ids(self, words: str | Iterable[str]) -> list[int]:
        found = [self._lookup.id(word) for word in ([words] if isinstance(words, str) else words)]
        return found or refuse("a list of words", words, "not empty")

    def _groups(self, group: object) -> list[int]:
        names = self._state.names
        if group is not None and str(group) not in names:
            refuse("group", group, "one of " + ", ".join(names[:20]) + ", ..." * (len(names) > 20))
        return list(range(len(names))) if group is None else [names.index(str(group))]

    @cached_property
    def _candidates(self) -> np.ndarray:
        """The whole-text vectors of the words that are common enough to be neighbours."""
        common = int(np.count_nonzero(self._state.words.counts >= change_test.MIN_USES))
        return self._state.arrays["vectors"][: max(100, common)]

    def _lost_and_gained(self, word: int) -> list[tuple[str, ...]]:
        """The neighbours lost and gained between the first and last third of the groups that use a word."""
        using = np.unique(self._state.labels[self._resampler.uses(word).documents]).tolist()
        third = max(1, len(using) // 3)
        early = self._candidates @ self._resampler.smoothed_vector(word, using[:third])
        late = self._candidates @ self._resampler.smoothed_vector(word, using[-third:])
        lost = np.where(early > late, 2 * early - late, -np.inf)
        gained = np.where(late > early, 2 * late - early, -np.inf)
        words = self._state.words.words
        return [tuple(dict(top(scores, words, _MAX_NEIGHBOURS, [word]))) for scores in (lost, gained)]

    def changes(
        self,
        topn: int | None = 50,
        *,
        fdr: float = 0.05,
        least: float = MIN_CHANGE,
        min_count: int | None = None,
    ) -> Table[Change]:
        """The words that differ significantly between the groups, by descending lower bound of change.

        Rows are (word, change, q, uses, lost, gained). The last two are neighbours.

        Parameters
        ----------
        topn : int or None
            The most to return.
        fdr : float
            The false discovery rate.
        least : float
            Find only changes larger than this. Unrelated words are about 1 apart.
        min_count : int, optional
            Hide rarer words.

        Examples
        --------
        >>> texts = ["the cat sat on a mat", "the dog sat on a log"] * 20
        >>> groups = learn(texts=texts, by=[1990] * 20 + [2000] * 20)
        >>> groups.changes()
        []
        """
        if len(self._state.names) < 2:
            raise PtcmError("there is only one group, so there is nothing to compare")
        found, words = change_test.assess_changes(self._state, fraction("least", least)), self._state.words
        if not len(found.words):
            log.warning(f"no word has the {change_test.MIN_USES} uses in 5 documents that a test needs")
        ranked = np.lexsort((found.q, -found.lower_bound))
        ranked = ranked[found.words[ranked] < candidate_count(words.counts, min_count)]
        ranked = ranked[found.q[ranked] <= fraction("fdr", fdr)]
        if topn is not None:
            ranked = ranked[: whole("topn", topn, 0)]
        rows = []
        for i in ranked:
            word = int(found.words[i])
            figures = float(found.change[i]), float(found.q[i]), int(words.counts[word])
            rows.append(Change(words.words[word], *figures, *self._lost_and_gained(word)))
        return Table(rows, Change._fields)

    def turnover(self, *, fdr: float = 0.05) -> Table[Turnover]:
        """The words that are new in some group, or vanish after it: (word, kind, group, documents, q).

        Parameters
        ----------
        fdr : float
            The false discovery rate.

        Examples
        --------
        >>> texts = ["the cat sat on a mat", "the dog sat on a log"] * 20
        >>> groups = learn(texts=texts, by=[1990] * 20 + [2000] * 20)
        >>> groups.turnover()
        []
        """
        words, names = self._state.words.words, self._state.names
        found = change_test.turnover(self._state, fraction("fdr", fdr))
        rows = (Turnover(words[w], "new" if new else "vanished", names[g], n, q) for w, new, g, n, q in found)
        return Table(rows, Turnover._fields)

    def most_similar(self, word: str, group: object = None, *, topn: int = 10) -> Ranking:
        """The words of the whole text that are nearest to a word as one group uses it.

        Parameters
        ----------
        word : str
            The query word.
        group : str, optional
            By default, all groups together.
        topn : int
            How many to return.

        Examples
        --------
        >>> texts = ["the cat sat on a mat", "the dog sat on a log"] * 20
        >>> groups = learn(texts=texts, by=[1990] * 20 + [2000] * 20)
        >>> len(groups.most_similar("cat", 1990, topn=2))
        2
        """
        own, groups = self._lookup.id(word), self._groups(group)
        if not np.isin(self._state.labels[self._resampler.uses(own).documents], groups).any():
            raise PtcmError(f"{word!r} is not used in the group {group}")
        scores = self._candidates @ self._resampler.smoothed_vector(own, groups)
        return top(scores, self._state.words.words, topn, [own])

    def similarity(self, first: str, second: str, *, level: float = 0.95) -> Estimates:
        """The cosine of two words in each group: (group, value, low, high, documents).

        Parameters
        ----------
        first, second : str
            The two words.
        level : float
            The confidence of the intervals.

        Examples
        --------
        >>> texts = ["the cat sat on a mat", "the dog sat on a log"] * 20
        >>> groups = learn(texts=texts, by=[1990] * 20 + [2000] * 20)
        >>> [row.group for row in groups.similarity("cat", "dog")]
        ['1990', '2000']
        """
        a, b = self._ids([first, second])
        level = fraction("level", level)
        rows = self._resampler.estimates([a, b], lambda own, _: cosines(own(a), own(b)), level)
        return Estimates(rows, f"Similarity of {first} and {second}")

    def rank(self, word: str, neighbour: str, *, level: float = 0.95) -> Estimates:
        """The rank of a neighbour among a word's nearest words, from 1, in each group.

        Parameters
        ----------
        word, neighbour : str
            The query word, and the word to rank.
        level : float
            The confidence of the intervals.

        Examples
        --------
        >>> texts = ["the cat sat on a mat", "the dog sat on a log"] * 20
        >>> groups = learn(texts=texts, by=[1990] * 20 + [2000] * 20)
        >>> groups.rank("cat", "dog")[0].documents
        10
        """
        a, b = self._ids([word, neighbour])
        others = np.delete(self._candidates, [i for i in (a, b) if i < len(self._candidates)], 0)

        def place(own: Vector, _: Vector) -> np.ndarray:
            vectors = own(a)
            return 1 + (others @ vectors.T > vectors @ self._state.arrays["vectors"][b]).sum(0)

        rows = self._resampler.estimates([a], place, fraction("level", level), ranks=True)
        return Estimates(rows, f"Rank of {neighbour} among the neighbours of {word}")

    def axis(
        self, word: str, pairs: Iterable[Sequence[str]] | None = None, *, level: float = 0.95
    ) -> Estimates:
        """Where a word lies in each group, on an axis that is the same for all.

        Parameters
        ----------
        word : str
            The word to place on the axis.
        pairs : list of (str, str), optional
            The axis runs from the first words to the second, as [("he", "she"), ("man", "woman")]. By
            default it runs from the neighbours that the word lost to those that it gained.
        level : float
            The confidence of the intervals.

        Examples
        --------
        >>> texts = ["the cat sat on a mat", "the dog sat on a log"] * 20
        >>> groups = learn(texts=texts, by=[1990] * 20 + [2000] * 20)
        >>> groups.axis("mat", [("dog", "cat")]).title
        'mat, from dog (low) to cat (high)'
        """
        own = self._lookup.id(word)
        if pairs is None:
            ends = self._lost_and_gained(own)
            if not all(ends):
                raise PtcmError(f"{word!r} has no neighbours that it lost and gained: give pairs of words")
        else:
            if not (listed := list(pairs)) or any(isinstance(pair, str) or len(pair) != 2 for pair in listed):
                refuse("pairs", listed, "a list of pairs of words")
            ends = list(zip(*listed, strict=True))

        def position(vector: Vector, whole_text: Vector) -> np.ndarray:
            low, high = (np.mean(list(map(whole_text, self._ids(end))), 0) for end in ends)
            return cosines(vector(own), unit(high - low))

        rows = self._resampler.estimates([own], position, fraction("level", level))
        low_words, high_words = (", ".join(end[:3]) for end in ends)
        return Estimates(rows, f"{word}, from {low_words} (low) to {high_words} (high)")

    def weat(
        self, x: Iterable[str], y: Iterable[str], a: Iterable[str], b: Iterable[str], *, level: float = 0.95
    ) -> Estimates:
        """The effect size of the Word Embedding Association Test in each group.

        Parameters
        ----------
        x, y : list of str
            The targets.
        a, b : list of str
            The attributes. The effect is positive if x goes with a, and y with b.
        level : float
            The confidence of the intervals.

        Examples
        --------
        >>> texts = ["the cat sat on a mat", "the dog sat on a log"] * 20
        >>> groups = learn(texts=texts, by=[1990] * 20 + [2000] * 20)
        >>> len(groups.weat(["cat", "a"], ["dog", "on"], ["mat"], ["log"]))
        2
        """
        sets = [self._ids(words) for words in (x, y, a, b)]
        if len(sets[0]) + len(sets[1]) < 3:
            raise PtcmError("x and y need three words or more between them")
        level = fraction("level", level)
        words = sum(sets, [])
        rows = self._resampler.estimates(words, lambda v, _: effect_size(v, sets[:2], sets[2:]), level)
        return Estimates(rows, "WEAT effect size")

    def evidence(
        self, word: str, other: str | None = None, *, group: object = None, topn: int = 2
    ) -> Table[Sentence]:
        """The sentences that best show each group's use of a word: (group, source, text).

        Parameters
        ----------
        word : str
            The word to look for.
        other : str, optional
            Only sentences that have this word too.
        group : str, optional
            Only sentences from this group.
        topn : int
            How many from each group.

        Examples
        --------
        >>> texts = ["the cat sat on a mat", "the dog sat on a log"] * 20
        >>> groups = learn(texts=texts, by=[1990] * 20 + [2000] * 20)
        >>> groups.evidence("cat", group=2000)[0].text
        'the cat sat on a mat'
        """
        words = self._ids([word] if other is None else [word, other])
        groups = self._groups(group)
        topn = whole("topn", topn, 0)
        found = evidence.sentences(self._state, self._resampler, self._lookup, words, groups, topn)
        return Table(found, evidence.Sentence._fields)

    def report(self, path: PathLike, *, topn: int = 20, force: bool = False) -> None:
        """Write a web page with the words that changed most, their trajectories and their sentences.

        Parameters
        ----------
        path : path
            The file to write.
        topn : int
            How many words.
        force : bool
            Replace the file even if it is not an earlier report.

        Examples
        --------
        >>> texts = ["the cat sat on a mat", "the dog sat on a log"] * 20
        >>> groups = learn(texts=texts, by=[1990] * 20 + [2000] * 20)
        >>> import tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     groups.report(f"{folder}/page.html")
        """
        check_file(Path(path), force, is_page)
        found, info = self.changes(topn), self.info()
        summary = f"{info['tokens']:,} tokens in {len(info['groups'])} groups."
        summary += " The false discovery rate is 5%, and bands are 95% intervals."
        changed = found.html() if found else "<p>No word differs by more than chance.</p>"
        overview = [("Changed words", changed), ("New and vanished words", self.turnover().html(topn))]
        words = []
        for row in found:
            trajectory = self.axis(row.word).svg() if row.lost and row.gained else ""
            words.append((row.word, trajectory + self.evidence(row.word, topn=1).html()))
        write_page(Path(path), " ".join([summary, *info["notes"]]), overview, words)


def learn_state(
    source: Source | None,
    texts: Texts | None,
    by: By,
    bins: Bins,
    asked: GivenSettings,
    reading: ReadingOptions,
    run: Run,
) -> GroupsState:
    fixed = {"dim": DIMENSIONS, "spelling": 0, "phi": 0, "tail": 0.1, "keep_counts": True}
    rules, checked = rules_for({**asked, **fixed}, None, run.progress), check_bins(bins)
    state = build_state(read_labelled(source, texts, by, reading, run.progress), checked, rules, run)
    return state.with_arrays(change_test.permutation_test(state, run))


def learn(
    source: Source | None = None,
    *,
    texts: Texts | None = None,
    by: By = None,
    bins: Bins = None,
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
    bins : int or list of int, optional
        For years or dates: a width, such as 10 for decades, or the years at which groups begin.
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
        return Groups(learn_state(source, texts, by, bins, asked, reading, run))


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
