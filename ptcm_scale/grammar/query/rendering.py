"""A parse, and how it is shown: as a diagram, or as CoNLL-U."""

import unicodedata
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

from ptcm_scale.corpora import conllu
from ptcm_scale.errors import printable
from ptcm_scale.grammar.vocabulary import is_punctuation


def _width(text: str) -> int:
    """The number of terminal columns that the text takes."""
    printed = (c for c in text if unicodedata.category(c) not in ("Mn", "Me", "Cf"))
    return sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in printed)


class Parse(NamedTuple):
    """One sentence. The lists have an entry for each token."""

    tokens: list[str]
    heads: list[int]  # numbered from 1, with 0 for the root
    classes: list[int]
    senses: list[str]  # a letter, or "" for a word with one sense
    disjunct_mi: float | None = None  # the sum of section 4.8, where parses were ranked by it

    @property
    def links(self) -> list[tuple[int, int]]:
        """The (left, right) places, from 0, of linked words. Punctuation has no links.

        Examples
        --------
        >>> Parse(["Dogs", "bark", "."], [2, 0, 2], [1, 2, 0], [""] * 3).links
        [(0, 1)]
        """
        linked = [(min(at, head - 1), max(at, head - 1)) for at, head in enumerate(self.heads) if head]
        return sorted(link for link in linked if not any(is_punctuation(self.tokens[at]) for at in link))

    def diagram(self) -> str:
        """The links above the words, and each word's class and sense below it.

        Examples
        --------
        >>> print(Parse(["Dogs", "bark"], [2, 0], [1, 2], ["", "a"]).diagram())
         +----+
        Dogs bark
        1    2a
        """
        tags = [f"{number}{sense}" for number, sense in zip(self.classes, self.senses, strict=True)]
        words, labels, middles, width = "", "", [], 0
        for token, tag in zip(map(printable, self.tokens), tags, strict=True):
            room = max(_width(token), len(tag)) + 1
            middles.append(width + max(0, _width(token) - 1) // 2)
            words, labels = words + token + " " * (room - _width(token)), labels + tag.ljust(room)
            width += room
        rows: list[list[str]] = []
        heights = [0] * len(self.tokens)  # how many links pass over the gap after each word
        for left, right in sorted(self.links, key=lambda link: link[1] - link[0]):
            level, start, stop = max(heights[left:right]), middles[left], middles[right]
            heights[left:right] = [level + 1] * (right - left)
            rows += [[" "] * width] * (level == len(rows))
            rows[level][start : stop + 1] = "+" + "-" * (stop - start - 1) + "+"
            for row in rows[:level]:
                for end in (start, stop):
                    row[end] = "+" if row[end] == "+" else "|"
        return "\n".join(line.rstrip() for line in (*map("".join, reversed(rows)), words, labels))

    def conllu(self) -> str:
        """One block of CoNLL-U, with its closing blank line.

        Examples
        --------
        >>> Parse(["Hello"], [0], [1], [""]).conllu().splitlines()[1].split()[6:]
        ['0', 'root', '_', 'Class=1']
        """
        return as_conllu(self, None)


class Graph(Parse):
    """A parse with cycles. `heads` is still its tree, and `links` has the `extra_links` too."""

    extra_links: Sequence[tuple[int, int]] = ()

    @classmethod
    def of(cls, tree: Parse, extra_links: list[tuple[int, int]]) -> Self:
        graph = cls(*tree)
        graph.extra_links = extra_links
        return graph

    @property
    def links(self) -> list[tuple[int, int]]:
        return sorted([*super().links, *self.extra_links])

    def _replace(self, **changes: Any) -> Self:  # type: ignore[override]
        return self.of(Parse(*self)._replace(**changes), list(self.extra_links))

    def __repr__(self) -> str:
        return f"{super().__repr__()[:-1]}, extra_links={self.extra_links})"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, tuple):
            return False
        return tuple(self) == tuple(other) and [*self.extra_links] == [*getattr(other, "extra_links", ())]

    def __ne__(self, other: object) -> bool:
        return not self == other


def _all_heads(graph: Graph) -> list[list[int]]:
    """Each token's heads for the DEPS column. The earlier word of an extra link is its head."""
    heads = [[head] for head in graph.heads]
    for left, right in graph.extra_links:
        heads[right].append(left + 1)
    return list(map(sorted, heads))


def as_conllu(parse: Parse, given: conllu.Sentence | None) -> str:
    """The parse as CoNLL-U. If it came from a `given` sentence, all but that one's links are kept."""
    if given is None:
        tokens = list(map(printable, parse.tokens))
        rows = [[str(number), token, *"_" * 8] for number, token in enumerate(tokens, 1)]
        given = conllu.Sentence(0, ["# text = " + " ".join(tokens)], rows)
    lines, graph = list(given.comments), _all_heads(parse) if isinstance(parse, Graph) else None
    for row in map(list, given.rows):
        if row[conllu.ID].isdigit():
            token, head, number, sense = (column[int(row[conllu.ID]) - 1] for column in parse[:4])
            notes = [n for n in row[conllu.MISC].split("|") if n.split("=")[0] not in ("_", "Class", "Sense")]
            notes += [f"Class={number}", f"Sense={sense}"] if sense else [f"Class={number}"]
            relation = "punct" if is_punctuation(str(token)) else "dep"
            heads = graph[int(row[conllu.ID]) - 1] if graph else []
            links = "|".join(f"{other}:{relation if other else 'root'}" for other in heads) or "_"
            row[conllu.HEAD :] = [str(head), relation if head else "root", links, "|".join(notes)]
        lines.append("\t".join(row))
    return "\n".join(lines) + "\n\n"
