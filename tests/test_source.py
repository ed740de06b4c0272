"""What the source promises its readers."""

import ast
import doctest
import inspect
import re
import tomllib
from functools import cached_property

import pytest

from ptcm_scale.grammar.query.rendering import Parse
from tests.samples import ROOT
from tests.surface import public_objects

SOURCES = [path for top in ("ptcm_scale", "corpora", "kernels") for path in (ROOT / top).rglob("*.py")]
PUBLIC = {name: value for name, value in public_objects().items() if not inspect.isclass(value)}
PUBLIC |= {f"Parse.{name}": getattr(Parse, name) for name in ("links", "diagram", "conllu")}


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_function_documents_each_parameter_and_its_example_runs(name):
    value = PUBLIC[name]
    function = value.func if isinstance(value, cached_property) else getattr(value, "fget", value)
    text = inspect.getdoc(function)
    section = re.split(r"\n\w+\n-+\n", text.partition("Parameters\n----------\n")[2])[0]
    documented = [name for line in re.findall(r"^(\w[\w, ]*)", section, re.M) for name in line.split(",")]
    assert sorted(map(str.strip, documented)) == sorted(
        inspect.signature(function).parameters.keys() - {"self"}
    )
    example = doctest.DocTestParser().get_doctest(
        text, dict(inspect.unwrap(function).__globals__), name, None, 0
    )
    result = doctest.DocTestRunner(verbose=False).run(example)
    assert result.attempted and not result.failed


def test_every_module_says_what_it_is_for_and_hides_no_arguments():
    for path in SOURCES:
        text = path.read_text("utf-8")
        assert ast.get_docstring(ast.parse(text)), path
        assert "locals()" not in text, path


def test_every_folder_is_installed():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    folders = {".".join(path.parent.relative_to(ROOT).parts) for path in SOURCES}
    assert set(listed) == {"ptcm_scale." * (not name.startswith("ptcm_scale")) + name for name in folders}


def test_few_modules_lie_outside_the_folders():
    assert len(list((ROOT / "ptcm_scale").glob("*.py"))) <= 6
