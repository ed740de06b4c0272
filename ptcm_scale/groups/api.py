"""The public class Groups."""

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from ptcm_scale.errors import PtcmError, UnknownWordError, fraction, option, plural, refuse, whole
from ptcm_scale.groups import design, findings, frequencies, weat
from ptcm_scale.groups.building import Division, regrouped
from ptcm_scale.groups.columns import ColumnChoice, label_key
from ptcm_scale.groups.design import Covariates, Design
from ptcm_scale.groups.evidence import Quoter, Sentence
from ptcm_scale.groups.findings import MIN_CHANGE, Change, Effect, Selection
from ptcm_scale.groups.frequencies import Keyword, Turnover
from ptcm_scale.groups.labels import Bins, Order
from ptcm_scale.groups.neighbours import MIN_GROUP_USES, Neighbours
from ptcm_scale.groups.pictures import Estimates
from ptcm_scale.groups.regression import Fit
from ptcm_scale.groups.report import is_report, write_report
from ptcm_scale.groups.resampling import Estimate, Resampler, Vector, cosines
from ptcm_scale.groups.state import GroupsState
from ptcm_scale.groups.targets import Asked, Target, find_target
from ptcm_scale.linalg import unit
from ptcm_scale.model import Ranking, WordLookup, candidate_count
from ptcm_scale.runtime import PathLike, running
from ptcm_scale.store import Json, check_file, folders
from ptcm_scale.tables import Table

Words = str | Iterable[Asked] | None


