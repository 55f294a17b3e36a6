"""A quick look at whether a row lies among known faults, which spares asking the engine."""

import numpy as np

from cbr.monitor.detect.departure import nearest

MOST_ROWS = 2000  # of each side
NEARLY = 1.1  # times as far from a fault as from a healthy row


class FaultScreen:
    """Sensors count by how well they tell the faults from health, as they do for the engine."""

    def __init__(self, healthy: np.ndarray, faults: np.ndarray) -> None:
        known = np.maximum(np.isfinite(healthy).sum(axis=0), 1)
        self._mean = np.nansum(healthy, axis=0) / known
        sides = [np.nan_to_num(_spread(each) - self._mean) for each in (healthy, faults)]
        usual, faulty = ((each**2).sum(axis=0) / max(len(each), 1) + 1e-12 for each in sides)
        self._weights = np.sqrt(np.abs(np.log(faulty / usual)) / np.maximum(usual, faulty))
        self._healthy, self._faults = (each * self._weights for each in sides)

    def suspects(self, rows: np.ndarray) -> bool:
        if not len(self._faults):
            return False
        points = np.nan_to_num(rows - self._mean) * self._weights
        return bool(
            (nearest(points, self._faults) <= NEARLY * nearest(points, self._healthy)).any()
        )


def _spread(rows: np.ndarray) -> np.ndarray:
    return rows[:: len(rows) // MOST_ROWS + 1]
