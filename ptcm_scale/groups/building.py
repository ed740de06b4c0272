"""Make a GroupsState from documents, and divide its documents into groups and units."""

import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ptcm_scale.corpora import (
    Document,
    ReadingOptions,
    RowColumns,
    Source,
    Texts,
    TextSource,
    combine,
    find_field,
    path_labels,
    read_documents,
    vocabulary,
)
from ptcm_scale.counting import read_corpus
from ptcm_scale.errors import NoWordsError, PtcmError, option, plural
from ptcm_scale.groups import change_test, design, units
from ptcm_scale.groups.columns import Column, ColumnChoice, Columns
from ptcm_scale.groups.context_space import fit_contexts, fit_shared_model
from ptcm_scale.groups.labels import Bins, Order, check_bins, grouped
from ptcm_scale.groups.state import GroupsState
from ptcm_scale.linalg import offsets_of
from ptcm_scale.methods import rules_for
from ptcm_scale.runtime import Progress, Run
from ptcm_scale.settings import GivenSettings
from ptcm_scale.store import Json, flattened

_FIXED_SETTINGS = {"dim": 128, "spelling": 0, "phi": 0, "tail": 0.1, "keep_counts": True}
_HALVINGS = 3  # random splits of a one-group text, to estimate the variance of the space
_MAX_CELL_CHARACTERS = 1000  # a field with a longer value is a second text, and no column
_NAME_SHARE = 0.6  # of a name's uses have a capital


class Division(NamedTuple):
    """How the user wants the documents divided."""

    by: ColumnChoice = None
    bins: Bins = None
    order: Order = None
    cluster: ColumnChoice = None


class _Collection(NamedTuple):
    text: np.ndarray  # UTF-8
    offsets: np.ndarray
    sources: list[str]
    columns: Columns

    def texts(self, progress: Progress) -> TextSource:
        spans = zip(self.offsets, self.offsets[1:], strict=False)
        texts: Iterator[str] = (self.text[a:b].tobytes().decode() + "\n" for a, b in spans)
        return TextSource(None, texts, ReadingOptions(plain=True), progress)


def _collect(
    documents: Iterable[Document], orders: dict[str, list[str]], has_paths: bool, run: Run
) -> _Collection:
    spool, lengths, inputs, sources = run.scratch.spool(np.uint8, lasting=True), [], [], []
    cells, too_long = defaultdict[str, list[str | None]](list), set[str]()
    with run.progress.stage("read"):
        for number, document in enumerate(documents):
            spool.append(np.frombuffer(encoded := document.text.encode(errors="replace"), np.uint8))
            lengths.append(len(encoded))
            inputs.append(document.input)
            sources.append(f"{document.input}, record {document.number}")
            for name, value in document.columns.items():
                if len(value) > _MAX_CELL_CHARACTERS:
                    too_long.add(name)
                elif name not in too_long:
                    cells[name] += [*[None] * (number - len(cells[name])), sys.intern(value)]
    if not lengths:
        raise NoWordsError("the input has no document")
    columns = Columns()
    for name in [name for name in cells if name not in too_long]:
        columns[name] = Column.of(cells[name] + [None] * (len(lengths) - len(cells[name])), orders.get(name))
    for name in sorted(too_long):
        run.progress.note(f"the field {name!r} holds long texts, so it is not kept as a column")
    files = Column.of(inputs)
    for name, labels in path_labels(files.values).items() if has_paths else ():
        if find_field(name, columns) is None:
            columns[name] = files.recoded(labels)
    return _Collection(spool.finish(), offsets_of(lengths), sources, columns)


def _names(state: GroupsState, text: TextSource, run: Run) -> np.ndarray:
    """Whether each word is mostly written with a capital."""
    tokenizer = state.cooccurrences.settings.make_tokenizer(
        None, state.cooccurrences.corpus_info.tokenizer_version
    )
    tables = text.tokens(replace(tokenizer, keep_case=True, stem=None), run).frequency_tables
    spellings = vocabulary.commonest(combine(tables, run.pool, run.scratch), 2, None, (), run.scratch)
    capitals = np.zeros(state.words.size + 1)
    for spelling, count in zip(spellings.words(), spellings.counts.tolist(), strict=True):
        if not spelling.islower() and spelling != spelling.lower():
            capitals[state.words.index.get(tokenizer.normalise(spelling), -1)] += count
    return (capitals[:-1] > _NAME_SHARE * state.words.counts).astype(np.uint8)


def _halves(state: GroupsState, run: Run) -> np.ndarray:
    random, found = np.random.default_rng(0), []
    for _ in range(_HALVINGS):
        sides = np.repeat((random.permutation(state.units.max() + 1) % 2 > 0)[state.units], state.sizes + 1)
        found += [fit_contexts(state.text.ids[own], state.cooccurrences, run) for own in (sides, ~sides)]
    return np.array(found, np.float16)


