import itertools
import os
from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ptcm_scale
from ptcm_scale.analysis.evaluation.scoring import ScoredVectors
from ptcm_scale.corpora import WordFrequencies
from ptcm_scale.linalg import unit
from ptcm_scale.methods.mi import spelling, word_forms
from ptcm_scale.methods.mi.word_forms import WordForms
from ptcm_scale.runtime import SERIAL

STEMS = ["walk", "jump", "kick", "talk", "pull", "climb", "laugh", "shout", "paint", "print", "wash", "cook"]
VERBS = [stem + ending for stem in STEMS for ending in ("", "ed", "ing")]


def by_rule(words):
    """Each rule's pairs, by comparing every two words."""
    rules = defaultdict(set)
    for a, b in itertools.combinations(words, 2):
        stem = len(os.path.commonprefix([a, b]))
        if stem >= 3 and max(len(a), len(b)) - stem <= min(4, stem):
            rules[frozenset([a[stem:], b[stem:]])].add(frozenset([a, b]))
        short, long = sorted([a, b], key=len)
        if long.endswith(short) and len(short) >= 4 >= len(long) - len(short):
            rules[long[: -len(short)]].add(frozenset([a, b]))
    return {frozenset(pairs) for pairs in rules.values() if len(pairs) >= 3}


def found_rules(words):
    forms, rules = WordForms.of(WordFrequencies.of(words)), defaultdict(set)
    for a, b, rule in zip(*forms[:3], strict=True):
        rules[rule].add(frozenset([words[a], words[b]]))
    return set(map(frozenset, rules.values()))


def blended(words, vectors, count=30, weight=0.5):
    counts = np.broadcast_to(count, len(words))
    return spelling.blending(vectors, WordForms.of(WordFrequencies.of(words)), counts, weight, SERIAL)(
        slice(0, len(words))
    )


@pytest.fixture
def verbs():
    """Each is its stem's meaning, a little of its ending's, and much noise."""
    stems, endings, noise = (np.random.default_rng(n).standard_normal((n, 200)) for n in (12, 3, 36))
    return unit((stems[:, None] + 0.4 * endings).reshape(36, -1) + 1.5 * noise).astype(np.float32)


@given(st.lists(st.text("abя", min_size=1, max_size=8), unique=True, max_size=120, min_size=1), st.randoms())
def test_forms_equal_those_found_by_comparing_all_words(words, random):
    words = list({*words, *(w + "b" for w in words[::2]), *("a" + w for w in words[::3])})
    random.shuffle(words)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(word_forms, "_MAX_PARTNERS", 1000)
        assert found_rules(words) == by_rule(words)


def test_korean_has_forms_and_numbers_have_none():
    assert len(found_rules([stem + end for stem in ("학교", "나라", "바다") for end in ("", "에서")])) == 1
    assert not found_rules([str(number) for number in range(1900, 2000)])


