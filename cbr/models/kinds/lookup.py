"""Indexing that exports to ONNX."""

import numpy as np


def looked_up(table: np.ndarray, at: np.ndarray) -> np.ndarray:
    """`table[at]`. Through `like`, numpy hands the work to `at` when that is being traced."""
    return np.take(np.asarray(table, like=at), at, axis=0)
