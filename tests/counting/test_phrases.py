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
