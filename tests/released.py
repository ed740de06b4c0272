"""What is asked of the files that a release stored. `python tests/released.py FOLDER` stores them."""

import json
import sys
from pathlib import Path

import ptcm_scale

TEXT = "The cat sat. Zoë's dog ran to New York, at 3.5 ﬁne_miles an hour!\n" * 12 + "A dog sat; the cat ran."
MORE = "The bird sat in New York for 2.5 days_off. " * 3
MODELS = {
    "plain": {},
    "phrases": {"phrases": True, "stem": "english", "stopwords": ["at"], "boundary": "sentence"},
    "analytic": {"method": "ptcm-a", "rho": [0.2, 0.8], "max_vocab": 9},
    "exact": {"preset": "paper"},
    "bounded": {"method": "ptcm", "keep": 3, "word_rho": {"the": 0.9}, "phi": "auto"},
}


def answers(model):
    """Nothing here depends on which way the vectors point."""
    found = {"words": model.words, "counts": model.counts.tolist(), "settings": model.info()["settings"]}
    found["near"] = dict(model.most_similar(model.words[2], topn=99))
    if not model.info()["slim"]:
        found["next"] = dict(model.predict("the cat", topn=99))
        found["tokens"] = [row.token for row in model.surprisal(TEXT[:70])]
    return found


def grammar_answers(grammar):
    return {"classes": grammar.classes, "parses": [parse.conllu() for parse in grammar.parse(TEXT[:70])]}


def store(folder):
    expected = {}
    for name, settings in MODELS.items():
        model = ptcm_scale.train(texts=[TEXT], min_count=1, dim=4, **settings)
        model.save(folder / name)
        expected[name] = answers(model)
        expected[f"{name} updated"] = answers(model.update(texts=[MORE]))
    ptcm_scale.load(folder / "plain").save(folder / "slim", slim=True)
    expected["slim"] = answers(ptcm_scale.load(folder / "slim"))
    counts = ptcm_scale.count(texts=[TEXT], min_count=1)
    counts.save(folder / "counts")
    grammar = ptcm_scale.grammar.learn(texts=[TEXT], classes=3, min_count=13)
    grammar.save(folder / "grammar")
    expected["grammar"] = grammar_answers(grammar)
    (folder / "answers.json").write_text(json.dumps(expected))


if __name__ == "__main__":
    store(Path(sys.argv[1]))
