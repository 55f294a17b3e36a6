"""The names on the API page document their parameters, and the examples run."""

import doctest
import inspect
import re
from importlib import import_module
from pathlib import Path

import pytest

from casebase import names
from cbr import answer, kinds

ROOT = Path(__file__).parent.parent
PAGE = (ROOT / "docs/api.md").read_text("utf-8")
# Of other classes, the methods are those of a Protocol, or are not shown in the manual.
WITH_METHODS = {"Base", "CaseBasedClassifier", "NearestCases", "ArtNetwork", "SelfOrganisingMap"}


def public():
    yield from (each for each in vars(answer).values() if is_class_of(each, answer.__name__))
    for module, listed in re.findall(r"^\| `([\w.]+)` \| (.*?) \|", PAGE, re.M):
        for name in re.findall(r"\w+", listed):
            thing = getattr(import_module(module), name)
            if name != "Base":  # made by `cbr.open`
                yield thing
            if name in WITH_METHODS:
                yield from methods(thing)


def is_class_of(thing, package):
    return inspect.isclass(thing) and thing.__module__.startswith(package)


def methods(cls):
    for name, method in inspect.getmembers(cls, inspect.isroutine):
        if name[0] != "_" and method.__module__.startswith("cbr.") and name == method.__name__:
            yield method


@pytest.mark.parametrize("thing", dict.fromkeys(public()), ids=lambda thing: thing.__qualname__)
def test_the_docstring_names_every_parameter(thing):
    section = inspect.getdoc(thing).partition("\n----------\n")[2].partition("\n\n")[0]
    documented = re.findall(r"\w+", " ".join(re.findall(r"^\S.*", section, re.M)))
    assert sorted(documented) == sorted(set(inspect.signature(thing).parameters) - {"self"})


@pytest.mark.parametrize(
    "module",
    sorted(
        ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
        for package in ("cbr", "casebase")
        for file in (ROOT / package).rglob("*.py")
        if ">>>" in file.read_text("utf-8")
    ),
)
def test_the_examples_in_docstrings_run(module, tmp_path_factory, monkeypatch):
    examples = [
        each for each in doctest.DocTestFinder().find(import_module(module)) if each.examples
    ]
    assert examples
    for example in examples:
        monkeypatch.chdir(tmp_path_factory.mktemp("example"))
        assert doctest.DocTestRunner().run(example).failed == 0


def test_the_api_page_runs_as_written(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    try:
        for script in re.findall(r"```python\n(.*?)```", PAGE, re.S):
            exec(script, {})
            [printed] = re.findall(r"print\(.*# (.*)", script)
            assert capsys.readouterr().out.strip() == printed
        assert (tmp_path / "methods.png").read_bytes().startswith(b"\x89PNG")
    finally:
        kinds.KINDS.pop("oil_colour", None)
        names.REGISTERED.pop("oil_colour", None)