def test_the_blend_equals_its_formula(verbs):
    pairs = [(a, b) for a, b in itertools.permutations(range(36), 2) if a // 3 == b // 3]
    rule = {pair: [p for p in pairs if (p[0] % 3, p[1] % 3) == (pair[0] % 3, pair[1] % 3)] for pair in pairs}
    cosine, few = {(a, b): verbs[a] @ verbs[b] for a, b in pairs}, 12 + spelling._SHRINKAGE
    case = {p: [q for q in rule[p] if STEMS[q[0] // 3][-1] == STEMS[p[0] // 3][-1]] for p in pairs}
    others = {p: (sum(map(cosine.get, case[p])) - cosine[p]) / (len(case[p]) + 1) for p in pairs}
    trust = {
        p: np.interp((cosine[p] + others[p]) / 2, spelling._TRUSTED_COSINES, [0, 12 / few]) for p in pairs
    }
    near, best = (
        spelling._neighbourhood(spelling._Directions.of(verbs, SERIAL)),
        np.quantile([others[a, b] for a, b in pairs if a < b], 0.9),
    )
    vetoes = [(cosine, near, spelling._SHORT_SHARES), (others, best, spelling._INFLECTION_SHARES)]
    pull = {p: trust[p] for p in pairs}
    for p in (p for p in pairs if min(len(VERBS[word]) for word in p) <= 5):
        pull[p] *= max(np.interp(values[p] / scale, ends, [0, 1]) for values, scale, ends in vetoes)
    counts, expected = np.arange(36) * 20, []
    for word, count in enumerate(counts):
        own = [pair for pair in pairs if pair[0] == word]
        evidence, step = sum(map(trust.get, own)), 0
        for pair in own:
            total = sum(trust[a, b] * (verbs[a] - verbs[b]) for a, b in rule[pair])
            share = spelling._BASE_FORM_SHARE if counts[word] > counts[pair[1]] else 1
            step += share * trust[pair] * total / (sum(map(trust.get, rule[pair])) + spelling._SHRINKAGE)
        forms = unit(sum(pull[pair] * verbs[pair[1]] for pair in own)) * min(1, sum(map(pull.get, own)))
        to_forms, to_steps = (
            0.4 * w / np.sqrt(1 + count / n) for w, n in (spelling._FORM_WEIGHT, spelling._OFFSET_WEIGHT)
        )
        expected.append(unit(verbs[word] + to_forms * forms + to_steps * step / max(1, evidence)))
    np.testing.assert_allclose(blended(VERBS, verbs, counts, 0.4), expected, atol=1e-5)


def test_forms_come_together_and_look_alikes_stay_apart(verbs):
    others = unit(np.random.default_rng(0).standard_normal((13, 2000))).astype(np.float32)
    words, plain = [*VERBS, *(f"{s}way" for s in STEMS), "walkabout"], np.pad(verbs, ((0, 0), (0, 1800)))
    spelled = blended(words, np.vstack([plain, others]))
    assert spelled[0] @ spelled[1] > verbs[0] @ verbs[1] + 0.2
    assert np.abs((spelled[:36:3] * spelled[36:48]).sum(1)).max() < 0.15
    np.testing.assert_allclose(spelled[-1], others[-1], atol=1e-6)


def test_spelling_fades_as_evidence_grows(verbs):
    kept = [(blended(VERBS, verbs, count) * verbs).sum(1).mean() for count in (5, 500, 500_000)]
    assert kept[0] + 0.05 < kept[1] < 0.999 < kept[2]


def test_han_words_lean_on_those_that_share_a_character():
    words, plain = ["汽车", "火车", "车站", "苹果", "水"], np.eye(5, dtype=np.float32)
    spelled = blended(words, plain)
    np.testing.assert_allclose(unit(spelled[0] * [0, 1, 1, 1, 1]), unit(plain[1] + plain[2]), atol=1e-6)
    np.testing.assert_allclose(spelled[3:], plain[3:], atol=1e-6)


def test_a_query_can_ask_for_meaning_alone(ptcm, tmp_path):
    random = np.random.default_rng(0)
    lines = [[VERBS[3 * n + e], f"near{n}", f"by{e}"] for n, e in random.integers([12, 3], size=(900, 2))]
    ptcm_scale.train(lines).save(tmp_path / "m", slim=True)
    model, plain = ptcm_scale.load(tmp_path / "m"), ptcm_scale.train(lines, spelling=0)
    expected = dict(plain.most_similar("walk", topn=99))
    assert dict(model.most_similar("walk", topn=99, measure="meaning")) == pytest.approx(expected, abs=0.01)
    assert dict(plain.most_similar("walk", topn=99, measure="meaning")) == pytest.approx(expected, abs=1e-6)
    alone = model.similarity("walk", "walked", measure="meaning")
    assert alone == pytest.approx(expected["walked"], abs=0.01)
    assert abs(model.similarity("walk", "walked") - alone) > 0.03
    assert f"{alone:.3f}" in ptcm("neighbours", "m", "walk", "--measure", "meaning", "-n", 99).out
    np.testing.assert_allclose(
        ScoredVectors.of(ptcm_scale.load("m"), measure="meaning").directions, plain.vectors, atol=0.01
    )


def test_a_short_word_s_own_contexts_veto_a_look_alike():
    stems = [a + b + "e" for a in ("us", "ag", "rac", "hop", "lik") for b in "abcdefgh"]
    words = [*stems, *(stem + "d" for stem in stems), "war", "ward"]
    meanings, noise = np.random.default_rng(0).standard_normal((2, len(words), 300), np.float32)
    meanings[len(stems) : -2], meanings[-1] = meanings[: len(stems)], meanings[-1] + 0.15 * meanings[-2]
    before = unit(meanings + noise)
    after = blended(words, before)
    assert after[0] @ after[len(stems)] > before[0] @ before[len(stems)] + 0.2
    assert after[-1] @ after[-2] < before[-1] @ before[-2] + 0.03
