"""Consecutive samples of a stream."""

from dataclasses import dataclass
from typing import Self

import numpy as np


@dataclass(frozen=True, eq=False)
class Rows:
    values: np.ndarray  # a column per sensor; NaN is missing
    numbers: np.ndarray  # each row's place in the stream, from 1
    times: np.ndarray  # seconds; NaN if the stream gives none
    labels: np.ndarray  # a column for each text that is read: categories, or the cycle
    missed: np.ndarray  # how many samples were lost just before each row

    @classmethod
    def of(cls, values: np.ndarray, after: int = 0) -> Self:
        size = len(values)
        numbers = np.arange(after + 1, after + size + 1)
        return cls(values, numbers, np.full(size, np.nan), np.empty((size, 0), str), np.zeros(size))

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, which: slice | np.ndarray | list[int]) -> Self:
        return type(self)(*(column[which] for column in vars(self).values()))

    def after(self, earlier: Self | None) -> Self:
        if not earlier:
            return self
        pairs = zip(vars(earlier).values(), vars(self).values(), strict=True)
        return type(self)(*map(np.concatenate, pairs))


@dataclass(frozen=True, eq=False)
class Window:
    """The last `length` rows are the query. Those before them are context for the detector."""

    recent: Rows
    length: int
    new: int  # how many of the last rows no earlier window had
    idle: bool = False  # it holds no cycle: the machine stands still, or is said to

    @classmethod
    def of(cls, rows: Rows, idle: bool = False) -> Self:
        return cls(rows, len(rows), len(rows), idle)

    @property
    def rows(self) -> Rows:
        return self.recent[-self.length :]

    @property
    def row(self) -> int:
        return int(self.recent.numbers[-1])
