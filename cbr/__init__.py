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
    "to_frame": "cbr.frames",
}
__all__ = ["open", *_HOMES]


def open(path: str | Path, *, create: bool = False, author: str | None = None) -> "Base":
    """Open a case base.

    Parameters
    ----------
    path
        The case base file.
    create
        Make the file if it is not there.
    author
        Whom changes are logged under; by default CBR_AUTHOR, else the login name.

    Examples
    --------
    >>> import cbr
    >>> with cbr.open("plant.db", create=True) as base:
    ...     case = base.add(diagnosis="worn seal", codes="E101", repair="Replace seal")
    ...     base.diagnoses()
    {'worn seal': 1}
    """
    from cbr.engine.base import Base

    return Base.open(path, create=create, author=author)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'cbr' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
