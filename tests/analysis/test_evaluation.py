import json
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import spearmanr

import ptcm_scale
from ptcm_scale.analysis.evaluation.datasets import read_dataset
from ptcm_scale.analysis.evaluation.scoring import ScoredVectors
from tests.samples import gensim_models, story

RATINGS = [
    "cat\tdog\t7.5\nBread\tsaw\t1\n",
    "# a comment\nword1,word2,score\r\ncat,dog,7.5\r\n\r\nBread,saw,1\r\n",
    "My ratings\n\nWord 1;Word 2;Human (mean)\ncat;dog;7,5\n;;\nBread;saw;1,0\n",
    "cat dog 7.5\nBread  saw 1",
    'id,a,b,rating\n1,"cat","dog","7,5"\n2,Bread,saw,1\n',
    "word1\tword2\tPOS\tconc\tSimLex999\ncat\tdog\tN\t3\t7.5\nBread\tsaw\tN\t4\t1\n",
]
CHOICES = [
    "cat | dog | saw | pie | hill\n",
    "cat,saw,dog,pie,hill,dog\n",
    "cat\tsaw\tdog\tpie\thill\tb\n",
    "word;choice1;choice2;choice3;choice4;answer\ncat;saw;dog;pie;hill;2\n",
]


def read(text, tmp_path):
    (tmp_path / "file").write_text(text, "utf-16", newline="")
    return read_dataset(str(tmp_path / "file"))


@pytest.mark.parametrize("text", RATINGS)
def test_ratings_as_people_have_them(text, tmp_path):
    assert read(text, tmp_path)[:3] == ("similarity", [["cat", "dog"], ["Bread", "saw"]], [7.5, 1])


@pytest.mark.parametrize("text", CHOICES)
def test_synonym_tests_as_people_have_them(text, tmp_path):
    assert read(text, tmp_path)[:3] == ("choice", [["cat", "dog", "saw", "pie", "hill"]], [])


def test_scores_agree_with_gensim(model, saved, ptcm, tmp_path):
    random, words = np.random.default_rng(0), [*model.words, "unseen"]
    pairs = [f"{a.upper()}\t{b}\t{random.integers(10)}" for a, b in random.choice(words, (200, 2))]
    (tmp_path / "pairs").write_text("\n".join(pairs))
    questions = []
    for a, b, c in random.choice(model.words, (300, 3)):
        questions.append(
            f"{a} {b} {c.title()} {model.most_similar([b, c], a, topn=2)[random.integers(2)][0]}"
        )
    (tmp_path / "questions").write_text(": all\n" + "\n".join(questions))
    ptcm("export", saved, "-o", "v.bin")
    gensim_models()
    peer = model.to_gensim()
    _, spearman, unknown = peer.evaluate_word_pairs("pairs", restrict_vocab=60)
    for source in (saved, "v.bin"):
        rated, solved = json.loads(
            ptcm("evaluate", source, "pairs", "questions", "--json", "--restrict-vocab", 60).out
        )
        assert (rated["score"], rated["coverage"]) == pytest.approx(
            (spearman[0], 1 - unknown / 100), abs=1e-3
        )
        assert solved["score"] == pytest.approx(peer.evaluate_word_analogies("questions", 60)[0], abs=1e-3)
        assert all(entry["interval"][0] < entry["score"] < entry["interval"][1] for entry in (rated, solved))


def test_choices_coverage_and_errors(saved, ptcm, refused, tmp_path):
    (tmp_path / "test").write_text("cat|dog|saw|pie|hill\npie|axe|cake|cat|hill\nfloob|a|b|c|d\n")
    (result,) = json.loads(ptcm("evaluate", saved, "test", "--json").out)
    assert (result["score"], result["covered"], result["total"]) == (0.5, 2, 3)
    (tmp_path / "none").write_text("x y 1\nz y 2\n")
    assert "undefined" in ptcm("evaluate", saved, "none").out
    (tmp_path / "bad").write_text("cat,dog,1\ncat,pie,2\ncat,saw,high\n")
    assert "bad, line 3" in refused("evaluate", saved, "bad")
    for first in ("cat,dog,", "cat,dog,NaN"):
        (tmp_path / "bad").write_text(f"{first}\ncat,pie,2\ncat,saw,3\n")
        result = ptcm("evaluate", saved, "bad")
        assert "1 row without a rating or a word, from line 1" in result.err and "2 of 2" in result.out
    for first in ("inf", "#DIV/0!", "about 7.5"):
        (tmp_path / "bad").write_text(f"cat,dog,{first}\ncat,pie,2\ncat,saw,3\n")
        assert "bad, line 1" in refused("evaluate", saved, "bad")
    assert "neither a model nor vectors" in refused("evaluate", "test", "none")


PAIRS = [
    ("cat", "dog", 9.5),
    ("pie", "bun", 7.0),
    ("saw", "hill", 2.5),
    ("cat", "axe", 0.5),
    ("hill", "pie", 3.0),
]


