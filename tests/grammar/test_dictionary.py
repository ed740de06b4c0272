import shutil

import numpy as np
import pytest

from ptcm_scale.grammar import learn
from ptcm_scale.grammar.query.dictionary import escaped
from tests.link_parser import link_parse
from tests.samples import ambiguous_language, known_language

needs_link_parser = pytest.mark.skipif(not shutil.which("link-parser"), reason="link-parser is not installed")
AWKWARD = """a.b a_b /usr/x <x> <UNKNOWN-WORD> LEFT-WALL RIGHT-WALL 1e-3 007 x.1 and or % 50% %41 a"b "q":
    a;b a:b back\\slash (x) {x} [x] @a !a #define #include a\u200bb & + zoë नमस्ते 猫 😀 don't U.S.
    ZZZ""".split()  # noqa: SIM905


@needs_link_parser
@pytest.mark.parametrize("links", ["content", "function", "mi"])
def test_link_parser_accepts_the_language_and_not_its_shuffles(links, tmp_path):
    grammar, random = learn(known_language(5000), classes=8, links=links), np.random.default_rng(0)
    grammar.export(tmp_path)
    fresh = [tokens for tokens in known_language(100, 1) if len(tokens) > 4]
    parses, complaints = link_parse(tmp_path, fresh)
    assert complaints == [] and None not in parses
    assert all(len(found) >= len(tokens) - 1 for found, tokens in zip(parses, fresh, strict=True))
    shuffled, _ = link_parse(tmp_path, [random.permutation(tokens) for tokens in fresh])
    assert shuffled.count(None) > 0.7 * len(fresh)


@needs_link_parser
def test_awkward_words_stay_themselves(tmp_path):
    """Only a name can stand alone before a verb, and unknown words are nouns."""
    words = [*AWKWARD, "new york", "tab\there"]
    sentences = [[word, "sleeps"] for word in words] * 20 + [
        ["the", f"noun{'s' * n}", "runs"] for n in range(99)
    ]
    learn(sentences, classes=5, keep_case=True).export(tmp_path)
    parses, complaints = link_parse(tmp_path, [[escaped(word), "sleeps"] for word in [*words, "unheard"]])
    assert complaints == []
    assert [word for word, found in zip(words, parses, strict=False) if found != [(0, 1)]] == []
    assert parses[-1] is None
    assert len(set(map(escaped, [*words, "a%5Fb"]))) == len(words) + 1


@needs_link_parser
def test_capitals_punctuation_senses_and_unknown_words_parse(tmp_path):
    text = " ".join(" ".join(tokens).capitalize() + "." for tokens in ambiguous_language(4000)[0])
    learn(texts=[text], classes=9).export(tmp_path)
    assert '"fish.a"' in (tmp_path / "4.0.dict").read_text()
    sentences = [
        "The fish sleeps .",
        "Anna fish the dog , today !",
        '" Bob runs "',
        "the gnu sleeps",
        "the the",
    ]
    parses, complaints = link_parse(tmp_path, [sentence.split() for sentence in sentences])
    assert complaints == [] and [found is not None for found in parses] == [True] * 4 + [False]


def test_respelled_and_overlong_words_are_reported(tmp_path, caplog):
    learn([["a b", "x" * 200, "c"]], min_count=1).export(tmp_path)
    assert "a%20b" in caplog.text and "1 word is too long" in caplog.text


def test_an_export_replaces_only_its_own(ptcm, refused, tmp_path):
    learn(known_language(100)).save("g")
    ptcm("grammar", "export", "g", "-o", "d")
    assert "--force" in refused("grammar", "export", "g", "-o", "d")
    ptcm("grammar", "export", "g", "-o", "d", "--force")
    (tmp_path / "d" / "4.0.dict").write_text("mine: A+;")
    assert "4.0.dict" in refused("grammar", "export", "g", "-o", "d", "--force")
    assert (tmp_path / "d" / "4.0.dict").read_text() == "mine: A+;"
    assert "does not exist" in refused("grammar", "export", "g", "-o", "no/such")
