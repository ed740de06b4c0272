"""Score parses and classes against a treebank."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

import numpy as np

from ptcm_scale.corpora import conllu, read_lines
from ptcm_scale.errors import PtcmError
from ptcm_scale.runtime import PathLike

Links = set[tuple[int, int]]
_FUNCTIONS = ("case", "mark", "aux", "cop")
_SUBJECTS = ("nsubj", "csubj", "expl")


class GoldSentence(NamedTuple):
    tokens: list[str]
    tags: list[str]
    heads: list[int]  # from 1, with 0 for the root
    relations: list[str]

    @classmethod
    def of(cls, sentence: conllu.Sentence, name: object) -> Self:
        words = sentence.words
        heads = [int(row[conllu.HEAD]) if row[conllu.HEAD].isdecimal() else -1 for row in words]
        if not all(0 <= head <= len(words) for head in heads):
            raise PtcmError(f"{name}, line {sentence.line}: this sentence has a missing or impossible HEAD")
        relations = [row[conllu.DEPREL].partition(":")[0] for row in words]
        return cls(sentence.tokens, [row[conllu.UPOS].upper() for row in words], heads, relations)

    @property
    def words(self) -> list[int]:
        """The numbers, from 1, of the tokens that are not punctuation."""
        return [number for number, tag in enumerate(self.tags, 1) if tag != "PUNCT"]

    def links(self, heads: Sequence[int]) -> Links:
        words = set(self.words)
        return {(min(w, heads[w - 1]), max(w, heads[w - 1])) for w in words if heads[w - 1] in words}

    @property
    def chain(self) -> Links:
        return set(zip(self.words, self.words[1:], strict=False))

    @property
    def function_heads(self) -> list[int]:
        """The tree with prepositions, subordinators, auxiliaries and copulas as heads.

        A word's function words form a chain above it, the farthest on top. The first verb takes the subject.
        """
        heads, numbers = list(self.heads), range(1, len(self.heads) + 1)
        for word in numbers:
            children = [child for child in numbers if self.heads[child - 1] == word]
            functions = [child for child in children if self.relations[child - 1] in _FUNCTIONS]
            functions.sort(key=lambda child: -abs(child - word))  # noqa: B023
            for below, above in zip([*functions, word], [heads[word - 1], *functions], strict=True):
                heads[below - 1] = above
            verbs = [child for child in functions if self.relations[child - 1] in ("aux", "cop")]
            for child in children:
                if verbs and self.relations[child - 1] in _SUBJECTS:
                    heads[child - 1] = verbs[0]
        return heads


def read_treebank(path: PathLike) -> list[GoldSentence]:
    sentences = [GoldSentence.of(s, path) for s in conllu.read_sentences(read_lines(path), str(path))]
    if not any(sentence.words for sentence in sentences):
        raise PtcmError(f"{path}: holds no CoNLL-U sentence with words in it")
    return sentences


def links_found(found: Iterable[Links], gold: Iterable[Links]) -> float | None:
    counts = [(len(ours & theirs), len(theirs)) for ours, theirs in zip(found, gold, strict=True)]
    total = sum(wanted for _, wanted in counts)
    return sum(hits for hits, _ in counts) / total if total else None


def link_scores(treebank: Sequence[GoldSentence], found: Sequence[Links]) -> dict[str, float | None]:
    """The share of gold links found, unlabelled and undirected, against UD and function-head trees."""
    return {
        "ud": links_found(found, (gold.links(gold.heads) for gold in treebank)),
        "function_head": links_found(found, (gold.links(gold.function_heads) for gold in treebank)),
    }


def _entropy(counts: np.ndarray) -> float:
    shares = counts[counts > 0] / counts.sum()
    return float(-shares @ np.log(shares))


def class_scores(classes: Sequence[int], tags: Sequence[str]) -> dict[str, float]:
    rows, columns = (np.unique(np.array(labels), return_inverse=True)[1] for labels in (classes, tags))
    table = np.zeros((rows.max() + 1, columns.max() + 1))
    np.add.at(table, (rows, columns), 1)
    apart = _entropy(table.sum(0)) + _entropy(table.sum(1))
    return {
        "many_to_one": float(table.max(1).sum() / table.sum()),
        "v_measure": 2 * (apart - _entropy(table.ravel())) / apart if apart else 1.0,
    }
