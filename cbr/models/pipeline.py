"""Preprocessing, robust scaling and a model, fitted together."""

import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from cbr.models.chances import FLOOR, softmax
from cbr.models.kinds.dense import DenseNetwork
from cbr.models.parts import Model, Predictor, Preprocessing
from cbr.models.sampling import undersampled

HUGE, FARTHEST = 1e30, 1e6  # before and after scaling; both keep 32-bit arithmetic finite


@dataclass(frozen=True, eq=False)
class Scaler:
    """By median and interquartile range. What is missing or infinite becomes the median."""

    medians: np.ndarray
    ranges: np.ndarray
    sequences: bool  # then there is one scale per channel, and rows keep their shape

    @classmethod
    def fit(cls, x: np.ndarray, sequences: bool) -> Self:
        x = np.where(np.abs(x) < HUGE, x, np.nan)
        quantile = np.nanquantile if np.isnan(x).any() else np.quantile
        with warnings.catch_warnings(action="ignore"):  # a column may be missing throughout
            quartiles = quantile(x, [0.25, 0.5, 0.75], axis=(0, 2) if sequences else 0)
        low, medians, high = np.nan_to_num(quartiles[..., None] if sequences else quartiles)
        return cls(
            medians, np.where(high - low > 1e-12 * np.abs(medians), high - low, 1), sequences
        )

    def scaled(self, x: np.ndarray) -> np.ndarray:
        x = np.where(np.abs(x) < HUGE, (x - self.medians) / self.ranges, 0)
        x = np.minimum(np.maximum(x, -FARTHEST), FARTHEST).astype(np.float32)
        return x if self.sequences else x.reshape(-1, self.medians.size)


@dataclass(frozen=True, eq=False)
class ModelChain:
    preprocessing: Preprocessing
    scaler: Scaler
    predictor: Predictor
    classes: np.ndarray  # one-hot: from the classes that were trained on to all the diagnoses
    temperature: float = 1.0

    @classmethod
    def fit(
        cls,
        preprocessing: Preprocessing,
        model: Model,
        inputs: np.ndarray,
        labels: np.ndarray,
        diagnoses: int,
        seed: int = 0,
        undersample: bool = False,
        options: dict[str, Any] | None = None,
    ) -> Self:
        if undersample:
            kept = undersampled(labels, seed)
            inputs, labels = inputs[kept], labels[kept]
        x = preprocessed(preprocessing, inputs)
        present, labels = np.unique(labels, return_inverse=True)
        scaler = Scaler.fit(x, model.sequences and len(present) > 1)
        x = scaler.scaled(x)
        if len(present) > 1:
            predictor = model.train(x, labels, seed, **options or {})
        else:
            predictor = DenseNetwork([np.zeros((x.shape[1], 1))], [np.zeros(1)])
        return cls(preprocessing, scaler, predictor, np.eye(diagnoses)[present])

    def probabilities(self, inputs: np.ndarray) -> np.ndarray:
        return self.classified(preprocessed(self.preprocessing, inputs))

    def classified(self, x: np.ndarray) -> np.ndarray:
        """The probabilities of rows that are already preprocessed."""
        raw = self.predictor.probabilities(self.scaler.scaled(x)).astype(float)
        return softmax(np.log(raw + FLOOR) / self.temperature) @ self.classes


@np.errstate(all="ignore")
def preprocessed(preprocessing: Preprocessing, inputs: np.ndarray) -> np.ndarray:
    """Inputs are rounded to 32 bits first, as an exported model receives them."""
    return preprocessing.transform(inputs.astype(np.float32).astype(float))
