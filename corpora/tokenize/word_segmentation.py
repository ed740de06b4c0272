"""Join the characters of scripts that are written without spaces into words."""

from collections.abc import Iterable
from functools import cache

import numpy as np

from ptcm_scale.corpora.tokenize.characters import UNSPACED

SEGMENTING_VERSION = 3  # of the tokenizer

_SPACED, _SIMPLIFIED, _OTHER = range(3)
_MAX_LEAD_BYTE = 0xF0  # of the characters in UNSPACED
_FEW_CHARACTERS = 1000  # are quicker to look up one by one than in a table of all
_MAX_RUN_CHARACTERS = 4096  # characters; a longer one is cut, so that no chunk has to hold it whole


@cache
def _script(point: int) -> int:
    character = chr(point)
    if not UNSPACED.match(character):
        return _SPACED
    return _SIMPLIFIED if character >= "\u4e00" and character.encode("gb2312", "ignore") else _OTHER


def _scripts(text: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """The script of each character at `starts`. These characters take three or four bytes."""
    a, b, c, d = (text.take(starts + i, mode="clip").astype(np.int32) for i in range(4))
    short = (a & 15) << 12 | (b & 63) << 6 | c & 63
    points = np.where(a < _MAX_LEAD_BYTE, short, short << 6 | d & 63)
    if len(points) < _FEW_CHARACTERS:
        return np.array(list(map(_script, points.tolist())))
    table = np.bincount(points)
    present = np.flatnonzero(table)
    table[present] = [_script(point) for point in present.tolist()]
    return table[points]


def _cut_by_jieba(runs: str) -> Iterable[str]:
    import rjieba

    return rjieba.cut(runs)


def _cut_by_icu(runs: str) -> Iterable[str]:
    from icu4py.breakers import WordBreaker

    return WordBreaker(runs, "und")


def _links(text: np.ndarray, edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each i whose tokens i and i + 1 are adjacent unspaced characters, and the pair's script."""
    starts, stops = edges[::2], edges[1::2]
    links = np.flatnonzero(stops[:-1] == starts[1:])
    leads = text[starts[links]], text[starts[links + 1]]
    links = links[(np.minimum(*leads) >= 0xE0) & (np.maximum(*leads) <= _MAX_LEAD_BYTE)]
    if not len(links):
        return links, links
    scripts = np.array([_scripts(text, starts[links + i]) for i in (0, 1)])
    links, scripts = links[scripts.all(0)], scripts[:, scripts.all(0)].max(0)
    firsts = np.maximum.accumulate(np.where(np.diff(links, prepend=-2) > 1, links, 0))
    kept = (links + 1 - firsts) % _MAX_RUN_CHARACTERS > 0
    return links[kept], scripts[kept]


def start_of_run(text: np.ndarray, edges: np.ndarray, token: int) -> int:
    """The byte offset of the run of unspaced characters that contains token number `token`."""
    opening = np.setdiff1d(np.arange(token + 1), _links(text, edges)[0] + 1)
    return int(edges[2 * opening[-1]])


def segment_words(text: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Merge the one-character tokens of unspaced scripts into words, and return the remaining edges.

    A run of simplified Chinese goes to jieba, and any other to ICU. So a run's words never depend on
    the text around it, and languages may be mixed.
    """
    starts, stops, (links, scripts) = edges[::2], edges[1::2], _links(text, edges)
    if not len(links):
        return edges
    opens = np.diff(links, prepend=-2) > 1
    runs = np.cumsum(opens) - 1
    simplified = np.bincount(runs, scripts == _OTHER)[runs] == 0
    kept = np.ones(len(edges), bool)
    for cut, chosen in ((_cut_by_jieba, simplified), (_cut_by_icu, ~simplified)):
        if chosen.any():
            own, first = links[chosen], opens[chosen]
            spans = starts[own[first]], stops[own[np.roll(first, -1)] + 1]
            data = text.tobytes()
            lines = b"\n".join([data[a:b] for a, b in zip(*(part.tolist() for part in spans), strict=True)])
            valid = lines.decode(errors="surrogateescape").encode(errors="replace").decode()  # same length
            marks = np.flatnonzero(np.frombuffer("\0".join(cut(valid)).encode(), np.uint8) == 0)
            is_cut = np.zeros(len(lines) + 1, bool)
            is_cut[marks - np.arange(len(marks))] = True
            shifts = np.cumsum(spans[1] - spans[0] + 1) - 1 - spans[1]  # from the text to `lines`
            inner = own[~is_cut[stops[own] + shifts[np.cumsum(first) - 1]]]
            kept[2 * inner + 1] = kept[2 * inner + 2] = False
    return edges[kept]
