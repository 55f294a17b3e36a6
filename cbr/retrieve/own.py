"""A user's own method or similarity, by `module:name` or by its entry point.

Loading one runs its code. So only the command line comes here, with what its user typed: names in
a base or in a request go to `registry.method_named`, which knows the built-in methods alone.
"""

import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np

from casebase.errors import InputError
from casebase.features import Learned
from cbr.features.extract import Query
from cbr.library import Library
from cbr.retrieve.method import Method, Retriever
from cbr.retrieve.pipeline import as_method
from cbr.retrieve.registry import NAMES
from cbr.reuse.vote import Retrieval

GROUP = "cbr.methods"


@dataclass(frozen=True)
class OwnMethod:
    """Goes by the name that was typed. What it learns is not kept, since its code may change."""

    name: str
    method: Method

    def learn(self, library: Library) -> Learned:
        with _blaming(self.name):
            return self.method.learn(library)

    def bind(self, learned: Learned, library: Library) -> Retriever:
        with _blaming(self.name):
            return _OwnRetriever(self.name, self.method.bind(learned, library))


@dataclass(frozen=True)
class _OwnRetriever:
    name: str
    retriever: Retriever

    def retrieve(
        self, query: Query, allowed: np.ndarray, k: int | None = None, explain: bool = True
    ) -> Retrieval:
        with _blaming(self.name):
            return self.retriever.retrieve(query, allowed, k, explain)


def method_typed(name: str) -> str | Method:
    """The user's own method of this name. Any other name is passed on as it is."""
    if name in NAMES:
        return name
    from importlib.metadata import entry_points

    installed = entry_points(group=GROUP)
    if name not in installed.names and ":" not in name:
        return name
    load = installed[name].load if name in installed.names else partial(_imported, name)
    with _blaming(name):
        found = load()
        if callable(found) and (isinstance(found, type) or not hasattr(found, "learn")):
            found = found()
    return OwnMethod(name, as_method(found, name))


def _imported(name: str) -> Any:
    """The working folder is searched last, so that no file there stands in for a library."""
    module, _, attribute = name.rpartition(":")
    file = Path(module) if module.endswith(".py") else None
    folder = str((file.parent if file else Path()).resolve())
    before = list(sys.path)
    sys.path.append(folder)
    try:
        return resolve_name(f"{file.stem if file else module}:{attribute}")
    finally:
        sys.path[:] = before


@contextmanager
def _blaming(name: str) -> Iterator[None]:
    """An error in the user's code as one message, with the last line of theirs that ran."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        libraries = (str(Path(__file__).parents[1]), sys.prefix, sys.base_prefix, "<")
        steps = traceback.extract_tb(error.__traceback__)
        own = [step for step in steps if not step.filename.startswith(libraries)]
        where = f" in {own[-1].filename}, line {own[-1].lineno}" if own else ""
        raise InputError(f"{name} failed{where}. {type(error).__name__}: {error}") from error
