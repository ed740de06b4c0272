"""A corpus that needs no download: the docstrings of Python, NumPy, SciPy and NLTK."""

import importlib.util
import re
import sysconfig
from collections.abc import Iterator
from pathlib import Path

_PACKAGES = ("numpy", "scipy", "nltk")
_SKIPPED_FOLDERS = {"site-packages", "dist-packages", "test", "tests", "idle_test"}
# A regex finds docstrings many times faster than a parser would, and a stray string does no harm.
_TRIPLE_QUOTED = re.compile(r'"""(.*?)"""', re.DOTALL)


def installed_docstrings() -> Iterator[str]:
    """Yield the docstrings of each source file as one text."""
    specs = filter(None, map(importlib.util.find_spec, _PACKAGES))
    for root in [Path(sysconfig.get_path("stdlib")), *(Path(spec.origin or "").parent for spec in specs)]:
        yield from _docstrings_in(root)


def _docstrings_in(folder: Path) -> Iterator[str]:
    for path in sorted(folder.iterdir()):
        if path.is_dir() and path.name not in _SKIPPED_FOLDERS:
            yield from _docstrings_in(path)
        elif path.suffix == ".py":
            text = "\n".join(_TRIPLE_QUOTED.findall(path.read_text("utf-8", "replace")))
            yield text.encode("ascii", "replace").decode()
