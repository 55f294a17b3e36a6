"""Cross-validation of retrieval methods and baselines."""

from typing import Any

__all__ = ["evaluate"]


def __getattr__(name: str) -> Any:
    # On first use, so that answering a query can use this package's matrix and still start fast.
    if name != "evaluate":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from cbr.evaluate.of_base import evaluate

    return evaluate
