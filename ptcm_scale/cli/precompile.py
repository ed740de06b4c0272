"""Train the default method on synthetic texts, to compile its kernels for every type that they take.

`python -m ptcm_scale.cli.precompile FOLDER` is a step of setup.py.
"""

import sys
from pathlib import Path

import numpy as np

from ptcm_scale.cli.main import main

_ENDINGS = ("", "s", "ed", "ing", "é")
_SIZES = {"small": (60, 2_000), "large": (4_000, 250_000)}  # words and tokens; large panels are packed


def _text(size: int, tokens: int) -> str:
    stems = ("".join(chr(ord("a") + int(digit)) for digit in f"{n:04}") for n in range(size // len(_ENDINGS)))
    words = [stem + ending for stem in stems for ending in _ENDINGS]
    return " ".join(np.random.default_rng(0).choice(words, tokens)) + " 3.14 l'été bro-\nken.\n"


def precompile(folder: Path) -> int:
    model, statuses = folder / "model", []
    for name, size in _SIZES.items():
        (text := folder / f"{name}.txt").write_text(_text(*size), "utf-8")
        (more := folder / "more.txt").write_text("more " + _text(*size), "utf-8")
        for command in (["train", text, "-o", model, "--force"], ["update", model, more]):
            statuses.append(main([*map(str, command), "--quiet", "--threads", "2"]))
    (rows := folder / "rows.csv").write_text("text\n" + _text(*_SIZES["small"]).replace(" ", "\n"), "utf-8")
    return max(*statuses, main(["train", str(rows), "-o", str(model), "--force", "--quiet"]))


if __name__ == "__main__":
    sys.exit(precompile(Path(sys.argv[1])))
