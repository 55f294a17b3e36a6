"""Operating conditions, found from the readings, and each value against the usual there.

A condition is a column that does not drift through a life, and whose jumps from one reading to
the next explain those of the others.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

MOST_CONDITIONS, MOST_REGIMES, MOST_TRIED = 3, 12, 40
READINGS_PER_REGIME = 25
EXPLAINED = 0.5  # of the jumps of another column, for it to count as driven
DRIFT = 0.1  # a condition's correlation with age, beyond chance
YOUNG = 0.3  # the part of a life whose readings say what is usual


@dataclass(frozen=True, eq=False)
class Conditions:
    """In each regime, what is usual is linear in the conditions."""

    columns: np.ndarray
    usual: np.ndarray  # of each column, for a condition that was not read
    centres: np.ndarray  # regimes by conditions, in units of `widths`
    widths: np.ndarray
    fits: np.ndarray  # regimes by (1 + conditions) by columns
    scatter: np.ndarray  # regimes by columns

    @classmethod
    def find(cls, values: np.ndarray, progress: np.ndarray, follows: np.ndarray) -> Self:
        """`progress` runs from 0 to 1 in each life, and `follows` is False where one begins."""
        found = cls.fitted(values, progress, [])
        for _ in range(MOST_CONDITIONS):
            left, chosen = np.nan_to_num(found.residuals(values)), found.columns.tolist()
            before, gains = _jumps(left, follows), {}
            jumpy = before > 1e-12 * np.nansum(values**2, axis=0)
            for column in _steady(values, left, progress, jumpy):
                trial = cls.fitted(values, progress, [*chosen, column])
                after = _jumps(np.nan_to_num(trial.residuals(values)), follows)
                kept = np.where(jumpy, after / np.maximum(before, 1e-300), 1)
                kept = np.delete(kept, [*chosen, column])
                if (kept < 1 - EXPLAINED).any():
                    gains[column] = -np.log(np.clip(kept, 1e-6, 1)).sum(), trial
            if not gains:
                break
            # A sensor that follows the condition explains as much, but would take its wear along.
            best = max(gain for gain, _ in gains.values())
            rivals = [column for column, (gain, _) in gains.items() if gain >= 0.7 * best]
            found = gains[min(rivals, key=lambda at: _shift(values[:, at], progress))][1]
        return found

    @classmethod
    def fitted(cls, values: np.ndarray, progress: np.ndarray, columns: list[int]) -> Self:
        usual = np.nan_to_num(np.ma.median(np.ma.masked_invalid(values), axis=0).filled(0))
        at = np.where(np.isnan(values[:, columns]), usual[columns], values[:, columns])
        widths = at.std(axis=0) + 1e-12
        centres = _regimes(at / widths, int((progress <= YOUNG).sum()))
        regime = _nearest(at / widths, centres)
        fits = np.zeros((len(centres), 1 + len(columns), values.shape[1]))
        scatter = np.ones((len(centres), values.shape[1]))
        for number, centre in enumerate(centres):
            rows = regime == number
            if (young := rows & (progress <= YOUNG)).sum() >= READINGS_PER_REGIME / 5:
                rows = young
            design = np.column_stack([np.ones(rows.sum()), at[rows] / widths - centre])
            ridge = np.diag([1e-9, *[1e-2] * len(columns)])
            known = ~np.isnan(values[rows])
            own = np.nan_to_num(values[rows])
            mean = np.where(known.any(0), own.sum(0) / np.maximum(known.sum(0), 1), usual)
            own = np.where(known, own - mean, 0)
            fits[number] = np.linalg.solve(design.T @ design + ridge, design.T @ own)
            misfit = np.where(known, own - design @ fits[number], 0)
            scatter[number] = np.sqrt((misfit**2).sum(0) / np.maximum(known.sum(0) - 1, 1))
            fits[number, 0] += mean
        found = cls(np.array(columns, int), usual, centres, widths, fits, scatter)
        # A value that never moves when young must still have a scale, for when it does.
        least = 0.05 * np.nan_to_num(found.residuals(values)).std(axis=0) + 1e-9 * (abs(usual) + 1)
        return cls(found.columns, usual, centres, widths, fits, np.maximum(scatter, least))

    def residuals(self, values: np.ndarray) -> np.ndarray:
        return self._against_usual(values)[0]

    def departures(self, values: np.ndarray) -> np.ndarray:
        """In units of the usual scatter. The conditions themselves are 0."""
        residuals, regime = self._against_usual(values)
        residuals[:, self.columns] = 0
        return residuals / self.scatter[regime]

    def _against_usual(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        at = values[:, self.columns]
        at = np.where(np.isnan(at), self.usual[self.columns], at) / self.widths
        regime = _nearest(at, self.centres)
        design = np.column_stack([np.ones(len(at)), at - self.centres[regime]])
        return values - np.einsum("rk,rkc->rc", design, self.fits[regime]), regime


def _steady(
    values: np.ndarray, left: np.ndarray, progress: np.ndarray, varies: np.ndarray
) -> list[int]:
    """The columns that still vary, and not with age."""
    centred = progress - progress.mean()
    drift = abs(centred @ (left - left.mean(0))) / (
        np.linalg.norm(centred) * np.linalg.norm(left - left.mean(0), axis=0) + 1e-12
    )
    is_read = np.isnan(values).mean(axis=0) < 0.2
    steady = np.flatnonzero(varies & is_read & (drift < DRIFT + 1 / np.sqrt(len(left))))
    return steady[np.argsort(drift[steady], kind="stable")][:MOST_TRIED].tolist()


def _shift(values: np.ndarray, progress: np.ndarray) -> float:
    """The largest gap between the distributions of young and of old readings."""
    young, old = (np.sort(values[its]) for its in (progress <= YOUNG, progress >= 1 - YOUNG))
    below = (np.searchsorted(each, values, "right") / max(len(each), 1) for each in (young, old))
    return float(abs(np.subtract(*below)).max())


def _jumps(values: np.ndarray, follows: np.ndarray) -> np.ndarray:
    jumps: np.ndarray = (np.diff(values, axis=0)[follows[1:]] ** 2).sum(axis=0)
    return jumps


def _regimes(points: np.ndarray, young: int) -> np.ndarray:
    """Centres, each new one where readings lie farthest from the rest, until all are near one."""
    centres = points[:1]
    for _ in range(min(MOST_REGIMES, young // READINGS_PER_REGIME) - 1):
        gaps = np.linalg.norm(points - centres[_nearest(points, centres)], axis=1)
        far = np.argsort(gaps)[-min(READINGS_PER_REGIME, len(gaps))]
        if gaps[far] < 0.1:
            break
        centres = np.vstack([centres, points[far]])
    regime = _nearest(points, centres)
    return np.array([points[regime == each].mean(axis=0) for each in np.unique(regime)])


def _nearest(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    nearest: np.ndarray = ((points[:, None] - centres) ** 2).sum(axis=2).argmin(axis=1)
    return nearest
