"""Run the default method on made-up texts, which calls its kernels with every type that they meet.

`python -m ptcm_scale.cli.rehearsal FOLDER` is a step of setup.py.
"""

import itertools
import sys
from pathlib import Path

import numpy as np

from ptcm_scale import kernels
from ptcm_scale.cli.main import main
from ptcm_scale.counting import census

_ENDINGS = ("", "s", "ed", "ing", "é")
_SIZES = {"small": (60, 2_000), "large": (4_000, 250_000)}  # words and tokens; large panels are packed


def _text(size: int, tokens: int) -> str:
    stems = ("".join(chr(ord("a") + int(digit)) for digit in f"{n:04}") for n in range(size // len(_ENDINGS)))
    words = [stem + ending for stem in stems for ending in _ENDINGS]
    return " ".join(np.random.default_rng(0).choice(words, tokens)) + " 3.14 l'été bro-\nken.\n"


def rehearse(folder: Path) -> int:
    model, statuses = folder / "model", []
    for (name, size), least in itertools.product(_SIZES.items(), (census.COMPACT_FROM, 0)):
        census.COMPACT_FROM = least
        (text := folder / f"{name}.txt").write_text(_text(*size), "utf-8")
        for command in (["train", text, "-o", model, "--force"], ["update", model, folder / "small.txt"]):
            statuses.append(main([*map(str, command), "--quiet", "--threads", "2"]))
    words = np.array([0, 1 << 16], np.int32)  # only a large vocabulary has its ids decoded to be indexed
    kernels.surroundings.file_positions(words, 0, 0, np.zeros(1, np.int64), np.zeros(1, np.uint32))
    return max(statuses)


if __name__ == "__main__":
    sys.exit(rehearse(Path(sys.argv[1])))
