import json

import numpy as np
import pytest

from ptcm_scale.analysis.evaluation.datasets import read_dataset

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
    assert read(text, tmp_path) == ("similarity", [["cat", "dog"], ["Bread", "saw"]], [7.5, 1])


@pytest.mark.parametrize("text", CHOICES)
def test_synonym_tests_as_people_have_them(text, tmp_path):
    assert read(text, tmp_path) == ("choice", [["cat", "dog", "saw", "pie", "hill"]], [])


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
        assert "bad, line 1" in refused("evaluate", saved, "bad")
    assert "neither a model nor vectors" in refused("evaluate", "test", "none")
