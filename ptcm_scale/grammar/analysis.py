"""Internal. Parse and tag given sentences, and score that against a treebank."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ptcm_scale.grammar import disjuncts, evaluation
from ptcm_scale.grammar.contents import Contents
from ptcm_scale.grammar.parsing import Batch, token_heads
from ptcm_scale.grammar.rendering import Parse


def _tagged(contents: Contents, sentences: Sequence[Sequence[str]]) -> tuple[Batch, np.ndarray, np.ndarray]:
    """The batch, each token's sense, and where each sentence starts. A gap follows each."""
    ids = np.array([i for s in sentences for i in (*map(contents.lexis.entry, s), -1)], np.int32)
    starts = np.append(0, np.flatnonzero(ids < 0) + 1)
    return Batch.of(ids, contents.lexis.silent), contents.senses.tag(ids), starts


def _parse(
    contents: Contents, tokens: Sequence[str], tags: np.ndarray, places: np.ndarray, steps: np.ndarray
) -> Parse:
    classes, letters = contents.senses.classes[tags].tolist(), list(map(contents.letter, tags.tolist()))
    return Parse(list(tokens), token_heads(len(tokens), places, steps), classes, letters)


def parse_all(contents: Contents, sentences: Sequence[Sequence[str]]) -> list[Parse]:
    batch, tags, starts = _tagged(contents, sentences)
    steps, firsts = contents.parser.heads(batch), np.searchsorted(batch.places, starts)
    return [
        _parse(contents, tokens, tags[start : stop - 1], batch.places[first:last] - start, steps[first:last])
        for tokens, start, stop, first, last in zip(
            sentences, starts, starts[1:], firsts, firsts[1:], strict=False
        )
    ]


def ranked(contents: Contents, tokens: Sequence[str]) -> list[Parse]:
    """The best tree and its rivals, by the sum of word-disjunct MI (section 4.8).

    In a sentence of several pieces, a rival differs from the best tree in one piece.
    """
    batch, tags, _ = _tagged(contents, [tokens])
    senses, best = tags[batch.places], contents.parser.heads(batch)
    candidates = [best]
    for start, stop in zip(batch.starts, batch.starts[1:], strict=False):
        places, words, pauses = (column[start:stop] for column in batch[:3])
        piece = Batch(places, words, pauses, np.array([0, stop - start]))
        rivals = [rival for rival in contents.parser.rivals(piece) if (rival != best[start:stop]).any()]
        candidates += [np.concatenate([best[:start], rival, best[stop:]]) for rival in rivals]
    number, length = len(candidates), len(best)
    starts = np.append((batch.starts[:-1] + length * np.arange(number)[:, None]).ravel(), number * length)
    cut = disjuncts.cut(np.tile(contents.senses.classes[senses], number), np.concatenate(candidates), starts)
    sums = contents.disjuncts.information(np.tile(senses, number), cut).reshape(number, length).sum(1)
    return [
        _parse(contents, tokens, tags[:-1], batch.places, candidates[i])._replace(disjunct_mi=float(sums[i]))
        for i in np.argsort(-sums, kind="stable")
    ]


def evaluate(contents: Contents, treebank: Sequence[evaluation.Gold], rerank: bool = False) -> dict[str, Any]:
    sentences, lexis = [gold.tokens for gold in treebank], contents.lexis
    parses = (
        [ranked(contents, tokens)[0] for tokens in sentences] if rerank else parse_all(contents, sentences)
    )
    found = [gold.links(parse.heads) for gold, parse in zip(treebank, parses, strict=True)]
    entries = lexis.entries(gold.tokens[word - 1] for gold in treebank for word in gold.words)
    tags = [gold.tags[word - 1] for gold in treebank for word in gold.words]
    classes = contents.arrays["classes"][entries].tolist()
    return {
        "sentences": len(treebank),
        "words": len(entries),
        "coverage": float(np.mean(entries < len(lexis.words))),
        "links": evaluation.link_scores(treebank, found),
        "chain": evaluation.link_scores(treebank, [gold.chain for gold in treebank]),
        "classes": evaluation.class_scores(classes, tags) if set(tags) != {"_"} else None,
    }
