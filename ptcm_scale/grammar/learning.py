"""Internal. text -> pairs -> classes -> parses -> senses -> disjuncts, a function an arrow."""

from collections.abc import Iterator

import numpy as np

from ptcm_scale.corpora.interner import Interner
from ptcm_scale.corpora.job import Job, slices
from ptcm_scale.corpora.lexicon import Lexicon
from ptcm_scale.corpora.text import Text
from ptcm_scale.corpora.words import TOKENIZER_VERSION
from ptcm_scale.grammar import disjuncts, link_scores, splitting
from ptcm_scale.grammar.classes import find_classes
from ptcm_scale.grammar.contents import Contents, flattened
from ptcm_scale.grammar.corpus import Corpus
from ptcm_scale.grammar.features import Features
from ptcm_scale.grammar.pairs import Pairs, count_pairs
from ptcm_scale.grammar.parsing import Batch, Parser, spans
from ptcm_scale.grammar.senses import Senses
from ptcm_scale.grammar.settings import GrammarSettings, long_sentence_note
from ptcm_scale.rows import Rows

LINK_CLASSES = 64  # the parser's own, so that its quality does not hang on the classes asked for
_SHUFFLED_ONE_IN, _FEW_SPANS = 3, 50


def make_parser(corpus: Corpus, settings: GrammarSettings, groups: np.ndarray | None, job: Job) -> Parser:
    if groups is None and (settings.links in link_scores.RECIPES or settings.rounds):
        groups = find_classes(corpus.neighbours, corpus.lexis.counts, LINK_CLASSES, "exchange", job).labels
    groups = np.zeros(corpus.lexis.size, np.uint16) if groups is None else groups
    start = link_scores.named(settings.links, groups, corpus)
    return Parser(
        corpus.pairs, link_scores.re_estimated(start, settings.rounds, corpus, job), settings.crossing
    )


def parses(corpus: Corpus, parser: Parser, job: Job) -> Iterator[tuple[slice, Batch, np.ndarray]]:
    def parse(span: slice) -> tuple[slice, Batch, np.ndarray]:
        batch = Batch.of(corpus.stream[span], corpus.lexis.silent)
        return span, batch, parser.heads(batch)

    parts = list(spans(corpus.stream))
    with job.stage("parse", len(parts)):
        yield from job.map(parse, parts, advancing=True)