@pytest.mark.parametrize(
    "header, row, column",
    [
        ("", "{a}\t{b}\t{label}\t{r}", "4"),
        ("word1,word2,label,score", "{a},{b},{label},{r}", "score"),
        ("word1,word2,score_sd,mean,rating1", "{a},{b},{label},{r},{low}", "mean"),
        ("word1,word2,rater1,rater2", "{a},{b},{low},{high}", "the mean of rater1, rater2"),
        ("", "{a} {b} {low} {r} {high}", "4"),
        (",type,word1,word2,similarity", "{label},noun,{a},{b},{r}", "similarity"),
        ("word1,word2,gold_label,similar,similarity", "{a},{b},{label},{label},{r}", "similarity"),
        ("# word1\tword2\tscore\tsd", "{a}\t{b}\t{r}\t{low}", "score"),
        ("word1,word2,score_a,score_b", "{a},{b},{low},{high}", "the mean of score_a, score_b"),
        ("", "{r}\t{a}\t{b}\t{label}", "1"),
        ("", "{r}\t{a}\t{b}\tN\tsyn", "1"),
        ("", "{a}\tn\t{b}\tn\t{r}", "5"),
        ('"first" "second" "score"', '"{label}" "{a}" "{b}" {r}', "score"),
        ("", "{a}-n {b}-n {r}", "3"),
        ("<HTML>\n<PRE>\nCUE, TARGET, NORMED?, #G, FSG, BSG", "{a}, {b}, NO, 15{label}, {r}, ?", "FSG"),
    ],
)
def test_the_rating_s_column_is_found_and_named(header, row, column, model, saved, ptcm):
    rows = [
        row.format(a=a, b=b, r=r, label=i % 3, low=r - i, high=r + i) for i, (a, b, r) in enumerate(PAIRS)
    ]
    Path("file").write_text("\n".join([header, *rows]))
    (result,) = json.loads(ptcm("evaluate", saved, "file", "--json").out)
    expected = spearmanr([model.similarity(a, b) for a, b, _ in PAIRS], [r for _, _, r in PAIRS])[0]
    assert (result["score"], result["column"], result["covered"]) == (pytest.approx(expected), column, 5)
    assert ptcm("evaluate", saved, "file").out.rstrip().endswith(column)


def test_two_columns_that_could_be_the_rating_need_a_choice(saved, ptcm, refused):
    Path("file").write_text("".join(f"{a} {b} {r} {-r}\n" for a, b, r in PAIRS))
    assert "column 3 and column 4; say which is the rating with --column" in refused(
        "evaluate", saved, "file"
    )
    third, fourth = (
        json.loads(ptcm("evaluate", saved, "file", "--column", n, "--json").out)[0] for n in "34"
    )
    assert third["score"] == -fourth["score"] > 0
    assert "'9' is none of them" in refused("evaluate", saved, "file", "--column", 9)


@pytest.mark.parametrize(
    "header, start",
    [
        (",type,word1,word2,word3,target\n", "0,food,"),
        (",type,word1,word2,word3,target\n", "0,7,"),
        ("", "1,"),
    ],
)
def test_analogies_in_a_table(header, start, tmp_path):
    assert read(header + f"{start}up , down,far left,right\n" * 3, tmp_path)[:2] == (
        "analogy",
        [["up", "down", "far left", "right"]] * 3,
    )


def test_analogies_go_by_their_header(tmp_path):
    assert read("word1,word2,word3,target,source\nup,down,left,right,mine", tmp_path).items == [
        ["up", "down", "left", "right"]
    ]
    with pytest.raises(ptcm_scale.PtcmError, match="expected four words"):
        read("word1,word2,word3\nup,down,left", tmp_path)


def test_case_is_folded_no_further_than_it_must_be():
    space = ScoredVectors(["masse", "maße", "Essen", "essen"], np.eye(4))
    assert [space.find(word) for word in ("Maße", "Masse", "essen", "Essen", "ESSEN")] == [1, 0, 3, 2, 2]


def test_sentences_are_scored_by_their_embeddings(model, saved, ptcm):
    lines, ratings = story(40).splitlines(), np.random.default_rng(0).random(20)
    rows = [
        f'"{a}, he said",{b},{rating}' for a, b, rating in zip(lines[:20], lines[20:], ratings, strict=True)
    ]
    Path("sts.csv").write_text("\n".join([*rows, "zz zz zz,the old cat,1"]))
    (result,) = json.loads(ptcm("evaluate", saved, "sts.csv", "--json").out)
    cosines = (model.embed([f"{line} he said" for line in lines[:20]]) * model.embed(lines[20:])).sum(1)
    assert (result["score"], result["covered"], result["total"]) == (
        pytest.approx(spearmanr(cosines, ratings)[0]),
        20,
        21,
    )
