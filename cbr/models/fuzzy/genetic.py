"""A genetic search for the best subset."""

from collections.abc import Callable
from functools import cache

import numpy as np

POPULATION = GENERATIONS = 30
TOURNAMENT, ELITES = 3, 2


def best_subset(cost: Callable[[np.ndarray], float], size: int, seed: int) -> np.ndarray:
    """The non-empty mask of least cost that was found. The full one always takes part."""
    generator = np.random.default_rng(seed)
    remembered = cache(lambda bits: cost(np.frombuffer(bits, bool)))

    def best_first(masks: np.ndarray) -> np.ndarray:
        empty = np.flatnonzero(~masks.any(axis=1))
        masks[empty, generator.integers(size, size=len(empty))] = True
        return masks[np.argsort([remembered(mask.tobytes()) for mask in masks], kind="stable")]

    masks = generator.random((POPULATION, size)) < 0.5
    masks[0] = True
    masks = best_first(masks)
    shape = POPULATION - ELITES, size
    for _ in range(GENERATIONS):
        # The masks are sorted, so the lowest position wins a tournament.
        mothers, fathers = masks[
            generator.integers(POPULATION, size=(2, shape[0], TOURNAMENT)).min(axis=2)
        ]
        children = np.where(generator.random(shape) < 0.5, mothers, fathers)
        children ^= generator.random(shape) < 1 / size
        masks = best_first(np.vstack([masks[:ELITES], children]))
    return masks[0]
