"""The examples in the docstrings run, and the wheel has every folder."""

import doctest
import inspect
import tomllib
from functools import cached_property

import pytest

from ptcm_scale.grammar.query.rendering import Parse
from tests.samples import ROOT, gensim_models
from tests.surface import public_objects

SOURCES = [path for top in ("ptcm_scale", "corpora", "kernels") for path in (ROOT / top).rglob("*.py")]
PUBLIC = {name: value for name, value in public_objects().items() if not inspect.isclass(value)}
PUBLIC |= {f"Parse.{name}": getattr(Parse, name) for name in ("links", "diagram", "conllu")}


@pytest.mark.parametrize("name", PUBLIC)
def test_the_example_of_a_public_function_runs(name):
    value = PUBLIC[name]
    if "gensim" in name:
        gensim_models()
    function = value.func if isinstance(value, cached_property) else getattr(value, "fget", value)
    text = inspect.getdoc(function)
    example = doctest.DocTestParser().get_doctest(
        text, dict(inspect.unwrap(function).__globals__), name, None, 0
    )
    result = doctest.DocTestRunner(verbose=False).run(example)
    assert result.attempted and not result.failed


def test_every_folder_is_installed():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    folders = {".".join(path.parent.relative_to(ROOT).parts) for path in SOURCES}
    assert set(listed) == {"ptcm_scale." * (not name.startswith("ptcm_scale")) + name for name in folders}
