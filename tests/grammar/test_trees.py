import itertools
import math
import pickle
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import minimum_spanning_tree

from ptcm_scale.grammar import learn
from ptcm_scale.grammar.parsing import best_trees
from tests.samples import known_language


def is_tree(heads):
    """Heads from 0, where the root is its own."""
    ends = list(range(len(heads)))
    for _ in heads:
        ends = [heads[end] for end in ends]
    return len(set(ends)) == 1


def is_projective(heads):
    links = [sorted((word, head if head != word else -1)) for word, head in enumerate(heads)]
    return not any(a < c < b < d for a, b in links for c, d in links)


TREES = {n: [h for h in itertools.product(range(n), repeat=n) if is_tree(h)] for n in range(1, 7)}
TREES = {
    (n, c): np.array([h for h in TREES[n] if c or is_projective(h)]) for n in TREES for c in (False, True)
}


@given(
    st.lists(st.integers(1, 6), min_size=1, max_size=4),
    st.booleans(),
    st.sampled_from([2, 9999]),
    st.integers(0),
)
def test_the_parser_equals_brute_force(lengths, crossing, spread, seed):
    random = np.random.default_rng(seed)
    blocks = [random.integers(-spread, spread, (n, n), np.int32) for n in lengths]
    starts = np.cumsum([0, *lengths])
    steps = best_trees(np.concatenate([block.ravel() for block in blocks]), starts, crossing)
    for block, start, n in zip(blocks, starts, lengths, strict=False):
        heads, trees = np.arange(n) + steps[start : start + n], TREES[n, crossing]
        assert (trees == heads).all(1).any()
        assert block[heads, range(n)].sum() == block[trees, range(n)].sum(1).max()


@pytest.mark.parametrize("seed", range(5))
def test_long_crossing_trees_equal_scipys(seed):
    scores = np.triu(np.random.default_rng(seed).integers(1, 10_000, (64, 64), np.int32), 1)
    heads = np.arange(64) + best_trees((scores + scores.T).ravel(), np.array([0, 64]), True)
    assert (
        is_tree(heads)
        and (scores + scores.T)[heads, range(64)].sum() == -minimum_spanning_tree(-scores).sum()
    )


def pair_information(sentences, window):
    pairs = Counter(
        (s[i], s[j]) for s in sentences for j in range(len(s)) for i in range(max(0, j - window), j)
    )
    lefts, rights = (Counter(pair[side] for pair in pairs.elements()) for side in (0, 1))
    return {(a, b): (math.log2(n * pairs.total() / (lefts[a] * rights[b])), n) for (a, b), n in pairs.items()}


@pytest.mark.parametrize("window", [1, 3, 64])
def test_pairs_equal_equation_6(window):
    sentences = known_language(300)
    expected, grammar = pair_information(sentences, window), learn(sentences, window=window, min_count=1)
    found = grammar.pairs(topn=10_000, min_count=1)
    assert {(p.left, p.right): (pytest.approx(p.mi), p.times) for p in found} == expected
    assert [p.mi for p in found] == sorted((p.mi for p in found), reverse=True)
    assert (
        grammar.pairs("Dog", topn=3, min_count=2) == [p for p in found if "dog" in p[:2] and p.times > 1][:3]
    )


@pytest.mark.parametrize("crossing", [False, True])
def test_the_papers_parse_has_the_most_information(crossing):
    sentences = known_language(300)
    mi, grammar = pair_information(sentences, 6), learn(sentences, links="mi", crossing=crossing, min_count=1)
    for tokens in [s for s in sentences if len(s) <= 6][:30]:
        n, scores = len(tokens), np.zeros((len(tokens), len(tokens)))
        for i, j in itertools.combinations(range(n), 2):
            scores[i, j] = scores[j, i] = mi[tokens[i], tokens[j]][0]
        found = sum(scores[link] for link in grammar.parse(tokens)[0].links)
        assert found == pytest.approx(scores[TREES[n, crossing], range(n)].sum(1).max(), abs=0.01)


def disjuncts_of(parse):
    for at in range(len(parse.tokens)):
        left = [parse.classes[a] for a, b in reversed(parse.links) if b == at]
        yield tuple(left), tuple(parse.classes[b] for a, b in parse.links if a == at)