def features_of(name: str, corpus: Corpus, parser: Parser, job: Job) -> Features:
    """Connectors or disjuncts, which here name words. Punctuation has neither."""
    size, parsed = corpus.lexis.size, parses(corpus, parser, job)
    if name == "disjuncts":
        cuts = ((b.words, disjuncts.cut(b.words, heads, b.starts)) for _, b, heads in parsed)
        return Features(disjuncts.count(cuts, size, job)[1], 0, corpus.neighbours.hints)

    def linked(batch: Batch, heads: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        places = np.flatnonzero(heads)
        others = places + heads[places]
        return batch.words[np.maximum(places, others)], batch.words[np.minimum(places, others)]

    before = disjuncts.tally((linked(batch, heads) for _, batch, heads in parsed), size)
    before.resize(size, size)
    return Features.of_pairs(before)._replace(hints=corpus.neighbours.hints)


def _disjuncts(
    corpus: Corpus, parser: Parser, senses: Senses, tags: np.ndarray, job: Job
) -> tuple[dict[str, np.ndarray], dict[str, float]]:
    cut_short = 0

    def cuts() -> Iterator[tuple[np.ndarray, disjuncts.Cut]]:
        nonlocal cut_short
        for span, batch, heads in parses(corpus, parser, job):
            owners = tags[span][batch.places]
            cut_short += batch.long_sentences
            yield owners, disjuncts.cut(senses.classes[owners], heads, batch.starts)

    kinds, matrix = disjuncts.count(cuts(), len(senses.classes), job)
    matrix.resize(len(senses.classes), kinds.size)
    summary = {
        "disjuncts": kinds.size,
        "sparsity_bits": disjuncts.sparsity(matrix),
        "long_sentences": cut_short,
    }
    arrays = kinds.arrays("disjunct_kinds") | Rows.of(matrix).arrays("disjuncts")
    return arrays | _shuffled(corpus, parser, senses, tags, kinds, job).arrays("shuffled"), summary


def _shuffled(
    corpus: Corpus, parser: Parser, senses: Senses, tags: np.ndarray, kinds: Lexicon, job: Job
) -> Rows:
    """How often each class would take each disjunct, were the words of every sentence shuffled."""
    parts, table = list(spans(corpus.stream)), Interner.of(kinds)
    sample = parts[:: 1 if len(parts) < _FEW_SPANS else _SHUFFLED_ONE_IN]

    def cut(span: slice) -> tuple[np.ndarray, np.ndarray]:
        batch = Batch.of(corpus.stream[span], corpus.lexis.silent)
        sentences = np.repeat(np.arange(len(batch.starts) - 1), np.diff(batch.starts))
        order = np.argsort(sentences + np.random.default_rng(span.start).random(len(sentences)))
        classes, heads = (
            senses.classes[tags[span][batch.places[order]]],
            parser.heads(batch._replace(words=batch.words[order])),
        )
        found = table.intern(*disjuncts.cut(classes, heads, batch.starts), adding=False)
        return classes[found >= 0], found[found >= 0]

    number_of_classes = int(senses.classes.max()) + 1
    with job.stage("shuffle", len(sample)):
        counts = disjuncts.tally(job.map(cut, sample, advancing=True), number_of_classes)
    return Rows.of(counts * (len(parts) / len(sample)))


def _sense_pairs(tags: np.ndarray, size: int, window: int, job: Job) -> dict[str, np.ndarray]:
    counts = sum(np.bincount(tags[part] + 1, minlength=size + 1)[1:] for part in slices(len(tags), 1 << 22))
    (matrix,) = count_pairs(tags, np.asarray(counts), [window], job)
    return flattened("sense_pairs", Pairs.of(matrix, job)) | {"senses.counts": np.asarray(counts)}


def learn(text: Text, settings: GrammarSettings, job: Job) -> Contents:
    corpus = Corpus.read(text, settings, job)
    lexis, asked = corpus.lexis, (settings.classes, settings.method)
    if settings.features == "neighbours":
        classes = find_classes(corpus.neighbours, lexis.counts, *asked, job)
        groups = classes.labels if asked == (LINK_CLASSES, "exchange") else None
        parser = make_parser(corpus, settings, groups, job)
    else:
        parser = make_parser(corpus, settings, None, job)
        classes = find_classes(features_of(settings.features, corpus, parser, job), lexis.counts, *asked, job)
    if settings.classes != "auto" and classes.number < settings.classes:
        job.note(f"the text gave {classes.number} classes, of the {settings.classes} asked for")
    senses = splitting.find_senses(corpus, classes.labels, settings, job)
    tags = senses.tag_all(corpus.stream, job)
    arrays, summary = _disjuncts(corpus, parser, senses, tags, job)
    if long := summary["long_sentences"]:
        job.note(long_sentence_note(int(long)))
    arrays |= _sense_pairs(tags, len(senses.classes), settings.window, job)
    arrays |= (
        flattened("pairs", corpus.pairs) | flattened("links", parser.links) | flattened("senses", senses)
    )
    arrays |= {**lexis.arrays, "classes": classes.labels} | Rows.of(classes.shares).arrays("shares")
    meta = {
        "settings": settings.as_dict(),
        "tokenizer_version": TOKENIZER_VERSION,
        "tokens": int(lexis.counts.sum()),
        "classes": classes.number,
        "fit": summary,
        "notes": list(job.notes),
    }
    return Contents(meta, arrays)
