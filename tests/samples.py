"""Seeded texts, and ways to look inside a model."""

from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parent.parent
STORED = ROOT / "tests" / "stored"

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


def speeches(seed=0):
    """Three decades. In the last, "mouse" is a tool and "floob" is new."""
    rows = [{"year": 1970 + i // 3, "country": "AB"[i % 2], "text": story(40, [seed, i])} for i in range(90)]
    for row in rows[60:]:
        row["text"] = row["text"].replace("mouse", "floob").replace("knife", "mouse")
    return rows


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
    return model._cooccurrences.matrix(name).to_scipy(len(model.words))


def assert_same_counts(first, second, rtol=1e-6):
    assert first.words == second.words
    assert first.counts.tolist() == second.counts.tolist()
    for name in ("drift", "adjacent"):
        ours, theirs = counted(first, name), counted(second, name)
        np.testing.assert_array_equal(ours.indptr, theirs.indptr)
        np.testing.assert_array_equal(ours.indices, theirs.indices)
        np.testing.assert_allclose(ours.data, theirs.data, rtol=rtol)


PARTS_OF_SPEECH = {
    "determiner": "the a this every",
    "adjective": "red old small happy brave",
    "noun": "dog cat bird farmer child horse teacher king",
    "name": "anna bob carl dora",
    "transitive": "sees likes chases finds helps",
    "intransitive": "sleeps runs sings waits",
    "preposition": "near with behind",
    "adverb": "quickly today again",
}


def known_language(sentences, seed=0):
    """Token lists from a small phrase-structure grammar. Within a part of speech, frequencies are Zipfian."""
    random = np.random.default_rng(seed)

    def word(part):
        words = PARTS_OF_SPEECH[part].split()
        shares = np.cumsum(1 / np.arange(1, len(words) + 1))
        return [words[np.searchsorted(shares, random.random() * shares[-1])]]

    def maybe(chance, make):
        return make() if random.random() < chance else []

    def noun_phrase():
        if random.random() < 0.25:
            return word("name")
        return word("determiner") + maybe(0.4, lambda: word("adjective")) + word("noun")

    def sentence():
        verb = maybe(0.6, lambda: word("transitive") + noun_phrase()) or word("intransitive")
        place = maybe(0.3, lambda: word("preposition") + noun_phrase())
        return noun_phrase() + verb + place + maybe(0.3, lambda: word("adverb"))

    return [sentence() for _ in range(sentences)]


def ambiguous_language(sentences, seed=0):
    """The known language with one word, fish, for both cat and likes; and the original of each fish."""
    originals = known_language(sentences, seed)
    merged = [["fish" if word in ("cat", "likes") else word for word in tokens] for tokens in originals]
    return merged, [word for tokens in originals for word in tokens if word in ("cat", "likes")]


def gensim_models():
    """Skips the test where gensim is missing: it can't be installed on Python 3.14."""
    return pytest.importorskip("gensim.models")
