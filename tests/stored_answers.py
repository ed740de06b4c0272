"""The answers that are recorded beside each stored sample from 0.2.0 on, and asked of it again."""

import ptcm_scale

TEXT = (
    "The cat sat in New York. Zoë's dog ran to New York, at 3.5 miles an hour!\n" * 12
    + "A dog sat; the cat ran. Hapax ran."
)
MORE = "The bird sat in New York for 2.5 days. " * 5


def _model_answers(model):
    found = {"words": model.words, "counts": model.counts.tolist(), "vectors": model.vectors.tolist()}
    found["near"] = dict(model.most_similar(model.words[2], topn=99))
    if not model.info()["slim"]:
        found["M0"] = model.M0.toarray().tolist()
        found["next"] = dict(model.predict("the cat", topn=99))
        found["bits"] = [row.bits for row in model.surprisal("the dog sat in the cat")]
        found["explained"] = {f"{word} {side}": share for word, side, share in model.explain("cat", topn=99)}
    if model.info()["method"] in ("ptcm", "ptcm-a") and "shrunk_to" not in model.info():
        found |= {name: model.matrix(model.words, name).tolist() for name in ("M", "S")}
    return found


def answers(folder):
    """A sample's name starts with its kind, unless it is a model."""
    if folder.name.startswith("counts"):
        model = ptcm_scale.derive(folder, method="ptcm-a", dim=4)
        return {"words": model.words, "M0": model.M0.toarray().tolist()}
    if folder.name.startswith("groups"):
        groups = ptcm_scale.groups.load(folder)
        values = [row.value for row in groups.similarity("cat", "dog")]
        return {"similarity": values, "evidence": [row[2] for row in groups.evidence("cat")]}
    if folder.name.startswith("grammar"):
        grammar = ptcm_scale.grammar.load(folder)
        found = {"classes": grammar.classes, "parse": grammar.parse("The dog sat.")[0].conllu()}
        found["pairs"] = {
            f"{pair.left} {pair.right}": pair.mi for pair in grammar.pairs(min_count=1, topn=999)
        }
        if "slim" not in folder.name:
            for name in ("disjunct_vector", "connector_vector"):
                found[name] = sorted(map(repr, getattr(grammar, name)("cat")))
            found["similarity"] = grammar.similarity("cat", "dog", vector="connector").cosine
        return found
    return _model_answers(ptcm_scale.load(folder))
