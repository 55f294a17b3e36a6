"""The features of many cases, for one kind of evidence."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from casebase.features import FeatureValues, Layout, Sensors, category_code


@dataclass(frozen=True, eq=False)
class FeatureTable:
    """`slots[row]` is where a case's features stand in `values`, or -1 if it has none.

    Unknown values are NaN. A column in `categories` holds category codes.
    """

    names: tuple[str, ...]
    categories: frozenset[str]
    values: np.ndarray
    slots: np.ndarray
    sensors: tuple[Sensors, ...]
    sensors_at: np.ndarray  # per row of `values`, an index into `sensors`

    @classmethod
    def unpack(cls, size: int, groups: Mapping[Layout, tuple[np.ndarray, bytearray]]) -> Self:
        """From each layout's case rows and their packed values."""
        names = tuple(sorted({name for layout in groups for name in layout.names}))
        columns = {name: column for column, name in enumerate(names)}
        sensors = tuple(dict.fromkeys(layout.sensors for layout in groups))
        values = np.full((sum(len(rows) for rows, _ in groups.values()), len(names)), np.nan)
        slots, sensors_at = np.full(size, -1), np.zeros(len(values), int)
        start = 0
        for layout, (rows, packed) in groups.items():
            part = slice(start, start := start + len(rows))
            block = np.frombuffer(packed).reshape(len(rows), -1)
            values[part, [columns[name] for name in layout.names]] = block
            slots[rows] = np.arange(part.start, part.stop)
            sensors_at[part] = sensors.index(layout.sensors)
        categories = frozenset(name for layout in groups for name in layout.categories)
        return cls(names, categories, values, slots, sensors, sensors_at)

    @classmethod
    def of(cls, names: Sequence[str], values: np.ndarray) -> Self:
        """From a matrix of numbers with a row per case."""
        rows = np.arange(len(values))
        return cls(tuple(names), frozenset(), values, rows, (Sensors(),), np.zeros_like(rows))

    @cached_property
    def rows(self) -> np.ndarray:
        """The cases that have this kind of evidence."""
        return np.flatnonzero(self.slots >= 0)

    @cached_property
    def columns(self) -> dict[str, int]:
        return {name: column for column, name in enumerate(self.names)}

    def matrix(self, rows: np.ndarray, names: Sequence[str] | None = None) -> np.ndarray:
        """The given cases' values, NaN for cases and names that the table lacks."""
        slots = self.slots[rows]
        found = self.values[slots] if len(self.values) else np.empty((len(slots), len(self.names)))
        found[slots < 0] = np.nan
        return found if names is None else _reordered(found, self.names, names)

    def features(self, row: int) -> FeatureValues:
        if (slot := self.slots[row]) < 0:
            return FeatureValues()
        known = zip(self.names, self.values[slot].tolist(), strict=True)
        values = {name: value for name, value in known if value == value}
        return FeatureValues(values, self.sensors[self.sensors_at[slot]])

    def unseen(self, features: FeatureValues) -> dict[str, str]:
        """Those of a query's categories that no case has, by name."""
        given = {name: features.values.get(name) for name in sorted(self.categories)}
        return {
            name: value
            for name, value in given.items()
            if isinstance(value, str)
            and category_code(value) not in self.values[self.slots[self.rows], self.columns[name]]
        }

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, slots=self.slots[rows])

    def followed_by(self, other: Self) -> Self:
        names = tuple(sorted({*self.names, *other.names})) if other.names else self.names
        sensors = tuple(dict.fromkeys(self.sensors + other.sensors))
        moved = np.array([sensors.index(each) for each in other.sensors], int)
        return type(self)(
            names,
            self.categories | other.categories,
            np.vstack([_reordered(part.values, part.names, names) for part in (self, other)]),
            np.r_[self.slots, np.where(other.slots < 0, -1, other.slots + len(self.values))],
            sensors,
            np.r_[self.sensors_at, moved[other.sensors_at]],
        )


def vector(features: FeatureValues, names: Sequence[str]) -> np.ndarray:
    """A query's values in the order of `names`, as a FeatureTable would hold them."""
    values = (features.values.get(name, np.nan) for name in names)
    return np.array([category_code(v) if isinstance(v, str) else v for v in values], float)


def _reordered(values: np.ndarray, names: Sequence[str], wanted: Sequence[str]) -> np.ndarray:
    if tuple(names) == tuple(wanted):
        return values
    columns = {name: column for column, name in enumerate(names)}
    shared = [at for at, name in enumerate(wanted) if name in columns]
    found = np.full((len(values), len(wanted)), np.nan)
    found[:, shared] = values[:, [columns[wanted[at]] for at in shared]]
    return found
