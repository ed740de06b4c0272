"""Parse and tag given sentences, and score that against a treebank."""

from collections.abc import Sequence

import numpy as np

from ptcm_scale.grammar.learned import Learned
from ptcm_scale.grammar.parsing import Batch, token_heads
from ptcm_scale.grammar.query import disambiguation
from ptcm_scale.grammar.query.rendering import Parse
from ptcm_scale.grammar.query.treebank import Gold, class_scores, link_scores
from ptcm_scale.store import Json


def _tagged(learned: Learned, sentences: Sequence[Sequence[str]]) -> tuple[Batch, np.ndarray, np.ndarray]:
    """The batch, each token's sense, and where each sentence starts. A gap follows each."""
    ids = np.array([i for s in sentences for i in (*map(learned.lexis.entry, s), -1)], np.int32)
    starts = np.append(0, np.flatnonzero(ids < 0) + 1)
    return Batch.of(ids, learned.lexis.silent), learned.senses.tag(ids), starts


def _parse(
    learned: Learned, tokens: Sequence[str], tags: np.ndarray, places: np.ndarray, steps: np.ndarray
) -> Parse:
    classes, letters = learned.senses.classes[tags].tolist(), list(map(learned.letter, tags.tolist()))
    return Parse(list(tokens), token_heads(len(tokens), places, steps), classes, letters)


def _by_disjuncts(learned: Learned, asked: bool) -> bool:
    """Senses that were split by their disjuncts are always chosen by them."""
    return asked or bool(learned.meta.get("senses_by_disjuncts"))


def parse_all(
    learned: Learned, sentences: Sequence[Sequence[str]], disambiguate: bool = False
) -> list[Parse]:
    batch, tags, starts = _tagged(learned, sentences)
    steps, firsts = learned.parser.heads(batch), np.searchsorted(batch.places, starts)
    if _by_disjuncts(learned, disambiguate):
        tags[batch.places] = disambiguation.best_senses(learned, tags[batch.places], steps, batch.starts)
    places = zip(sentences, starts, starts[1:] - 1, map(slice, firsts, firsts[1:]), strict=False)
    return [_parse(learned, s, tags[a:b], batch.places[own] - a, steps[own]) for s, a, b, own in places]


def ranked(learned: Learned, tokens: Sequence[str], disambiguate: bool = False) -> list[Parse]:
    """The best tree and its rivals, by the sum of word-disjunct MI (section 4.8).

    In a sentence of several pieces, a rival differs from the best tree in one piece. To `disambiguate`,
    each has its own senses, whose shares count too.
    """
    batch, tags, _ = _tagged(learned, [tokens])
    senses, best = tags[batch.places], learned.parser.heads(batch)
    candidates = [best]
    for start, stop in zip(batch.starts, batch.starts[1:], strict=False):
        places, words, pauses = (column[start:stop] for column in batch[:3])
        piece = Batch(places, words, pauses, np.array([0, stop - start]))
        rivals = [rival for rival in learned.parser.rivals(piece) if (rival != best[start:stop]).any()]
        candidates += [np.concatenate([best[:start], rival, best[stop:]]) for rival in rivals]
    number, length = len(candidates), len(best)
    starts = np.append((batch.starts[:-1] + length * np.arange(number)[:, None]).ravel(), number * length)
    senses, steps = np.tile(senses, number), np.concatenate(candidates)
    if _by_disjuncts(learned, disambiguate):
        senses = disambiguation.best_senses(learned, senses, steps, starts)
    order = sums = disambiguation.information(learned, senses, steps, starts).reshape(number, length).sum(1)
    if disambiguate:
        order = sums + disambiguation.commonness(learned, senses).reshape(number, length).sum(1)
    found = []
    for i in np.argsort(-order, kind="stable"):
        tags[batch.places] = senses[i * length : (i + 1) * length]
        found.append(
            _parse(learned, tokens, tags[:-1], batch.places, candidates[i])._replace(
                disjunct_mi=float(sums[i])
            )
        )
    return found


def evaluate(learned: Learned, treebank: Sequence[Gold], rerank: bool = False) -> dict[str, Json]:
    sentences, lexis = [gold.tokens for gold in treebank], learned.lexis
    parses = [ranked(learned, tokens)[0] for tokens in sentences] if rerank else parse_all(learned, sentences)
    found = [gold.links(parse.heads) for gold, parse in zip(treebank, parses, strict=True)]
    entries = lexis.entries(gold.tokens[word - 1] for gold in treebank for word in gold.words)
    tags = [gold.tags[word - 1] for gold in treebank for word in gold.words]
    classes = learned.arrays["classes"][entries].tolist()
    return {
        "sentences": len(treebank),
        "words": len(entries),
        "coverage": float(np.mean(entries < len(lexis.words))),
        "links": link_scores(treebank, found),
        "chain": link_scores(treebank, [gold.chain for gold in treebank]),
        "classes": class_scores(classes, tags) if set(tags) != {"_"} else None,
    }