class Groups:
    """A text in groups that share one space, from `learn` or `load`.

    Wherever a word is asked for, a phrase will do, or a set of either: a list, or "migrant|refugee".
    """

    def __init__(self, state: GroupsState) -> None:
        self._state = state
        self._lookup = WordLookup(state.cooccurrences, None)
        self._neighbours = Neighbours(state)
        self._resampler = Resampler(state, self._neighbours.uses)
        self._quoter = Quoter(state, self._neighbours, self._lookup)
        self._fits: dict[str, Fit] = {}

    def __reduce__(self) -> tuple[type, tuple[GroupsState]]:
        return Groups, (GroupsState(self._state.meta, self._state.arrays),)  # without cached values

    def __repr__(self) -> str:
        return f"<Groups: {self._state.words.size:,} words in {plural(len(self._state.names), 'group')}>"

    def __contains__(self, word: object) -> bool:
        return self._lookup.find(word) is not None

    def info(self) -> dict[str, Json]:
        """What `ptcm info` shows, with each group's numbers of documents and of independent units.

        Examples
        --------
        >>> from ptcm_scale.groups import learn
        >>> texts = ["the cat sat on a mat", "the dog sat on a log"] * 20
        >>> groups = learn(texts=texts, by=[1990] * 20 + [2000] * 20)
        >>> groups.info()["groups"]
        {'1990': 20, '2000': 20}
        """
        state = self._state
        sizes = np.bincount(state.labels + 1, minlength=len(state.names) + 1)[1:]
        report: dict[str, Json] = {"groups": dict(zip(state.names, sizes.tolist(), strict=True))}
        report |= {"ordered": state.times is not None, "unit": state.meta.get("unit", "document")}
        report |= {"units": dict(zip(state.names, state.unit_counts.tolist(), strict=True))}
        return state.cooccurrences.info(state.stored(), report | {"columns": list(state.columns)})

    def save(self, path: PathLike) -> None:
        """Write the folder `path`. It holds the whole text, so only its owner may read it.

        Examples
        --------
        >>> from ptcm_scale.groups import learn
        >>> texts = ["the cat sat on a mat", "the dog sat on a log"] * 20
        >>> groups = learn(texts=texts, by=[1990] * 20 + [2000] * 20)
        >>> import tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     groups.save(folder)
        """
        folders.save(path, self._state.stored())

    def regroup(
        self, by: ColumnChoice = None, *, bins: Bins = None, order: Order = None, cluster: ColumnChoice = None
    ) -> "Groups":
        """The same text and space in other groups, or with another independent unit.

        Parameters
        ----------
        by, bins, order, cluster
            As for `learn`. Without `by`, the column stays the same.

        Examples
        --------
        >>> from ptcm_scale.groups import learn
        >>> texts = ["the cat sat on a mat", "the dog sat on a log"] * 20
        >>> groups = learn(texts=texts, by=[1990] * 20 + [2000] * 20)
        >>> groups.regroup(["cats", "dogs"] * 20).info()["groups"]
        {'cats': 20, 'dogs': 20}
        """
        with running() as run:
            return Groups(regrouped(self._state, Division(by, bins, order, cluster), run))

    def _target(self, word: Asked) -> Target:
        target = find_target(word, self._lookup, self._state.cooccurrences.corpus_info.stopword_list)
        if not len(self._neighbours.uses(target).times):
            raise UnknownWordError(f"{word!r} does not occur in the text")
        return target

    def _targets(self, words: Words) -> list[Target] | None:
        if words is None:
            return None
        listed = words if isinstance(words, Iterable) and not isinstance(words, str) else [words]
        return list(map(self._target, listed)) or refuse("a list of words", words, "not empty")

    def _groups(self, group: object) -> list[int]:
        names = self._state.names
        found = [
            i for i, name in enumerate(names) if group is None or label_key(name) == label_key(str(group))
        ]
        found = [names.index(str(group))] if str(group) in names and group is not None else found
        return found or refuse(
            "group", group, "one of " + ", ".join(names[:20]) + ", ..." * (len(names) > 20)
        )

    def _estimates(self, rows: Iterable[Estimate], title: str, *more: str) -> Estimates:
        return Estimates(rows, title, self._state.times is not None, more)

    def _selection(
        self,
        words: Words,
        topn: int | None,
        fdr: float,
        least: float,
        min_count: int | None,
        names: bool,
        describe: bool,
    ) -> Selection:
        limits = (
            None if topn is None else whole("topn", topn, 0),
            fraction("fdr", fdr),
            fraction("least", least),
        )
        candidates = candidate_count(self._state.words.counts, min_count)
        return Selection(self._targets(words), *limits, candidates, names, describe)

    def _fit(self, compared: Design, targets: Sequence[Target] | None, covariates: Covariates) -> Fit:
        if (key := repr((covariates, targets))) not in self._fits:
            self._fits[key] = findings.fit_words(self._state, compared, targets)
        return self._fits[key]

    def changes(
        self,
        topn: int | None = 50,
        *,
        fdr: float = 0.05,
        least: float = MIN_CHANGE,
        min_count: int | None = None,
        words: Words = None,
        covariates: Covariates = None,
        names: bool = False,
        describe: bool = False,
    ) -> Table[Change]:
        """The words whose contexts differ between the groups, with large, well-attested differences first.

        Rows are (word, change, q, uses, lost, gained). The last two are neighbours. If the groups have no
        order, those are empty, and a row has the `group` that stands apart, and the neighbours that are
        `nearer` and `further` there.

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
        words : list, optional
            Test just these, and give a row for each.
        covariates : str or list of str, optional
            Columns to hold fixed, such as "year".
        names : bool
            Rank names and numbers among the other words, and not after them.
        describe : bool
            Rank the words that are no finding too, even if there are too few units for a test.

        Examples
        --------
        >>> from ptcm_scale.groups import learn
        >>> texts = ["the cat sat on a mat", "the dog sat on a log"] * 20
        >>> groups = learn(texts=texts, by=[1990] * 20 + [2000] * 20)
        >>> groups.changes()
        []
        """
        wanted = self._selection(words, topn, fdr, least, min_count, names, describe)
        compared = design.all_groups(self._state, covariates)
        fit = self._fit(compared, wanted.targets, covariates)
        return findings.changes(self._state, self._neighbours, compared, fit, wanted)

    def contrast(
        self,
        first: object,
        second: object,
        words: Words = None,
        *,
        covariates: Covariates = None,
        topn: int | None = 50,
        fdr: float = 0.05,
        least: float = MIN_CHANGE,
        min_count: int | None = None,
        names: bool = False,
        describe: bool = False,
        level: float = 0.95,
    ) -> Table[Effect]:
        """How far apart words are in two groups: (word, effect, low, high, p, q, uses, further, nearer).

        Parameters
        ----------
        first, second : str
            The groups. The neighbours are those that are further and nearer in the second.
        words, covariates, topn, fdr, least, min_count, names, describe
            As for `changes`.
        level : float
            The confidence of the intervals.

        Examples
        --------
        >>> from ptcm_scale.groups import learn
        >>> texts = ["the cat sat on a mat", "the dog sat on a log"] * 20
        >>> groups = learn(texts=texts, by=[1990] * 20 + [2000] * 20)
        >>> groups.contrast(1990, 2000, ["cat"])[0].uses
        20
        """
        wanted = self._selection(words, topn, fdr, least, min_count, names, describe)
        pair = self._groups(str(first))[0], self._groups(str(second))[0]
        compared = design.two_groups(self._state, *pair, covariates)
        return findings.effects(
            self._state, self._neighbours, compared, pair, wanted, fraction("level", level)
        )

    def trend(
        self,
        words: Words = None,
        *,
        covariates: Covariates = None,
        topn: int | None = 50,
        fdr: float = 0.05,
        least: float = MIN_CHANGE,
        min_count: int | None = None,
        names: bool = False,
        describe: bool = False,
        level: float = 0.95,
    ) -> Table[Effect]:
        """How far words move along a straight line from the first time to the last, in rows as `contrast`'s.

        Parameters
        ----------
        words, covariates, topn, fdr, least, min_count, names, describe, level
            As for `contrast`.

        Examples
        --------
        >>> from ptcm_scale.groups import learn
        >>> texts = ["the cat sat on a mat", "the dog sat on a log"] * 20
        >>> groups = learn(texts=texts, by=[1990] * 20 + [2000] * 20)
        >>> groups.trend(["sat on"])[0].word
        'sat on'
        """
        wanted = self._selection(words, topn, fdr, least, min_count, names, describe)
        compared = design.over_time(self._state, covariates)
        return findings.effects(
            self._state, self._neighbours, compared, None, wanted, fraction("level", level)
        )

    def keyness(
        self,
        group: object = None,
        against: object = None,
        *,
        words: Words = None,
        covariates: Covariates = None,
        topn: int | None = 20,
        fdr: float = 0.05,
        names: bool = False,
        describe: bool = False,
        level: float = 0.95,
    ) -> Table[Keyword]:
        """The words that a group uses more often than the others do, ranked as in `changes`.

        Rows are (word, group, ratio, low, high, p, q, uses, per_million, others_per_million). `ratio` is a
        binary logarithm: 1 is twice as often.

        Parameters
        ----------
        group : str, optional
            By default, each in turn.
        against : str, optional
            By default, all the others.
        topn : int or None
            The most for each group.
        words, covariates, fdr, names, describe, level
            As for `contrast`.

        Examples
        --------
        >>> from ptcm_scale.groups import learn
        >>> texts = ["the cat sat on a mat", "the dog sat on a log"] * 20
        >>> groups = learn(texts=texts, by=[1990] * 20 + [2000] * 20)
        >>> groups.keyness(1990, words=["cat"])[0].uses
        10
        """
        wanted, groups = self._selection(words, topn, fdr, 0, None, names, describe), self._groups(group)
        if against is None:
            compared = design.all_groups(self._state, covariates, every=True)
        elif group is None:
            raise PtcmError(f"{option('against')} needs {option('group')}")
        else:
            compared = design.two_groups(self._state, self._groups(against)[0], groups[0], covariates)
        rows = frequencies.keywords(self._state, compared, groups, wanted, fraction("level", level))
        return Table(rows, Keyword._fields)

    def turnover(self, *, fdr: float = 0.05) -> Table[Turnover]:
        """The words that are new in some group, or vanish after it: (word, kind, group, documents, q).

        If the groups have no order, the words that only one of them uses.

        Parameters
        ----------
        fdr : float
            The false discovery rate.

        Examples
        --------
        >>> from ptcm_scale.groups import learn
        >>> texts = ["the cat sat on a mat", "the dog sat on a log"] * 20
        >>> groups = learn(texts=texts, by=[1990] * 20 + [2000] * 20)
        >>> groups.turnover()
        []
        """
        return Table(frequencies.turnover(self._state, fraction("fdr", fdr)), Turnover._fields)

    def most_similar(self, word: str, group: object = None, *, topn: int = 10) -> Ranking:
        """The words of a group that are nearest to a word as that group uses it.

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
        >>> from ptcm_scale.groups import learn
        >>> texts = ["the cat sat on a mat", "the dog sat on a log"] * 20
        >>> groups = learn(texts=texts, by=[1990] * 20 + [2000] * 20)
        >>> len(groups.most_similar("cat", 1990, topn=2))
        2
        """
        target, groups = self._target(word), self._groups(group)
        if (
            uses := int(self._neighbours.by_group(target)[0][groups].sum())
        ) < MIN_GROUP_USES and group is not None:
            raise PtcmError(
                f"{word!r} has {plural(uses, 'use')} in {group}, and neighbours need {MIN_GROUP_USES}"
            )
        return self._neighbours.nearest(target, groups, topn)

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
        >>> from ptcm_scale.groups import learn
        >>> texts = ["the cat sat on a mat", "the dog sat on a log"] * 20
        >>> groups = learn(texts=texts, by=[1990] * 20 + [2000] * 20)
        >>> [row.group for row in groups.similarity("cat", "dog")]
        ['1990', '2000']
        """
        a, b = self._target(first), self._target(second)
        level = fraction("level", level)
        rows = self._resampler.estimates([a, b], lambda own, _: cosines(own(a), own(b)), level)
        return self._estimates(rows, f"Similarity of {a.name} and {b.name}")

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
        >>> from ptcm_scale.groups import learn
        >>> texts = ["the cat sat on a mat", "the dog sat on a log"] * 20
        >>> groups = learn(texts=texts, by=[1990] * 20 + [2000] * 20)
        >>> groups.rank("cat", "dog")[0].documents
        10
        """
        a, b, level = self._target(word), self._target(neighbour), fraction("level", level)
        candidates, is_word = self._neighbours.candidates, len(b.ids) == 1
        vector = self._state.arrays["vectors"][b.ids[0]] if is_word else self._resampler.whole(b)[0]
        others = ~np.isin(np.arange(len(candidates)), a.ids + b.ids)

        def place(group: int, own: Vector, _: Vector) -> np.ndarray:
            vectors, rivals = own(a), candidates[others & self._neighbours.occurring((group,))]
            ranks = 1.0 + (rivals @ vectors.T > vectors @ vector).sum(0)
            return ranks if self._neighbours.by_group(b)[0][group] else ranks * np.nan

        rows = [self._resampler.estimate(g, [a], partial(place, g), level, None) for g in self._groups(None)]
        return self._estimates(rows, f"Rank of {b.name} among the neighbours of {a.name}")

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
            default it runs between the two lists of neighbours that `changes` gives.
        level : float
            The confidence of the intervals.

        Examples
        --------
        >>> from ptcm_scale.groups import learn
        >>> texts = ["the cat sat on a mat", "the dog sat on a log"] * 20
        >>> groups = learn(texts=texts, by=[1990] * 20 + [2000] * 20)
        >>> groups.axis("mat", [("dog", "cat")]).title
        'mat, from dog (low) to cat (high)'
        """
        own = self._target(word)
        if pairs is None:
            ends = list(self._neighbours.shift(own)[1:])
            if not all(ends):
                raise PtcmError(f"{word!r} has no neighbours that tell the groups apart: give pairs of words")
        else:
            listed = list(pairs) if isinstance(pairs, Iterable) else []
            if not listed or any(np.shape(np.array(pair, object))[:1] != (2,) for pair in listed):
                refuse("pairs", pairs, "a list of pairs of words")
            ends = list(zip(*listed, strict=True))

        poles = [list(map(self._target, end)) for end in ends]

        def position(vector: Vector, whole_text: Vector) -> np.ndarray:
            low, high = (np.mean(list(map(whole_text, end)), 0) for end in poles)
            return cosines(vector(own), unit(high - low))

        rows = self._resampler.estimates([own], position, fraction("level", level))
        low_words, high_words = (", ".join(target.name for target in end[:3]) for end in poles)
        return self._estimates(rows, f"{own.name}, from {low_words} (low) to {high_words} (high)")

    def weat(
        self, x: Iterable[str], y: Iterable[str], a: Iterable[str], b: Iterable[str], *, level: float = 0.95
    ) -> Estimates:
        """The effect size of the Word Embedding Association Test in each group.

        The interval is for these very words. A row also has `p`, from dealing the targets to x and y at
        random, and the words that were `dropped` as too rare.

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
        >>> from ptcm_scale.groups import learn
        >>> texts = ["the cat sat on a mat", "the dog sat on a log"] * 20
        >>> groups = learn(texts=texts, by=[1990] * 20 + [2000] * 20)
        >>> len(groups.weat(["cat", "a"], ["dog", "on"], ["mat"], ["log"]))
        2
        """
        sets, unknown, level = list[list[Target]](), list[str](), fraction("level", level)
        for name, words in zip("xyab", (x, y, a, b), strict=True):
            sets.append([])
            for word in words if isinstance(words, Iterable) and not isinstance(words, str) else [words]:
                try:
                    sets[-1] += [self._target(word)]
                except UnknownWordError:
                    unknown.append(word)
            if not sets[-1]:
                raise UnknownWordError(f"none of the words of {name} is in the vocabulary")
        if len(sets[0]) + len(sets[1]) < 3:
            raise PtcmError("x and y need three words or more between them that are in the vocabulary")
        rows = [
            weat.weat(self._resampler, *group, sets, unknown, level) for group in enumerate(self._state.names)
        ]
        return self._estimates(rows, "WEAT effect size", "p", "dropped")

    def evidence(
        self, word: str, other: str | None = None, *, group: object = None, topn: int = 2
    ) -> Table[Sentence]:
        """The sentences that best show each group's use of a word: (group, source, text).

        A row also has its document's `columns`.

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
        >>> from ptcm_scale.groups import learn
        >>> texts = ["the cat sat on a mat", "the dog sat on a log"] * 20
        >>> groups = learn(texts=texts, by=[1990] * 20 + [2000] * 20)
        >>> groups.evidence("cat", group=2000)[0].text
        'the cat sat on a mat'
        """
        targets = list(map(self._target, [word] if other is None else [word, other]))
        found = self._quoter.sentences(targets, self._groups(group), whole("topn", topn, 0))
        return Table(found, ("group", "source", "text", "columns"))

    def report(
        self,
        path: PathLike,
        *,
        topn: int = 20,
        words: Words = None,
        common: int = 2000,
        covariates: Covariates = None,
        force: bool = False,
    ) -> None:
        """Write a web page on which to search words, and see their neighbours, rates and sentences.

        Parameters
        ----------
        path : path
            The file to write.
        topn : int
            How many findings it lists.
        words : list, optional
            Your own words, which it lists first.
        common : int
            How many of the commonest words it has besides.
        covariates : str or list of str, optional
            As for `changes`.
        force : bool
            Replace the file even if it is not an earlier report.

        Examples
        --------
        >>> from ptcm_scale.groups import learn
        >>> texts = ["the cat sat on a mat", "the dog sat on a log"] * 20
        >>> groups = learn(texts=texts, by=[1990] * 20 + [2000] * 20)
        >>> import tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     groups.report(f"{folder}/page.html")
        """
        check_file(Path(path), force, is_report)
        chosen, sizes = self._targets(words) or [], (whole("topn", topn, 0), whole("common", common, 0))
        with running(bars=True) as run:
            write_report(self, Path(path), chosen, *sizes, covariates, run)
