import itertools
import re
import sys
import unicodedata

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ptcm_scale
from ptcm_scale.corpora.tokenize.characters import UNSPACED
from ptcm_scale.corpora.tokenize.normalisation import find_respellings, normalise_words
from ptcm_scale.corpora.tokenize.streaming import tokenize
from ptcm_scale.corpora.tokenize.tokenizer import MAX_WORD_BYTES, Tokenizer
from ptcm_scale.corpora.tokenize.word_frequencies import WordFrequencies
from ptcm_scale.corpora.tokenize.word_table import WordTable, combine
from ptcm_scale.runtime.pool import Pool
from ptcm_scale.runtime.run import running
from tests.samples import assert_same_counts, counted, story

ALPHABET = "abcXYZ019 \n\r\t.,!'’-‐_éÉßİıΣςΟ\u0301\u0307\u00ad\u200b\u200c\u00a0हिंदी्க中文กั😀\0"
JOINING = ["www", "com", "Ab", "é", "7", "://", *"./@,- \n\r\u00ad\u200d", "-\n", "😀", "🇩", "中"]


def scanned(data, tokenizer=None, chunk=1 << 16, threads=1):
    """The kernel's tokens, with None for a reset, and its notes."""
    with running(threads) as run:
        tokens = tokenize([data], tokenizer or Tokenizer(), run, size=chunk)
        tokens = tokens.respelled(find_respellings(tokens.frequency_tables, tokenizer or Tokenizer()))
        words = combine(tokens.frequency_tables, run.pool, run.scratch).words()
        ids = tokens.encoded(WordFrequencies.of(words), run.pool, run.scratch).ids.tolist()
    return [words[i] if i >= 0 else None for i in ids], list(run.progress.notes)


def reference(text):
    """Version 1, a character at a time, for the characters of ALPHABET."""
    text = text.replace("\u00ad", "").replace("\u200b", "").replace("’", "'").replace("‐", "-")

    def spaced_letter(c):
        return unicodedata.category(c)[0] in "LN" and c not in "中文ก"

    words, state = [], None
    for c, following in zip(text, text[1:] + " ", strict=False):
        is_mark = unicodedata.category(c)[0] == "M" or c == "\u200c"
        goes_on = spaced_letter(c) or (c in "'-" and spaced_letter(following))
        if c in "中文ก" or (spaced_letter(c) and state != "word"):
            words.append(c)
            state = "word" if spaced_letter(c) else "single"
        elif (state and is_mark) or (state == "word" and goes_on):
            words[-1] += c
        else:
            state = None
    lowered = (
        unicodedata.normalize("NFD", word.rstrip("\u200c")).lower().replace("i\u0307", "i") for word in words
    )
    return [unicodedata.normalize("NFC", word) for word in lowered]


@settings(max_examples=300)
@given(st.text(ALPHABET, max_size=80), st.integers(1, 40), st.integers(1, 2))
def test_the_kernel_equals_the_reference_at_any_chunk_size(text, chunk, threads):
    assert scanned(text.encode(), Tokenizer(version=1), chunk, threads)[0] == reference(text)


@settings(max_examples=300)
@given(st.text("abé19 .,'_·-אב\"", max_size=40), st.integers(1, 40))
def test_version_2_equals_a_pattern(text, chunk):
    parts = re.finditer(r"[^\W_]+(?:['_·-][^\W_]+)*", text)
    expected = []
    for before, part in itertools.pairwise([None, *parts]):
        gap = text[before.end() - 1 : part.start() + 1] if before else ""
        initial = (
            before and len(before[0].encode()) <= 2 and len(part[0]) == 1 and re.fullmatch(r"[ab]\.[ab]", gap)
        )
        if initial or re.fullmatch(r'\d[.,]\d|[אב]"[אב]', gap):
            expected[-1] += gap[1] + part[0]
        else:
            expected.append(part[0])
    expected = [
        re.sub("(?<=[אב])['\"](?=[אב])", lambda mark: "׳״"[mark[0] == '"'], word) for word in expected
    ]
    assert scanned(text.encode(), chunk=chunk)[0] == expected


@settings(max_examples=200)
@given(
    st.text(max_size=40) | st.text(ALPHABET, max_size=60) | st.lists(st.sampled_from(JOINING)).map("".join),
    st.integers(1, 20),
    st.sampled_from(["words", "whitespace"]),
    st.booleans(),
    st.sampled_from(["document", "line", "paragraph", "sentence"]),
)
def test_queries_are_tokenized_as_training_text_is(text, chunk, kind, keep_case, boundary):
    tokenizer = Tokenizer(kind, keep_case, None, boundary)
    expected = [token for record in tokenizer.records(text) for token in (None, *record)][1:]
    found = scanned(text.encode(), tokenizer, chunk)[0]
    if re.search(r"[-‐]\s*[\r\n]", text):  # whether that hyphen stays depends on the whole text
        found, expected = (
            [token and token.replace("-", "") for token in tokens] for tokens in (found, expected)
        )
    assert found == expected


