"""The stages of learning, in order: text, pairs, classes, parses, senses, disjuncts."""

from dataclasses import replace
from functools import cache

import numpy as np

from ptcm_scale.corpora import TOKENIZER_VERSION, EncodedCorpus, TextSource, WordFrequencies, WordTable
from ptcm_scale.grammar import disjuncts
from ptcm_scale.grammar.class_pairs import ClassPairs
from ptcm_scale.grammar.learning import context_counts, disjunct_senses, link_scores, sense_splitting
from ptcm_scale.grammar.learning.classes import Classes, find_classes
from ptcm_scale.grammar.learning.corpus import SentenceCorpus
from ptcm_scale.grammar.learning.reparsing import ReparsingResult, is_held_out, reparse
from ptcm_scale.grammar.pairs import PairStatistics, count_pairs
from ptcm_scale.grammar.parsing import Parser, Parses, SentenceBatch, spans
from ptcm_scale.grammar.senses import Senses
from ptcm_scale.grammar.settings import OUR_LINKS, GrammarSettings, long_sentence_note
from ptcm_scale.grammar.state import GrammarState
from ptcm_scale.grammar.word_vectors import KINDS, Sections
from ptcm_scale.linalg import CsrRows
from ptcm_scale.runtime import Run, slices
from ptcm_scale.store import Arrays, flattened

LINK_CLASSES = 64  # the parser has its own, so that its quality does not depend on the classes asked for
_SHUFFLED_ONE_IN, _FEW_SPANS = 3, 50


def parse_text(text: SentenceCorpus, parser: Parser, run: Run, hold_out: bool = False) -> tuple[Parses, int]:
    """The parses of the whole text, and the number of sentences that were parsed in pieces."""

    def parse(span: slice) -> tuple[SentenceBatch, np.ndarray]:
        batch = SentenceBatch.of(text.stream[span], text.vocabulary.is_punct)
        batch = batch.only(~is_held_out(batch)) if hold_out else batch
        return batch, parser.heads(batch)

    parts, done, long = list(spans(text.stream)), 0, 0
    words, steps, starts = map(run.scratch.spool, (np.int32, np.int8, np.int64))
    starts.append(np.zeros(1, np.int64))
    for batch, found in run.progress.track("parse", run.pool.map(parse, parts), len(parts)):
        words.append(batch.words)
        steps.append(found)
        starts.append(done + batch.starts[1:])
        done, long = done + len(found), long + batch.long_sentences
    return Parses(words.finish(), steps.finish(), starts.finish()), long


def parser_and_classes(corpus: SentenceCorpus, settings: GrammarSettings, run: Run) -> ReparsingResult:
    neighbours = cache(lambda: context_counts.neighbours(corpus, run))

    @cache
    def by_neighbours(number: int | str, method: str) -> Classes:
        return find_classes(neighbours(), corpus, number, method, run)

    def classify(parser: Parser) -> Classes:
        if settings.features == "neighbours":
            return by_neighbours(settings.classes, settings.method)
        parsed, _ = parse_text(corpus, parser, run, bool(settings.rounds))
        features = context_counts.of_parses(settings.features, parsed, corpus, run)
        return find_classes(features, corpus, settings.classes, settings.method, run)

    if settings.links in OUR_LINKS:
        groups = by_neighbours(LINK_CLASSES, "exchange").labels
        parser = link_scores.tuned_parser(settings.links, groups, corpus, run.pool)
    else:
        parser = link_scores.paper_parser(settings.links, corpus)
    pairs = parser.pairs.pruned(settings.pruned.get("pairs", 1), run.scratch)
    parser = replace(parser, pairs=pairs, crossing=settings.crossing)
    if settings.rounds:
        return reparse(parser, classify, settings.rounds, corpus, run)
    return ReparsingResult(parser, classify(parser), [])


def _disjuncts(
    corpus: SentenceCorpus, parser: Parser, parses: Parses, senses: Senses, tags: np.ndarray, run: Run
) -> tuple[dict[str, np.ndarray], dict[str, float]]:
    with run.progress.stage("disjuncts"):
        parts = slices(len(tags), 1 << 20)
        owners = run.scratch.joined((tags[part][corpus.linked(part)] for part in parts), np.int32)
        classes = run.scratch.joined((senses.classes[owners[part]] for part in parts), np.uint16)
        kinds, numbers = disjuncts.intern(classes, parses, run)
        matrix = disjuncts.count(owners, numbers, len(senses.classes))
    matrix.resize(len(senses.classes), kinds.size)
    summary = {"disjuncts": kinds.size, "sparsity_bits": disjuncts.sparsity(matrix)}
    shuffled = _shuffled(corpus, parser, senses, tags, kinds, run)
    return flattened(disjunct_kinds=kinds, disjuncts=CsrRows.of(matrix), shuffled=shuffled), summary


