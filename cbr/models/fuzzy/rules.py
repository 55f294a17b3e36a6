"""First-order Takagi–Sugeno rules."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from cbr.models.chances import softmax


@dataclass(frozen=True, eq=False)
class Rules:
    centres: np.ndarray  # rule, input
    widths: np.ndarray  # rule, input
    consequents: np.ndarray  # rule, input and then a constant, class

    def __len__(self) -> int:
        return len(self.centres)

    def take(self, kept: np.ndarray) -> Self:
        return type(self)(self.centres[kept], self.widths[kept], self.consequents[kept])

    def offsets(self, x: np.ndarray) -> np.ndarray:
        """Per row, rule and input: how many widths the input is from the centre."""
        return (x.reshape(-1, 1, x.shape[1]) - self.centres) / self.widths

    def log_memberships(self, x: np.ndarray) -> np.ndarray:
        return -0.5 * np.square(self.offsets(x)).sum(axis=2)

    def firing(self, x: np.ndarray) -> np.ndarray:
        return softmax(self.log_memberships(x))

    def outputs(self, x: np.ndarray) -> np.ndarray:
        return design(self.firing(x), x) @ self.consequents.reshape(-1, self.consequents.shape[2])


def with_constant(x: np.ndarray) -> np.ndarray:
    return np.concatenate([x, 0 * x[:, :1] + 1], axis=1)


def design(firing: np.ndarray, x: np.ndarray) -> np.ndarray:
    """The outputs are linear in the consequents, with these coefficients."""
    rules, terms = firing.shape[1], x.shape[1] + 1
    products = firing.reshape(-1, rules, 1) * with_constant(x).reshape(-1, 1, terms)
    return products.reshape(-1, rules * terms)