def test_disjuncts_are_the_cut_links_of_the_parses():
    sentences = known_language(400)
    grammar = learn(sentences, classes=8, senses=1, min_count=1)
    parses = [grammar.parse(tokens)[0] for tokens in sentences]
    counts = Counter(pair for parse in parses for pair in zip(parse.tokens, disjuncts_of(parse), strict=True))
    words, kinds = (Counter(pair[side] for pair in counts.elements()) for side in (0, 1))
    found = {(w, (tuple(d.left), tuple(d.right))): d for w in words for d in grammar.disjuncts(w, topn=999)}
    assert {key: d.times for key, d in found.items()} == counts
    for (word, kind), d in found.items():
        assert d.mi == pytest.approx(math.log2(d.times * counts.total() / (words[word] * kinds[kind])))
    assert grammar.info()["sparsity_bits"] == pytest.approx(-math.log2(len(counts) / len(words) / len(kinds)))


def test_parses_are_ranked_by_word_disjunct_information():
    grammar = learn(known_language(5000), classes=8, senses=1)
    tokens = ["the", "old", "dog", "sees", "a", "cat"]
    ranking = grammar.rank(tokens)
    assert len({tuple(parse.heads) for parse in ranking}) == len(ranking) > 2
    assert [p.disjunct_mi for p in ranking] == sorted((p.disjunct_mi for p in ranking), reverse=True)
    assert grammar.parse(tokens, rerank=True) == ranking[:1]
    (usual,) = [parse for parse in ranking if parse.heads == grammar.parse(tokens)[0].heads]
    mi = {(w, (tuple(d.left), tuple(d.right))): d.mi for w in tokens for d in grammar.disjuncts(w, topn=999)}
    expected = sum(mi[pair] for pair in zip(tokens, disjuncts_of(usual), strict=True))
    assert usual.disjunct_mi == pytest.approx(expected, abs=0.1)


@pytest.mark.parametrize("length", [1, 2, 64, 65, 300])
@pytest.mark.parametrize("rerank", [False, True])
def test_a_sentence_of_any_length_gets_one_tree(length, rerank):
    sentences = known_language(200)
    tokens = ["(", *[word for sentence in sentences for word in sentence][:length], "..."]
    grammar = learn([*sentences, tokens], classes=8)
    (parse,) = grammar.parse(tokens, rerank=rerank)
    assert parse.tokens == tokens and len(parse.links) == length - 1
    assert is_tree([head - 1 if head else at for at, head in enumerate(parse.heads)])
    assert grammar.info()["long_sentences"] == (length > 64) == ("pieces" in str(grammar.info()["notes"]))
    assert grammar.parse(["!", "?"], rerank=rerank)[0].heads == [0, 1]


@pytest.mark.parametrize("crossing", [False, True])
def test_cycles_add_the_strongest_links_that_fit(crossing):
    sentences = [[*tokens[:2], ",", *tokens[2:]] for tokens in known_language(300)]
    mi, added = pair_information(sentences, 4), 0
    grammar = learn(sentences, links="mi", crossing=crossing, window=4, min_count=1)
    for tokens in sentences[:40]:
        (tree,), (graph,) = grammar.parse(tokens), grammar.parse(tokens, cycles=0.1)
        pairs = [
            (a, b) for a, b in itertools.combinations(range(len(tokens)), 2) if b - a <= 4 and 2 not in (a, b)
        ]
        links = set(tree.links)
        for a, b in sorted(pairs, key=lambda pair: -mi[tokens[pair[0]], tokens[pair[1]]][0]):
            planar = not any(a < c < b < d or c < a < d < b for c, d in links)
            if mi[tokens[a], tokens[b]][0] >= 0.1 and (crossing or planar):
                links.add((a, b))
        assert (graph.links, graph.heads) == (sorted(links), tree.heads)
        assert (graph == tree) == (not graph.extra_links) and pickle.loads(pickle.dumps(graph)) == graph
        assert graph._replace(disjunct_mi=1).links == graph.links
        rows = [line.split("\t") for line in graph.conllu().splitlines() if line[:1].isdigit()]
        written = {(int(row[0]), int(link.split(":")[0])) for row in rows for link in row[8].split("|")}
        assert written == {*enumerate(tree.heads, 1), *((b + 1, a + 1) for a, b in graph.extra_links)}
        added += len(graph.extra_links)
    assert added > 20 and grammar.parse(["!"], cycles=0)[0].links == []
