import re
from pathlib import Path

import pytest
import rjieba
from hypothesis import given
from hypothesis import strategies as st
from icu4py.breakers import WordBreaker

import ptcm_scale
from ptcm_scale.corpora import Tokenizer
from ptcm_scale.corpora.tokenize.characters import UNSPACED
from tests.corpora.test_tokenizer import scanned

STORED = Path(__file__).parents[1] / "stored" / "0.1.0"
SIMPLIFIED = ["北京", "大学", "的", "学生", "图书馆", "人"]
OTHERS = ["圖書館", "です", "コーヒー", "ภาษา", "ไทย", "𠀀"]
CHINESE = "我们在图书馆看书。学生喜欢北京的大学！"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("我们在北京学习Python，每天3小时。", "我们 在 北京 学习 python 每天 3 小时"),
        ("國立大學的圖書館", "國立 大學 的 圖書館"),
        ("学生は図書館でコーヒーを飲む", "学生 は 図書館 で コーヒー を 飲む"),
        ("ฉันชอบภาษาไทย มาก", "ฉัน ชอบ ภาษา ไทย มาก"),
        ("😀😀北京😀한국어 사전", "😀 😀 北京 😀 한국어 사전"),
    ],
)
def test_unspaced_scripts_are_cut_into_words(text, words):
    assert scanned(text.encode()) == (words.split(), [])
    assert Tokenizer().records(text) == [words.split()]


@given(
    st.lists(st.sampled_from([*SIMPLIFIED, *SIMPLIFIED, *OTHERS, "。", " ", "\n", "ab", "😀"])).map("".join)
)
def test_each_run_is_cut_as_its_library_cuts_it_alone(text):
    expected = []
    for run in re.findall(f"{UNSPACED.pattern}+|[ab]+|😀", text):
        if set(run) <= set("".join(SIMPLIFIED)):
            expected += rjieba.cut(run)
        else:
            expected += WordBreaker(run, "und") if UNSPACED.match(run) else [run]
    assert scanned(text.encode(), chunk=16)[0] == expected


def test_models_and_grammars_segment_their_queries():
    model = ptcm_scale.train(texts=[CHINESE], min_count=1)
    assert [row.token for row in model.surprisal("学生喜欢图书馆")] == ["学生", "喜欢", "图书馆"]
    assert "图书馆" in ptcm_scale.grammar.learn(texts=[CHINESE], min_count=1)


def test_a_model_of_characters_stays_one(tmp_path):
    ptcm_scale.train(texts=["hello world"], min_count=1).save(tmp_path / "new")
    assert "图书馆" in ptcm_scale.load(tmp_path / "new").update(texts=[CHINESE])
    released = ptcm_scale.load(STORED / "plain").update(texts=[CHINESE] * 9)
    assert "馆" in released and "图书馆" not in released
