"""The series cases that a stream is watched by, and the cycles or windows that they call for."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np

from casebase.errors import InputError
from casebase.model import SERIES, Attachment, Series
from casebase.read import read_series
from cbr.features.series import sensor_key
from cbr.monitor.cycles import Shape
from cbr.monitor.detect.pattern import FEWEST_SPANS, SPAN
from cbr.monitor.examples import Examples
from cbr.monitor.rest import Rest
from cbr.monitor.shared import shared
from cbr.monitor.templates import Templates
from cbr.monitor.views.stretches import in_columns

MOST_CASES, MOST_ROWS = 400, 50_000
AMPLE_CYCLES, AMPLE_ROWS = 20, FEWEST_SPANS * SPAN
FEWEST_CYCLES = 5  # fewer cases may be alike by chance
CASES_MEASURED, MOST_TEMPLATES = 15, 8
SLOWEST = 5  # in usual cycles; a longer case is a stretch of many


@dataclass(frozen=True, eq=False)
class Outline:
    """What some healthy cases and the faults say about the stream."""

    count: int  # of healthy cases
    length: int
    fault_length: int | None
    step: float | None  # seconds
    longest: int  # of the cases that may be one cycle
    rest: Rest
    shape: Shape | None = None
    is_cyclic: bool = False  # enough cases share the shape
    templates: Templates | None = None  # if the cycles differ in length

    @classmethod
    def of(cls, examples: Examples, rows: np.ndarray, sensors: list[str]) -> Self:
        faults = examples.fault_rows(SERIES, having(examples, sensors))
        key = "outline", examples.mark(rows, faults), tuple(sensors)
        return shared(key, lambda: cls._measured(examples, rows, faults, sensors))

    @classmethod
    def _measured(
        cls, examples: Examples, rows: np.ndarray, faults: np.ndarray, sensors: list[str]
    ) -> Self:
        read = latest(examples, rows)
        steps = [np.median(np.diff(each.times)) for each in read if each.times is not None]
        step = float(np.median(steps)) if steps else None
        healthy = [in_columns(each, sensors) for each in read]
        groups = _by_diagnosis(examples, faults, sensors)
        faulty = [case for group in groups for case in group]
        length, fault_length = _usual_length(healthy), _usual_length(faulty) if faulty else None
        alike = [case for case in healthy if len(case) < 2 * length]
        rest = Rest.of(alike)
        longest = max(len(case) for case in healthy + faulty if len(case) < SLOWEST * length)
        if len(alike) < FEWEST_CYCLES:
            alike += [case for case in faulty if length / 2 < len(case) < 2 * length]
        shape, templates = Shape.of(alike, length), None
        if shape:
            cycles = [
                [*filter(shape.fits, group)] for group in [healthy[-CASES_MEASURED:], *groups]
            ]
            if cycles[0] and any(len(case) != length for group in cycles for case in group):
                templates = Templates(shape, [*filter(None, cycles)])
        is_cyclic = bool(shape) and len(alike) >= FEWEST_CYCLES
        return cls(
            len(healthy), length, fault_length, step, longest, rest, shape, is_cyclic, templates
        )


def healthy_rows(examples: Examples, sensors: list[str], ample_cycles: int) -> np.ndarray:
    """Without `ample_cycles` the cases are no cycles, and their rows count."""

    def is_ample(rows: np.ndarray) -> bool:
        if ample_cycles or len(rows) >= AMPLE_ROWS:
            return len(rows) >= ample_cycles
        return sum(_length(_file(examples, row)) for row in rows) >= AMPLE_ROWS

    rows = examples.healthy_rows(SERIES, is_ample, MOST_CASES, having(examples, sensors))
    if not len(rows):
        raise InputError("No healthy case has the stream's sensors. Add a healthy stretch of them.")
    return rows


def having(examples: Examples, sensors: list[str]) -> np.ndarray:
    """A mask of the cases with any of these sensors."""
    library, names = examples.library, [f"{sensor_key(sensor)}: mean" for sensor in sensors]
    table, mask = library.tables[SERIES], np.zeros(len(library), bool)
    columns = [table.columns[name] for name in names if name in table.columns]
    mask[table.rows] = np.isfinite(table.values[:, columns]).any(axis=1)[table.slots[table.rows]]
    return mask


def latest(examples: Examples, rows: np.ndarray) -> list[Series]:
    """As many cases as are worth reading, in their order: the machine's own, then the latest."""
    found: dict[int, Series] = {}
    for row in rows[np.argsort(examples.is_own[rows], kind="stable")][::-1]:
        found[row] = series_of(examples, row)
        size = sum(len(each.values) for each in found.values())
        if size > MOST_ROWS and len(found) >= FEWEST_CYCLES:
            break
    return [found[row] for row in sorted(found)]


def series_of(examples: Examples, row: int) -> Series:
    return read_series(_file(examples, row))


def _by_diagnosis(
    examples: Examples, rows: np.ndarray, sensors: list[str]
) -> list[list[np.ndarray]]:
    """A few cases of each of the commonest faults."""
    labels = examples.library.labels[rows]
    found, counts = np.unique(labels, return_counts=True)
    return [
        [
            in_columns(series_of(examples, row), sensors)
            for row in rows[labels == label][-FEWEST_CYCLES:]
        ]
        for label in found[np.argsort(-counts, kind="stable")[:MOST_TEMPLATES]]
    ]


def _file(examples: Examples, row: int) -> Attachment:
    file = examples.library.evidence(row).series
    assert file
    return file


@lru_cache(maxsize=1024)
def _length(file: Attachment) -> int:
    return len(read_series(file).values)


def _usual_length(cases: list[np.ndarray]) -> int:
    return sorted(map(len, cases))[(len(cases) - 1) // 2]
