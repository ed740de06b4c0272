import numpy as np
import pytest

import ptcm_scale
from tests.samples import zipf_tokens


def text_with(phrase):
    return " ".join(
        f"{word} {phrase}" if i % 200 == 0 else word for i, word in enumerate(zipf_tokens(8000, 100))
    )


@pytest.mark.parametrize("phrase", ["New York", "New York City", "New York Stock Exchange"])
def test_phrases_are_joined_and_queries_follow(phrase, tmp_path):
    ptcm_scale.train(texts=[text_with(phrase)], phrases=True, dim=10).save(tmp_path / "m")
    model, word = ptcm_scale.load(tmp_path / "m"), phrase.lower().replace(" ", "_")
    assert word in model.words and "york" not in model.words
    assert model.most_similar(phrase) == model.most_similar(word)
    assert [row.token for row in model.surprisal(f"w1 {phrase}")] == ["w1", word]
    before = model.counts[model.key_to_index[word]]
    model.update(texts=[f"{phrase} " * 100_000])  # long enough that some pairs straddle two chunks
    assert model.counts[model.key_to_index[word]] == before + 100_000


def test_counts_with_other_long_phrases_are_not_merged():
    texts = (text_with(f"New York {last}") for last in ("City", "State"))
    with pytest.raises(ptcm_scale.PtcmError, match="phrases differs"):
        ptcm_scale.merge([ptcm_scale.count(texts=[text], phrases=True) for text in texts])


def test_function_words_stand_inside_phrases_and_not_at_their_edges():
    random, nouns = np.random.default_rng(0), [f"w{i}" for i in range(2000)]
    subjects = (
        ["the {}"] * 30 + ["the world"] * 3 + ["the rule of law", "the world bank", "the {} of the {}", "it"]
    )
    verbs = ["has been {}", "will be {}", "is {}", "{} of {}"]
    clauses = (f"{random.choice(subjects)} {random.choice(verbs)}" for _ in range(6000))
    text = " ".join(clause.format(*random.choice(nouns, 4)) for clause in clauses)
    found = {word for word in ptcm_scale.count(texts=[text], phrases=True).words if "_" in word}
    assert found == {"rule_of_law", "world_bank"}


@pytest.mark.parametrize("find", [False, True])
def test_the_user_s_own_phrases(find, ptcm, tmp_path):
    (tmp_path / "own.txt").write_text("Rule of Law\nrule_of\nof law and order\n")
    (tmp_path / "text").write_text(
        text_with("New York") + " the rule of law and order, the rule of thumb." * 30_000
    )
    ptcm("train", "text", "-o", "m", "--phrase-list", "own.txt", "--dim", 5, *["--phrases"] * find)
    model = ptcm_scale.load("m")
    if not find:
        assert model.get_vecattr("Rule of law", "count") == model.get_vecattr("rule_of", "count") == 30_000
        assert [row.token for row in model.surprisal("of law and order rule of")] == [
            "of_law_and_order",
            "rule_of",
        ]
    assert ("new_york" in model.words) == find and "own.txt" not in (
        tmp_path / "m" / "manifest.json"
    ).read_text()
    assert "rule_of_law" in model.update(texts=["w1 rule of law " * 5]).words
