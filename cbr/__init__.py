"""Case-based diagnosis for machines."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cbr.engine.base import Base

# Loaded on first use, because scikit-learn and numba take seconds to import.
_HOMES = {
    "Answer": "cbr.answer",
    "Base": "cbr.engine.base",
    "CaseBasedClassifier": "cbr.classifier",
    "InputError": "casebase.errors",
    "NearestCases": "cbr.retrieve.search.nearest",
}
__all__ = ["open", *_HOMES]


def open(path: str | Path, *, create: bool = False, author: str | None = None) -> "Base":
    """Open a case base. Changes are logged under `author`, by default the login name."""
    from cbr.engine.base import Base

    return Base.open(path, create=create, author=author)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'cbr' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
