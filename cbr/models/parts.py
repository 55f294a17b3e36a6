"""What a contest is made of. A plug-in lists its own of these in `ADD`."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from importlib.util import find_spec
from typing import Any, Literal, Protocol, Self

import numpy as np

from cbr.models.kinds.estimators import train_estimator

Space = Callable[[Any], dict[str, Any]]  # from an Optuna trial to a model's options


class Predictor(Protocol):
    def probabilities(self, x: np.ndarray) -> np.ndarray:
        """A row for each row of `x`, and a column for each class."""


@dataclass(frozen=True)
class Preprocessing:
    """A way to turn cases into a model's inputs.

    Parameters
    ----------
    name
        As `--preprocessing` takes it.
    transform
        Must treat each row alone. What learns from cases belongs in the model.
    reads
        "signals" come as row, channel, sample; the engine's "features" as row, feature.
    keeps_time
        Whether the result is still row, channel, sample.
    """

    name: str
    transform: Callable[[np.ndarray], np.ndarray]
    reads: Literal["signals", "features"] = "signals"
    keeps_time: bool = False


@dataclass(frozen=True)
class Model:
    """A kind of model that can compete.

    Parameters
    ----------
    name
        As `--model` takes it.
    train
        `train(x, labels, seed, **options)` gets scaled rows, and classes numbered from 0.
    space
        From an Optuna trial to options, as plain JSON values. Without it, nothing is tuned.
    sequences
        Whether it takes row, channel, sample, not flat rows.
    imports
        Modules to load before its clock starts.
    """

    name: str
    train: Callable[..., Predictor]
    space: Space | None = None
    sequences: bool = False
    imports: tuple[str, ...] = ()

    @classmethod
    def of(cls, name: str, estimator: Any, space: Space | None = None) -> Self:
        """From a classifier in scikit-learn's style.

        Parameters
        ----------
        name
            As `--model` takes it.
        estimator
            Has `fit`, and `predict_proba` or `predict`.
        space
            From an Optuna trial to options, as plain JSON values. Without it, nothing is tuned.
        """
        imports = tuple(filter(find_spec, ("sklearn", "skl2onnx", "onnxruntime")))
        return cls(name, partial(train_estimator, estimator), space, imports=imports)


@dataclass(frozen=True)
class Candidate:
    preprocessing: str
    model: str
    options: dict[str, Any] = field(default_factory=dict)  # from tuning

    @property
    def name(self) -> str:
        return f"{self.preprocessing}/{self.model}{'-tuned' if self.options else ''}"


@dataclass(frozen=True, eq=False)
class Outcome:
    """How a candidate did on held-out cases. Diagnoses are text; no answer is None."""

    candidate: Candidate
    truth: np.ndarray
    predicted: np.ndarray
    train_time: float
    predict_time: float
    size: int


@dataclass(frozen=True)
class Criterion:
    """Something by which candidates are ranked.

    Parameters
    ----------
    name
        As `--weight`, `--max` and `--min` take it.
    measure
        From a candidate's `Outcome` to a number.
    cost
        Whether less is better.
    weight
        Its weight, unless the user gives another.
    """

    name: str
    measure: Callable[[Outcome], float]
    cost: bool = False
    weight: float = 1.0
