import re
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

import ptcm_scale
from ptcm_scale.corpora.tokenize.sentences import SentenceSplitter
from ptcm_scale.corpora.tokenize.streaming import tokenize
from ptcm_scale.corpora.tokenize.tokenizer import Tokenizer
from ptcm_scale.corpora.tokenize.word_frequencies import WordFrequencies
from ptcm_scale.runtime.progress import Progress
from ptcm_scale.runtime.run import running
from tests.samples import story


def split(text, kind="words", boundary="auto"):
    return " | ".join(map(" ".join, SentenceSplitter(kind, boundary).sentences(text, Progress().note)))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Hello, world! it's well-known.", "Hello , world ! | it's well-known ."),
        ('"Stop." (He did...) So--go', '" Stop . " | ( He did ... ) | So -- go'),
        (
            "Mr. J. Smith of the U.S. paid $1,000.50 at 9:30. So did I. Yes",
            "Mr. J. Smith of the U.S. paid $ 1,000.50 at 9:30 . | So did I . | Yes",
        ),
        ("see example.com now", "see example.com now"),
        ("the end.Then", "the end . Then"),
        ("A fisher-\nman, e.g. Bo", "A fisherman , e.g. Bo"),
        ("what 's 'so' odd", "what 's ' so ' odd"),
        ("one\r\ntwo\rthree\n\n\nfour", "one | two | three | four"),
        ("猫だ。犬だ。", "猫 だ 。 | 犬 だ 。"),
        ("यह है। वह है।", "यह है । | वह है ।"),
        ("\ufeff no\u00a0break \u200b", "no break"),
        (" \n", ""),
    ],
)
def test_sentences(text, expected):
    assert split(text) == expected


def test_boundaries_and_whitespace_tokens():
    text = "a.b c, . d\ne\n\nf"
    assert split(text, "whitespace") == "a.b c, . | d | e | f"
    assert split(text, "whitespace", "line") == "a.b c, . d | e | f"
    assert split(text, "whitespace", "sentence") == "a.b c, . | d e | f"


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("width", [40, 72, 120])
def test_wrapped_text_has_the_same_sentences(width, line_end, caplog):
    text = story(2000)
    plain = split(text)
    assert not caplog.text
    assert split(line_end.join(textwrap.wrap(text, width))) == plain and "looks wrapped" in caplog.text


@given(
    st.text("aI1U.,:'s \n\r!\"é\u0301。猫\u200b_-", max_size=60) | st.text(max_size=30),
    st.integers(1, 9),
    st.sampled_from(["words", "whitespace"]),
    st.sampled_from(["line", "sentence"]),
)
def test_chunks_change_nothing(text, size, kind, boundary):
    text = re.sub(r"-(?=\s*[\r\n])", "-.", text)  # mending has its own tests
    splitter = SentenceSplitter(kind, boundary)
    tokenizer = Tokenizer(kind, keep_case=True)
    data = text.encode()
    sentences = [
        list(map(tokenizer.normalise, tokens)) for tokens in splitter.sentences(text, Progress().note)
    ]
    words = sorted({token for tokens in sentences for token in tokens})
    with running(1) as run:
        stream = (
            tokenize([data], tokenizer, run, splitter, size)
            .encoded(WordFrequencies.of(words), run.pool, run.scratch)
            .ids
        )
    found = " ".join(words[i] if i >= 0 else "\n" for i in stream).split("\n")
    assert [line.strip(" ") for line in found if line.strip(" ")] == list(map(" ".join, sentences))


@given(st.text("aI1U.,:'s \n!\"é。猫_-$", max_size=60))
def test_nothing_but_space_is_lost(text):
    text = re.sub(r"-(?=\s*\n)", "-.", text)  # a hyphen before a line break may go
    assert "".join(
        token
        for tokens in SentenceSplitter("words", "auto").sentences(text, Progress().note)
        for token in tokens
    ) == "".join(text.split())


def test_conllu_is_read_as_its_words(tmp_path):
    rows = ["1-2\tdel", "1\tde", "2\tel", "3\tmar"]
    (tmp_path / "treebank").write_text("# text = del mar\n" + "".join(row + "\t_" * 8 + "\n" for row in rows))
    assert ptcm_scale.train(tmp_path / "treebank", min_count=1).words == ["de", "el", "mar"]
