"""text -> pairs -> classes -> parses -> senses -> disjuncts, a function an arrow."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np

from ptcm_scale.corpora import TOKENIZER_VERSION, Interner, Lexicon, Text
from ptcm_scale.grammar import disjuncts
from ptcm_scale.grammar.learned import Learned
from ptcm_scale.grammar.learning import contexts, link_scores, splitting
from ptcm_scale.grammar.learning.classes import Classes, find_classes
from ptcm_scale.grammar.learning.corpus import Corpus
from ptcm_scale.grammar.learning.reparsing import Reparsed, is_held_out, reparse
from ptcm_scale.grammar.pairs import Pairs, count_pairs
from ptcm_scale.grammar.parsing import Batch, Parser, spans
from ptcm_scale.grammar.senses import Senses
from ptcm_scale.grammar.settings import GrammarSettings, long_sentence_note
from ptcm_scale.linalg import Rows
from ptcm_scale.runtime import Run
from ptcm_scale.store import Arrays, flattened

LINK_CLASSES = 64  # the parser's own, so that its quality does not hang on the classes asked for
_SHUFFLED_ONE_IN, _FEW_SPANS = 3, 50


def parses(
    corpus: Corpus, parser: Parser, run: Run, hold_out: bool = False
) -> Iterator[tuple[Batch, np.ndarray]]:
    def parse(span: slice) -> tuple[Batch, np.ndarray]:
        batch = Batch.of(corpus.stream[span], corpus.lexis.silent)
        batch = batch.only(~is_held_out(batch)) if hold_out else batch
        return batch._replace(places=batch.places + span.start), parser.heads(batch)

    parts = list(spans(corpus.stream))
    return run.progress.track("parse", run.pool.map(parse, parts), len(parts))


def parser_and_classes(corpus: Corpus, settings: GrammarSettings, run: Run) -> Reparsed:
    neighbours = cache(lambda: contexts.neighbours(corpus, run))

    @cache
    def by_neighbours(number: int | str, method: str) -> Classes:
        return find_classes(neighbours(), corpus.lexis, number, method, run)

    def classify(parser: Parser) -> Classes:
        if settings.features == "neighbours":
            return by_neighbours(settings.classes, settings.method)
        parsed = parses(corpus, parser, run, bool(settings.rounds))
        features = contexts.of_parses(settings.features, parsed, corpus, run)
        return find_classes(features, corpus.lexis, settings.classes, settings.method, run)

    if settings.links in link_scores.OURS:
        groups = by_neighbours(LINK_CLASSES, "exchange").labels
        parser = link_scores.ours(settings.links, groups, corpus, run.pool)
    else:
        parser = link_scores.papers(settings.links, corpus)
    parser = replace(parser, crossing=settings.crossing)
    if settings.rounds:
        return reparse(parser, classify, settings.rounds, corpus, run)
    return Reparsed(parser, classify(parser), [])


def _disjuncts(
    corpus: Corpus, parser: Parser, senses: Senses, tags: np.ndarray, run: Run
) -> tuple[dict[str, np.ndarray], dict[str, float]]:
    long = 0

    def cuts() -> Iterator[tuple[np.ndarray, disjuncts.Cut]]:
        nonlocal long
        for batch, heads in parses(corpus, parser, run):
            owners = tags[batch.places]
            long += batch.long_sentences
            yield owners, disjuncts.cut(senses.classes[owners], heads, batch.starts)

    kinds, matrix = disjuncts.count(cuts(), len(senses.classes), run.scratch)
    matrix.resize(len(senses.classes), kinds.size)
    summary = {"disjuncts": kinds.size, "sparsity_bits": disjuncts.sparsity(matrix), "long_sentences": long}
    shuffled = _shuffled(corpus, parser, senses, tags, kinds, run)
    return flattened(disjunct_kinds=kinds, disjuncts=Rows.of(matrix), shuffled=shuffled), summary


def _shuffled(
    corpus: Corpus, parser: Parser, senses: Senses, tags: np.ndarray, kinds: Lexicon, run: Run
) -> Rows:
    """How often each class would take each disjunct, were the words of every sentence shuffled."""
    parts, table = list(spans(corpus.stream)), Interner.of(kinds)
    sample = parts[:: 1 if len(parts) < _FEW_SPANS else _SHUFFLED_ONE_IN]

    def cut(span: slice) -> tuple[np.ndarray, np.ndarray]:
        batch = Batch.of(corpus.stream[span], corpus.lexis.silent)
        sentences = np.repeat(np.arange(len(batch.starts) - 1), np.diff(batch.starts))
        order = np.argsort(sentences + np.random.default_rng(span.start).random(len(sentences)))
        classes = senses.classes[tags[span][batch.places[order]]]
        heads = parser.heads(batch._replace(words=batch.words[order]))
        found = table.intern(*disjuncts.cut(classes, heads, batch.starts), adding=False)
        return classes[found >= 0], found[found >= 0]

    cuts = run.progress.track("shuffle", run.pool.map(cut, sample), len(sample))
    counts = disjuncts.tally(cuts, int(senses.classes.max()) + 1)
    return Rows.of(counts * (len(parts) / len(sample)))


def _sense_pairs(tags: np.ndarray, size: int, window: int, run: Run) -> dict[str, np.ndarray]:
    counts = disjuncts.occurrences(tags, size)
    (matrix,) = count_pairs(tags, counts, [window], run)
    return flattened(sense_pairs=Pairs.of(matrix, run.pool)) | {"senses.counts": counts}


def learn_grammar(text: Text, settings: GrammarSettings, run: Run) -> Learned:
    corpus = Corpus.read(text, settings, run)
    lexis, (parser, classes, held_out_bits) = corpus.lexis, parser_and_classes(corpus, settings, run)
    if isinstance(settings.classes, int) and classes.number < settings.classes:
        run.progress.note(f"the text gave {classes.number} classes, of the {settings.classes} asked for")
    senses = splitting.find_senses(corpus, classes.labels, settings, run)
    tags = senses.tag_all(corpus.stream, run)
    arrays, summary = _disjuncts(corpus, parser, senses, tags, run)
    if long := summary["long_sentences"]:
        run.progress.note(long_sentence_note(int(long)))
    arrays |= _sense_pairs(tags, len(senses.classes), settings.window, run)
    arrays |= flattened(pairs=corpus.pairs, links=parser.links, senses=senses, shares=Rows.of(classes.shares))
    arrays |= flattened(**{name: part for name in ("roles", "valence") if (part := getattr(parser, name))})
    arrays |= {**lexis.arrays, "classes": classes.labels}
    meta = {
        "settings": GrammarSettings.as_json(vars(settings)),
        "tokenizer_version": TOKENIZER_VERSION,
        "tokens": int(lexis.counts.sum()),
        "classes": classes.number,
        "fit": summary | ({"held_out_bits": held_out_bits} if held_out_bits else {}),
        "notes": list(run.progress.notes),
    }
    return Learned(meta, Arrays(arrays, "the grammar"))