def test_the_kernel_survives_random_bytes():
    random = np.random.default_rng(0)
    awkward = np.frombuffer(b"a '-\x80\xbf\xc2\xe0\xe4\xed\xf0\xf4\xf5\xff\x00", np.uint8)
    for trial in range(300):
        data = random.choice(awkward if trial % 10 else np.arange(256, dtype=np.uint8), trial).tobytes()
        assert scanned(data, chunk=7)[0].count(None) <= data.count(0xFF)


@pytest.mark.parametrize(
    "text, words",
    [
        ("Don’t re-enter--the 'room' a_b 3.5", "don't re-enter the room a_b 3.5"),
        ("_so_ __init__ New_York 1,000.50, 7. ٣٫٥ ３．５", "so init new_york 1,000.50 7 ٣٫٥ 3.5"),
        ("The U.S. has a Ph.D. e.g. end.Then", "the u.s has a ph.d e.g end then"),
        ("col·legi coŀlegi ארה\"ב ארה״ב צ'יפס ג׳", "col·legi col·legi ארה״ב ארה״ב צ׳יפס ג׳"),
        ("ﬁrst Ｔwo 𝐀ll CO₂ note² a\u200bb ｶﾞ ทำ", "first two all co2 note a b ガ ท ำ"),
        (
            "(https://a.org/Köln?b=1#c), www.x.es. Bo.Li+1@mail.es t.co/x1",
            "https://a.org/köln?b=1#c www.x.es bo.li+1@mail.es t.co/x1",
        ),
        (
            "see bbc.co.uk/news, x.com,and http://a.cn/好 and/or",
            "see bbc.co.uk/news x.com and http://a.cn 好 and or",
        ),
        ("no😡😡 👍🏽 👩\u200d🚀 🇩🇪🇫🇷 ❤\ufe0f ©", "no 😡 😡 👍🏽 👩\u200d🚀 🇩🇪 🇫🇷 ❤"),
        ("fisher-\nman morn- \r\n  ing in\u00ad\nto a-\n\nb c -\nd", "fisherman morning into a b c d"),
        ("pre-\nand post", "pre and post"),
        ("sea-\nfog sea-fog in-\nto in to into", "sea-fog sea-fog into in to into"),
        (
            "old-\ntime old time Anglo-\nSaxon covid-\n19 ill-at-\nease",
            "old-time old time anglo-saxon covid-19 ill-at-ease",
        ),
        ("हिन्दी भाषा। தமிழ் மொழி", "हिन्दी भाषा தமிழ் மொழி"),
        ("می\u200cخواهم İstanbul ISTANBUL ΟΔΟΣ", "می\u200cخواهم istanbul istanbul οδος"),
        ("co\u00adoperate cafe\u0301\u00a0bar", "cooperate café bar"),
        ("我爱NLP กิน", "我 爱 nlp กิ น"),
    ],
)
def test_words_stay_whole(text, words):
    assert scanned(text.encode(), Tokenizer(version=2))[0] == words.split(" ")
    assert UNSPACED.search(text) or scanned(text.encode())[0] == words.split(" ")


def test_unspaced_scripts_are_announced():
    assert "train a new model" in scanned("我爱你".encode(), Tokenizer(version=2))[1][0]
    assert scanned(f"{story(9)} in 北京".encode(), Tokenizer(version=2))[1] == []


def test_broken_words_are_mended_in_queries_updates_and_grammars():
    model = ptcm_scale.train(texts=["a sea-fog"], min_count=1).update(texts=["sea-\nfog and rain-\nfall"])
    assert model.words == ["sea-fog", "a", "and", "rainfall"]
    assert [row.token for row in model.surprisal("Sea-\nfog rain-\nfall")] == ["sea-fog", "rainfall"]
    assert ptcm_scale.count(texts=["a-\nb"], boundary="line", min_count=1).words == ["a", "b"]
    assert ptcm_scale.count(texts=["run-\nning runs"], stem="english", min_count=1).words == ["run"]
    grammar = ptcm_scale.grammar.learn(texts=["Some rain-\nfall came."], min_count=1, boundary="sentence")
    assert "rainfall" in grammar and "fall" not in grammar


@pytest.mark.parametrize("unit", ["word,", "中", "北京大学的学生。", "a--b", "é;"])
def test_a_line_without_spaces_may_be_of_any_length(unit):
    text = unit * 60_000
    assert scanned(text.encode(), chunk=10_007)[0] == Tokenizer().records(text)[0]


def test_an_endless_word_is_skipped_and_counted():
    longest = "x" * MAX_WORD_BYTES
    tokens, notes = scanned(f"one {'é' * 500_000} two {longest} {longest}x".encode(), chunk=9_999)
    assert tokens == ["one", "two", longest]
    assert notes == ["skipped 2 words longer than 4,096 bytes"]


