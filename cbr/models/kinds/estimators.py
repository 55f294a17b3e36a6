"""Users' own classifiers, with scikit-learn's `fit` and `predict`."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from cbr.models.runtime import OnnxModel


@dataclass(frozen=True, eq=False)
class Estimator:
    """It is code, not data, so it can be ranked but never saved."""

    fitted: Any
    classes: int

    def probabilities(self, x: np.ndarray) -> np.ndarray:
        if hasattr(self.fitted, "predict_proba"):
            return np.asarray(self.fitted.predict_proba(x))
        return np.eye(self.classes)[self.fitted.predict(x)]


def train_estimator(
    estimator: Any, x: np.ndarray, labels: np.ndarray, seed: int, **options: Any
) -> OnnxModel | Estimator:
    """As ONNX, if skl2onnx can convert it and the result agrees with it."""
    from sklearn.base import clone

    fitted = clone(estimator, safe=False)
    if hasattr(fitted, "set_params"):
        unseeded = [k for k, v in fitted.get_params().items() if "random_state" in k and v is None]
        fitted.set_params(**dict.fromkeys(unseeded, seed) | options)
    fitted.fit(x, labels)
    own, some = Estimator(fitted, int(labels.max()) + 1), x[:: max(1, len(x) // 200)]
    with suppress(ImportError, RuntimeError, TypeError, ValueError, AttributeError):
        from skl2onnx import to_onnx

        from cbr.models.tracing import OPSET

        opsets = {"": OPSET, "ai.onnx.ml": 3}
        converted = OnnxModel.of(
            to_onnx(fitted, x[:1], options={"zipmap": False}, target_opset=opsets)
        )
        if np.allclose(converted.probabilities(some), own.probabilities(some), atol=1e-3):
            return converted
    return own