def _resolved(
    columns: Columns, division: Division, documents: int, progress: Progress
) -> tuple[dict[str, Json], dict[str, np.ndarray]]:
    """The manifest's entries and the arrays for the groups, with the columns that `division` names."""
    by, cluster = division.by, division.cluster
    if by is None and (division.bins is not None or division.order is not None):
        raise PtcmError(f"{option('bins')} and {option('order')} need {option('by')}")
    by = None if by is None else columns.choose(by, "by", documents)
    if cluster is not None and not (isinstance(cluster, str) and cluster == units.DOCUMENT):
        cluster = columns.choose(cluster, "cluster", documents)
    column = Column.of(["all"] * documents) if by is None else columns[by].tidied()
    if not column.values:
        raise NoWordsError("the input has no document with a label")
    if unlabelled := int((column.codes < 0).sum()):
        progress.note(f"skipped {plural(unlabelled, 'record')} with nothing in the field {by!r}")
    bins = check_bins(division.bins)
    names, groups, times = grouped(column, bins, division.order, progress.note)
    order = names if isinstance(division.order, Iterable) else division.order
    arrays = {"documents.groups": groups} | ({} if times is None else {"documents.times": times})
    return {"groups": names, "division": Division(by, bins, order, cluster)._asdict()}, arrays | dict(
        columns.as_arrays(documents)
    )


def _with_units(state: GroupsState, run: Run) -> GroupsState:
    """Choose the independent units, and run the tests that need them."""
    division, note = Division(**state.meta["division"]), run.progress.note
    cluster, originals = division.cluster, state.originals
    if cluster is None and isinstance(division.by, str):
        cluster = units.nested_column(state.columns, division.by, state.labels, originals, note)
    column = (
        state.columns[cluster].tidied() if isinstance(cluster, str) and cluster in state.columns else None
    )
    if copies := int((originals != np.arange(len(originals))).sum()):
        note(
            f"found {plural(copies, 'duplicate')}: a document and its copies or near copies count as one unit"
        )
    more = {"documents.originals": originals, "documents.units": units.unit_codes(column, originals)}
    state = state.changed(state.meta | {"unit": cluster or units.DOCUMENT}, state.arrays | more)
    if few := [
        name for name, count in zip(state.names, state.unit_counts, strict=True) if count < units.MIN_UNITS
    ]:
        listed = ", ".join(few[:5]) + ", ..." * (len(few) > 5)
        note(f"too few independent units, under {units.MIN_UNITS}, for a test or an interval in: {listed}")
    more = {}
    if len(state.names) > 1:
        if "whitening" not in state.arrays:
            state = state.changed(state.meta, state.arrays | {"whitening": change_test.whitening(state)})
        more = flattened(
            test=change_test.fit_targets(state, state.common_words(), design.all_groups(state), run)
        )
    elif not few:
        more = {"halves": _halves(state, run)}
    return state.changed(state.meta | {"notes": list(run.progress.notes)}, state.arrays | more)


def regrouped(state: GroupsState, division: Division, run: Run) -> GroupsState:
    """Without `by`, the groups stay as they are. A unit that the user chose stays until another is."""
    earlier = Division(**state.meta.get("division", {"by": "group"}))
    if division.by is None:
        same_bins = division.bins is None
        order = earlier.order if same_bins and division.order is None else division.order
        division = Division(earlier.by, earlier.bins if same_bins else division.bins, order, division.cluster)
    if division.cluster is None:
        division = division._replace(cluster=earlier.cluster)
    meta, arrays = _resolved(Columns(state.columns), division, len(state.sizes), run.progress)
    kept = state.arrays.without(["test", "halves", "documents.times", "documents.units", "change", "units"])
    return _with_units(state.changed(state.meta | meta, kept | arrays), run)


def learn_state(
    source: Source | None,
    texts: Texts | None,
    division: Division,
    asked: GivenSettings,
    reading: ReadingOptions,
    run: Run,
) -> GroupsState:
    rules, orders = rules_for({**asked, **_FIXED_SETTINGS}, None, run.progress), dict[str, list[str]]()
    division = division._replace(bins=check_bins(division.bins))
    by = division.by if isinstance(division.by, str) else None
    is_listed = any(not isinstance(choice, str | None) for choice in (division.by, division.cluster))
    row = RowColumns(orders, keeps_missing=is_listed)  # so that the texts keep step with the list
    found = _collect(
        read_documents(source, texts, by, reading, row, run.progress), orders, texts is None, run
    )
    grouping, arrays = _resolved(found.columns, division, len(found.sources), run.progress)
    cooccurrences = read_corpus(found.texts(run.progress), rules, run)
    if cooccurrences.index is None or len(ids := cooccurrences.index.corpus.ids) >= 1 << 31:
        raise PtcmError(f"groups take up to {1 << 31:,} tokens")
    model, contexts = fit_shared_model(cooccurrences, run)
    arrays |= {"contexts": contexts, "text": ids, "vectors": model.directions}
    arrays |= {"documents.text": found.text, "documents.offsets": found.offsets}
    _, meta, kept = model.stored(slim=True)
    state = GroupsState(meta | grouping | {"sources": found.sources}, kept.without(["packed"]) | arrays)
    with run.progress.stage("copies"):
        more = {"documents.originals": units.find_originals(ids, state.starts, run.pool)}
    more["names"] = _names(state, found.texts(Progress()), run)
    return _with_units(state.changed(state.meta, state.arrays | more), run)
