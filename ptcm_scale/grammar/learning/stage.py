"""text -> pairs -> classes -> parses -> senses -> disjuncts, a function an arrow."""

from collections.abc import Iterator

import numpy as np

from ptcm_scale.corpora import TOKENIZER_VERSION, Interner, Lexicon, Text
from ptcm_scale.grammar import disjuncts
from ptcm_scale.grammar.learned import Learned
from ptcm_scale.grammar.learning import link_scores, splitting
from ptcm_scale.grammar.learning.classes import find_classes
from ptcm_scale.grammar.learning.corpus import Corpus
from ptcm_scale.grammar.learning.features import Features
from ptcm_scale.grammar.pairs import Pairs, count_pairs
from ptcm_scale.grammar.parsing import Batch, Parser, spans
from ptcm_scale.grammar.senses import Senses
from ptcm_scale.grammar.settings import GrammarSettings, long_sentence_note
from ptcm_scale.linalg import Rows
from ptcm_scale.runtime import Run, slices
from ptcm_scale.store import Arrays, flattened

LINK_CLASSES = 64  # the parser's own, so that its quality does not hang on the classes asked for
_SHUFFLED_ONE_IN, _FEW_SPANS = 3, 50


def make_parser(corpus: Corpus, settings: GrammarSettings, groups: np.ndarray | None, run: Run) -> Parser:
    if groups is None and (settings.links in link_scores.RECIPES or settings.rounds):
        groups = find_classes(corpus.neighbours, corpus.lexis.counts, LINK_CLASSES, "exchange", run).labels
    groups = np.zeros(corpus.lexis.size, np.uint16) if groups is None else groups
    start = link_scores.named(settings.links, groups, corpus)
    links = link_scores.re_estimated(start, settings.rounds, corpus, run)
    return Parser(corpus.pairs, links, settings.crossing)


def parses(corpus: Corpus, parser: Parser, run: Run) -> Iterator[tuple[slice, Batch, np.ndarray]]:
    def parse(span: slice) -> tuple[slice, Batch, np.ndarray]:
        batch = Batch.of(corpus.stream[span], corpus.lexis.silent)
        return span, batch, parser.heads(batch)

    parts = list(spans(corpus.stream))
    return run.progress.track("parse", run.pool.map(parse, parts), len(parts))


def features_of(name: str, corpus: Corpus, parser: Parser, run: Run) -> Features:
    """Connectors or disjuncts, which here name words. Punctuation has neither."""
    size, parsed = corpus.lexis.size, parses(corpus, parser, run)
    if name == "disjuncts":
        cuts = ((b.words, disjuncts.cut(b.words, heads, b.starts)) for _, b, heads in parsed)
        return Features(disjuncts.count(cuts, size, run.scratch)[1], 0, corpus.neighbours.hints)

    def linked(batch: Batch, heads: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        places = np.flatnonzero(heads)
        others = places + heads[places]
        return batch.words[np.maximum(places, others)], batch.words[np.minimum(places, others)]

    before = disjuncts.tally((linked(batch, heads) for _, batch, heads in parsed), size)
    before.resize(size, size)
    return Features.of_pairs(before)._replace(hints=corpus.neighbours.hints)


def _disjuncts(
    corpus: Corpus, parser: Parser, senses: Senses, tags: np.ndarray, run: Run
) -> tuple[dict[str, np.ndarray], dict[str, float]]:
    long = 0

    def cuts() -> Iterator[tuple[np.ndarray, disjuncts.Cut]]:
        nonlocal long
        for span, batch, heads in parses(corpus, parser, run):
            owners = tags[span][batch.places]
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
    counts = sum(np.bincount(tags[part] + 1, minlength=size + 1)[1:] for part in slices(len(tags), 1 << 22))
    (matrix,) = count_pairs(tags, np.asarray(counts), [window], run)
    return flattened(sense_pairs=Pairs.of(matrix, run.pool)) | {"senses.counts": np.asarray(counts)}


def learn_grammar(text: Text, settings: GrammarSettings, run: Run) -> Learned:
    corpus = Corpus.read(text, settings, run)
    lexis, asked = corpus.lexis, (settings.classes, settings.method)
    if settings.features == "neighbours":
        classes = find_classes(corpus.neighbours, lexis.counts, *asked, run)
        groups = classes.labels if asked == (LINK_CLASSES, "exchange") else None
        parser = make_parser(corpus, settings, groups, run)
    else:
        parser = make_parser(corpus, settings, None, run)
        classes = find_classes(features_of(settings.features, corpus, parser, run), lexis.counts, *asked, run)
    if isinstance(settings.classes, int) and classes.number < settings.classes:
        run.progress.note(f"the text gave {classes.number} classes, of the {settings.classes} asked for")
    senses = splitting.find_senses(corpus, classes.labels, settings, run)
    tags = senses.tag_all(corpus.stream, run)
    arrays, summary = _disjuncts(corpus, parser, senses, tags, run)
    if long := summary["long_sentences"]:
        run.progress.note(long_sentence_note(int(long)))
    arrays |= _sense_pairs(tags, len(senses.classes), settings.window, run)
    arrays |= flattened(pairs=corpus.pairs, links=parser.links, senses=senses, shares=Rows.of(classes.shares))
    arrays |= {**lexis.arrays, "classes": classes.labels}
    meta = {
        "settings": GrammarSettings.as_json(vars(settings)),
        "tokenizer_version": TOKENIZER_VERSION,
        "tokens": int(lexis.counts.sum()),
        "classes": classes.number,
        "fit": summary,
        "notes": list(run.progress.notes),
    }
    return Learned(meta, Arrays(arrays, "the grammar"))
