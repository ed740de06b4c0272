"""Results as text or as JSON."""

import json
import sys
from collections.abc import Mapping, Sequence

from ptcm_scale.errors import printable
from ptcm_scale.model import Ranking


def print_json(value: object) -> None:
    unicode = (getattr(sys.stdout, "encoding", None) or "").lower() == "utf-8"
    print(json.dumps(value, ensure_ascii=not unicode, indent=1, allow_nan=False))


def print_table(rows: Sequence[Sequence[object]], indent: str = "") -> None:
    cells = [[printable(str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print(indent + "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def as_objects(ranking: Ranking, key: str = "score") -> list[dict[str, object]]:
    return [{"word": word, key: score} for word, score in ranking]


def print_ranking(ranking: Ranking, as_json: bool = False, key: str = "score", indent: str = "") -> None:
    if as_json:
        print_json(as_objects(ranking, key))
    else:
        print_table([(word, f"{s:.3f}" if abs(s) >= 0.01 else f"{s:.3g}") for word, s in ranking], indent)


def print_rankings(rankings: Mapping[str, Ranking], as_json: bool = False) -> None:
    if as_json:
        print_json({word: as_objects(ranking) for word, ranking in rankings.items()})
        return
    for word, ranking in rankings.items():
        print(printable(word))
        print_ranking(ranking, indent="  ")
