"""Seeded texts, and ways to look inside a model."""

import numpy as np

TOPICS = {
    "food": "bread cake pie loaf bun tart",
    "animal": "cat dog horse sheep goat mouse",
    "place": "river hill valley forest lake field",
    "tool": "hammer saw drill spade knife axe",
}
_FRAMES = {
    "food": ("the baker pulled out warm {} from the oven", "we ate sweet {} with butter"),
    "animal": ("a hungry {} ran across the yard", "she fed her old {} every morning"),
    "place": ("they walked beside the quiet {} until dusk", "fog covered that distant {} all winter"),
    "tool": ("he sharpened his rusty {} in the shed", "bring a heavy {} to mend this fence"),
}


def story(sentences=1500, seed=0):
    """Sentences in which the words of a topic are interchangeable."""
    random, lines = np.random.default_rng(seed), []
    for topic in random.choice(list(TOPICS), sentences):
        lines.append(str(random.choice(_FRAMES[topic])).format(random.choice(TOPICS[topic].split())) + ".")
    return "\n".join(lines) + "\n"


def zipf_tokens(length, size, seed=0, topics=12):
    """Words of Zipfian frequency, in runs that keep to one topic."""
    random = np.random.default_rng(seed)
    shares = 1 / np.arange(1, size // topics + 1)
    ranks = random.choice(len(shares), length, p=shares / shares.sum())
    topic = np.repeat(random.integers(topics, size=length // 20 + 1), 20)[:length]
    return [f"w{number}" for number in ranks * topics + topic]


def random_records(seed, size=7, records=3, longest=60):
    random = np.random.default_rng(seed)
    return [
        [f"w{i}" for i in random.integers(size, size=random.integers(2, longest))] for _ in range(records)
    ]


def full(operator):
    return operator @ np.eye(operator.shape[1])


def counted(model, name="drift"):
    return model._record.matrix(name).to_scipy(len(model.words))


def assert_same_counts(first, second, rtol=1e-6):
    assert first.words == second.words
    assert first.counts.tolist() == second.counts.tolist()
    for name in ("drift", "adjacent"):
        ours, theirs = counted(first, name), counted(second, name)
        np.testing.assert_array_equal(ours.indptr, theirs.indptr)
        np.testing.assert_array_equal(ours.indices, theirs.indices)
        np.testing.assert_allclose(ours.data, theirs.data, rtol=rtol)
