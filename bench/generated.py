"""Made-up texts of any size."""

import sys
from pathlib import Path

import numpy as np

from bench.harness import Bench, timed

_KNEE, _RARE_SHARE, _TAIL = 10_000, 0.1, 1.7  # as in English: Zipf's law, then a steeper one without end
_LETTERS = 12


def write_growing(path: str, tokens: int) -> None:
    """Independent draws, which give more distinct pairs than real text does. New words never stop coming."""
    import numba

    @numba.njit
    def spell(ranks: np.ndarray, out: np.ndarray) -> int:
        end = 0
        for rank in ranks:
            code = np.uint64(rank) * np.uint64(0x9E3779B97F4A7C15)
            for _ in range(min(_LETTERS, 3 + int(np.log(rank)) // 2)):
                out[end], code, end = ord("a") + code % np.uint64(26), code // np.uint64(26), end + 1
            out[end], end = ord(" "), end + 1
        out[end - 1] = ord("\n")
        return end

    random, step = np.random.default_rng(0), 100_000
    text = np.empty(step * (_LETTERS + 1), np.uint8)
    with open(path, "wb") as out:
        for _ in range(tokens // step):
            probabilities = 1 - random.random(step)
            ranks, rare = _KNEE ** ((1 - probabilities) / (1 - _RARE_SHARE)), probabilities < _RARE_SHARE
            ranks[rare] = np.minimum(_KNEE * (probabilities[rare] / _RARE_SHARE) ** (1 / (1 - _TAIL)), 1e18)
            out.write(text[: spell(ranks.astype(np.int64), text)].data)


def write_one_offs(path: str, tokens: int) -> None:
    with open(path, "w") as out:
        for start in range(0, tokens, 10**5):
            out.write("".join(f"x{number} " for number in range(start, start + 10**5)) + "a common phrase\n")


def generated(bench: Bench, kind: str, tokens: int) -> Path:
    """In another process, so that this one stays small."""
    path = bench.work / f"{kind}-{tokens}.txt"
    if not path.exists():
        call = f"generated.write_{kind}({f'{path}.part'!r}, {tokens})"
        timed([sys.executable, "-c", f"from bench import generated; {call}"])
        Path(f"{path}.part").rename(path)
    return path