def test_words_that_share_their_first_bytes_stay_apart():
    words = [f"identical-beginning-{i}" for i in range(20_000)] + ["a", "a\0", "a\0\0"]
    table = WordTable(2)
    table.add(WordFrequencies.of(words))
    assert table.find(WordFrequencies.of([*words, "identical-beginning-x"])).tolist() == [
        *range(len(words)),
        -2,
    ]


def test_the_vocabulary_is_exact_when_tables_spill(monkeypatch):
    text = " ".join(f"once{i} common{i % 7}" for i in range(120_000))
    expected = ptcm_scale.count(texts=[text], max_vocab=12, min_count=1)
    for module in ("token_lists", "streaming"):
        monkeypatch.setattr(f"ptcm_scale.corpora.tokenize.{module}.MAX_TABLE_BYTES", 1 << 20)
    monkeypatch.setattr("ptcm_scale.corpora.tokenize.word_table.BYTES_PER_WORD", 10_000)
    for source in ({"texts": [text]}, {"source": [text.split()]}):
        spilled = ptcm_scale.count(**source, max_vocab=12, min_count=1)
        assert_same_counts(spilled, expected)
        assert spilled.info()["types"] == 120_007
    assert expected.words[7:] == ["once0", "once1", "once10", "once100", "once1000"]


@pytest.mark.parametrize(
    "boundary, pairs", [("none", 6), ("document", 5), ("paragraph", 4), ("sentence", 3), ("line", 3)]
)
def test_boundaries(boundary, pairs):
    counts = ptcm_scale.count(texts=["a b. c\r\nd\r\n\r\ne", "f g"], boundary=boundary, min_count=1)
    assert counted(counts, "adjacent").sum() == pairs


def test_a_model_remembers_its_tokenizer(tmp_path):
    ptcm_scale.train(texts=["Running dogs run, Dog runs"], stem="english", min_count=1).save(
        tmp_path / "stem"
    )
    stemmed = ptcm_scale.load(tmp_path / "stem")
    assert stemmed.words == ["run", "dog"] and "RUNNING" in stemmed
    cased = ptcm_scale.train(texts=["Bill, bill"], keep_case=True, tokenizer="whitespace", min_count=1)
    assert cased.words == ["Bill,", "bill"] and "BILL" not in cased


def test_threads_do_not_disturb_each_others_stemming():
    """NLTK's Arabic stemmer keeps notes on the word in hand."""
    parts = ["", "ال", "وال", "ي", "سي"], ["كتب", "درس", "علم"], ["", "ها", "ون", "ات", "نا"]
    words = list(map("".join, itertools.product(*parts))) * 20
    tokenizer, usual = Tokenizer(stem="arabic"), sys.getswitchinterval()
    alone = list(map(tokenizer.normalise, words))
    sys.setswitchinterval(1e-6)
    try:
        with Pool(4) as pool:
            together = list(pool.map(lambda _: list(map(tokenizer.normalise, words)), range(4)))
    finally:
        sys.setswitchinterval(usual)
    assert together == [alone] * 4


def test_a_tokenizer_function_is_passed_again(tmp_path):
    def by_bars(line):
        return line.split("|")

    ptcm_scale.train(texts=["New York|is|big\nit|is"], tokenizer=by_bars, min_count=1).save(tmp_path / "m")
    with pytest.raises(ptcm_scale.PtcmError, match="pass it again"):
        ptcm_scale.load(tmp_path / "m").predict("it")
    assert ptcm_scale.load(tmp_path / "m", tokenizer=by_bars).predict("it|is|big")[0][0] in (
        "it",
        "is",
        "big",
    )
    assert "new york" in ptcm_scale.load(tmp_path / "m").words


def test_lists_of_tokens_are_used_as_they_are():
    model = ptcm_scale.train((record for record in [["A b", "c\n", "A b"], ["C"]]), min_count=1)
    assert model.words == ["A b", "C", "c\n"]
    assert counted(model, "adjacent").sum() == 2


@pytest.mark.parametrize("tokenizer", [Tokenizer(), Tokenizer(version=1), Tokenizer(keep_case=True)])
def test_the_short_cut_for_common_letters_changes_no_spelling(tokenizer):
    words = [f"é{chr(point)}" for point in (*range(33, 0x600), *range(0x4D00, 0xD800, 7))]
    assert normalise_words(WordFrequencies.of(words), tokenizer).words() == list(
        map(tokenizer.normalise_but_i, words)
    )


@given(st.lists(st.text(ALPHABET, max_size=3) | st.text("abXY019 .,/:@[`{", max_size=150)).map("".join))
def test_long_runs_of_ascii_equal_the_reference(text):
    assert scanned(text.encode(), Tokenizer(version=1))[0] == reference(text)
