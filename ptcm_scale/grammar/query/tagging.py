"""Parse and tag given sentences, and score that against a treebank."""

from collections.abc import Sequence

import numpy as np

from ptcm_scale.grammar.parsing import SentenceBatch, token_heads
from ptcm_scale.grammar.query import disambiguation
from ptcm_scale.grammar.query.rendering import Parse
from ptcm_scale.grammar.query.treebank import GoldSentence, class_scores, link_scores
from ptcm_scale.grammar.state import GrammarState
from ptcm_scale.linalg import offsets_of
from ptcm_scale.store import Json


def _tagged(state: GrammarState, texts: Sequence[list[str]]) -> tuple[SentenceBatch, np.ndarray, np.ndarray]:
    """The sentences as a batch, each token's sense, and each sentence's start. A gap follows each."""
    ids = np.array([i for tokens in texts for i in (*map(state.vocabulary.entry, tokens), -1)], np.int32)
    starts = np.append(0, np.flatnonzero(ids < 0) + 1)
    return SentenceBatch.of(ids, state.vocabulary.is_punct), state.senses.tag(ids), starts


def _parse(
    state: GrammarState, tokens: Sequence[str], tags: np.ndarray, places: np.ndarray, steps: np.ndarray
) -> Parse:
    classes, letters = state.senses.classes[tags].tolist(), list(map(state.letter, tags.tolist()))
    return Parse(list(tokens), token_heads(len(tokens), places, steps), classes, letters)


def _by_disjuncts(state: GrammarState, asked: bool) -> bool:
    """Senses that were split by their disjuncts are always chosen by them."""
    return asked or bool(state.meta.get("senses_by_disjuncts"))


def parse_all(state: GrammarState, sentences: Sequence[list[str]], disambiguate: bool = False) -> list[Parse]:
    batch, tags, starts = _tagged(state, sentences)
    steps, firsts = state.parser.heads(batch), np.searchsorted(batch.places, starts)
    if _by_disjuncts(state, disambiguate):
        tags[batch.places] = disambiguation.best_senses(state, tags[batch.places], steps, batch.starts)
    places = zip(sentences, starts, starts[1:] - 1, map(slice, firsts, firsts[1:]), strict=False)
    return [_parse(state, s, tags[a:b], batch.places[own] - a, steps[own]) for s, a, b, own in places]


def ranked(state: GrammarState, tokens: list[str], disambiguate: bool = False) -> list[Parse]:
    """The best tree and its alternatives, by falling sum of word-disjunct MI (section 4.8).

    In a sentence of several pieces, an alternative differs from the best tree in one piece. With
    `disambiguate`, each tree has its own senses, and log p(sense | word) is added to its score.
    """
    batch, tags, _ = _tagged(state, [tokens])
    best, pieces = state.parser.heads(batch), list(map(slice, batch.starts, batch.starts[1:]))
    trees = [(piece, best[piece]) for piece in pieces]
    for piece in pieces:
        places, words, pauses = (column[piece] for column in batch[:3])
        others = state.parser.alternatives(SentenceBatch(places, words, pauses, np.array([0, len(words)])))
        trees += [(piece, tree) for tree in others if (tree != best[piece]).any()]
    starts = offsets_of([len(steps) for _, steps in trees])
    senses = np.concatenate([tags[:0], *(tags[batch.places[piece]] for piece, _ in trees)])
    steps = np.concatenate([best[:0], *(steps for _, steps in trees)])
    if _by_disjuncts(state, disambiguate):
        senses = disambiguation.best_senses(state, senses, steps, starts)
    information = disambiguation.information(state, senses, steps, starts)
    fits, found = information + disambiguate * disambiguation.log_prior(state, senses), []
    for number in (None, *range(len(pieces), len(trees))):
        chosen = np.arange(len(best))  # each word's place among the trees
        if number is not None:
            chosen[trees[number][0]] = np.arange(*starts[number : number + 2])
        tags[batch.places] = senses[chosen]
        parse = _parse(state, tokens, tags[:-1], batch.places, steps[chosen])
        found.append((fits[chosen].sum(), parse._replace(disjunct_mi=float(information[chosen].sum()))))
    return [parse for _, parse in sorted(found, key=lambda scored: -scored[0])]


def evaluate(state: GrammarState, treebank: Sequence[GoldSentence], rerank: bool = False) -> dict[str, Json]:
    sentences, vocabulary = [gold.tokens for gold in treebank], state.vocabulary
    parses = [ranked(state, tokens)[0] for tokens in sentences] if rerank else parse_all(state, sentences)
    found = [gold.links(parse.heads) for gold, parse in zip(treebank, parses, strict=True)]
    entries = vocabulary.entries(gold.tokens[word - 1] for gold in treebank for word in gold.words)
    tags = [gold.tags[word - 1] for gold in treebank for word in gold.words]
    classes = state.arrays["classes"][entries].tolist()
    return {
        "sentences": len(treebank),
        "words": len(entries),
        "coverage": float(np.mean(entries < len(vocabulary.words))),
        "links": link_scores(treebank, found),
        "chain": link_scores(treebank, [gold.chain for gold in treebank]),
        "classes": class_scores(classes, tags) if set(tags) != {"_"} else None,
    }