def _shuffled(
    corpus: SentenceCorpus, parser: Parser, senses: Senses, tags: np.ndarray, kinds: WordFrequencies, run: Run
) -> CsrRows:
    """How often each class would take each disjunct, were the words of every sentence shuffled."""
    parts, table = list(spans(corpus.stream)), WordTable.of(kinds)
    sample = parts[:: 1 if len(parts) < _FEW_SPANS else _SHUFFLED_ONE_IN]

    def shuffled_disjuncts(span: slice) -> tuple[np.ndarray, np.ndarray]:
        batch = SentenceBatch.of(corpus.stream[span], corpus.vocabulary.is_punct)
        sentences = np.repeat(np.arange(len(batch.starts) - 1), np.diff(batch.starts))
        order = np.argsort(sentences + np.random.default_rng(span.start).random(len(sentences)))
        classes = senses.classes[tags[span][batch.places[order]]]
        heads = parser.heads(batch._replace(words=batch.words[order]))
        found = table.intern(*disjuncts.encode(classes, heads, batch.starts), adding=False)
        return classes[found >= 0], found[found >= 0]

    entries = run.progress.track("shuffle", run.pool.map(shuffled_disjuncts, sample), len(sample))
    counts = disjuncts.count_cells(entries, int(senses.classes.max()) + 1)
    return CsrRows.of(counts * (len(parts) / len(sample)))


def _sense_pairs(tags: np.ndarray, size: int, settings: GrammarSettings, run: Run) -> dict[str, np.ndarray]:
    counts = disjuncts.count_ids(tags, size)
    matrix = count_pairs(EncodedCorpus(tags, size), settings.window, run).weighted
    pairs = PairStatistics.of(matrix, run.pool).pruned(settings.pruned.get("sense_pairs", 1), run.scratch)
    return flattened(sense_pairs=pairs) | {"senses.counts": counts}


def _sections(parses: Parses, size: int, settings: GrammarSettings, run: Run) -> dict[str, np.ndarray]:
    """The arrays of the words' vectors. A section that occurs once quotes the text, so it is left out."""
    with run.progress.stage("disjuncts"):
        found = Sections.from_parses(parses, 1 if settings.keep_counts else 2, run)
        margins = run.pool.map(lambda kind: (f"sections.{kind}_margins", found.margins(kind, size)), KINDS)
        return flattened(sections=found) | dict(margins)


def learn_grammar(text: TextSource, settings: GrammarSettings, run: Run) -> GrammarState:
    corpus = SentenceCorpus.read(text, settings, run)
    splitter = None
    if settings.sense_method == "contexts":
        splitter = sense_splitting.SenseSplitter(corpus, settings.senses, run)
    vocabulary = corpus.vocabulary
    parser, classes, held_out_bits = parser_and_classes(corpus, settings, run)
    if isinstance(settings.classes, int) and classes.number < settings.classes:
        run.progress.note(f"the text gave {classes.number} classes, of the {settings.classes} asked for")
    parses, long = parse_text(corpus, parser, run)
    if long:
        run.progress.note(long_sentence_note(long))
    if splitter:
        senses = splitter.senses(classes.labels)
        del splitter  # frees its sample of tokens
        tags = senses.tag_all(corpus.stream, run)
    else:
        senses, tags = disjunct_senses.find_senses(corpus, parses, classes.labels, settings, run)
    arrays, summary = _disjuncts(corpus, parser, parses, senses, tags, run)
    summary["long_sentences"] = long
    arrays |= _sense_pairs(tags, len(senses.classes), settings, run)
    shares = CsrRows.of(classes.shares)
    arrays |= flattened(pairs=parser.pairs, links=parser.links, senses=senses, shares=shares)
    arrays |= flattened(**{name: part for name in ("roles", "valence") if (part := getattr(parser, name))})
    arrays |= _sections(parses, vocabulary.size, settings, run)
    arrays |= {**vocabulary.arrays, "classes": classes.labels}
    meta = {
        "settings": GrammarSettings.as_json(vars(settings)),
        "tokenizer_version": TOKENIZER_VERSION,
        "tokens": int(vocabulary.counts.sum()),
        "classes": classes.number,
        "senses_by_disjuncts": settings.sense_method != "contexts",
        "fit": summary | ({"held_out_bits": held_out_bits} if held_out_bits else {}),
        "pruned": settings.pruned,
        "notes": list(run.progress.notes),
        "anonymous_notes": dict(run.progress.notes),
    }
    with run.progress.stage("class pairs"):
        counted = GrammarState(meta, Arrays(arrays)).disjuncts
        arrays |= flattened(class_pairs=ClassPairs.of(counted, classes.number, run.pool))
    return GrammarState(meta, Arrays(arrays, "the grammar"))
