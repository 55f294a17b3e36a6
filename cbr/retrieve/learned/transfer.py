"""Choosing how to look at a recording: by its whole signature, or by its physics alone.

A spectrum identifies the machine as much as the fault. It is the sharper tool on a machine that
the base knows, and misleads on any other.
"""

from dataclasses import dataclass

import numpy as np

from cbr.features.extract import RECORDING, Query
from cbr.features.recording.names import is_fault_line
from cbr.library import Library
from cbr.retrieve.folds import machine_numbers
from cbr.retrieve.learned.numbers import NumberSense

# The portable features are used only if they validate at least this well, beside all features.
LEAST_RELATIVE_SKILL = 0.6
STRONG_LINE_DB = 12.0
CASES_PER_DIAGNOSIS = 500


@dataclass(frozen=True)
class Familiarity:
    """Whether the base knows a recording's machine, by its signal or by its name."""

    sounds_known: bool
    own_cases: np.ndarray  # a mask of that machine's cases
    named: bool


def machine_gap(sense: NumberSense) -> float:
    """The usual squared distance from a recording to the nearest of another machine or fault."""
    machines = machine_numbers(sense.library)[sense.rows]
    labels = sense.library.labels[sense.rows]
    some = np.arange(len(labels))[:: len(labels) // 300 + 1]
    others = (machines[some, None] != machines) | (labels[some, None] != labels)
    gaps = np.where(others, sense.plain.squared(sense.plain.values[some]), np.inf).min(axis=1)
    return float(np.quantile(gaps, 0.9, method="lower")) if np.isfinite(gaps).all() else 1.0


def familiarity(sense: NumberSense, gap: float, query: Query, allowed: np.ndarray) -> Familiarity:
    library = sense.library
    squared = np.where(allowed[sense.rows], sense.distances(query), np.inf)
    recorded = np.zeros(len(library), bool)
    recorded[sense.rows] = allowed[sense.rows]
    if (
        query.evidence.machine
        and (own := recorded & library.on_machine(query.evidence.machine)).any()
    ):
        return Familiarity(bool(squared.min() <= gap), own, named=True)
    nearest = library["machine"][sense.rows[squared.argmin()]]
    own = recorded & (library["machine"] == nearest)
    return Familiarity(bool(squared.min() <= gap), own, named=False)


def shows_unseen_line(query: Query, library: Library, allowed: np.ndarray, label: int) -> bool:
    """Whether a defect rings in the query that rang in no case of the winning diagnosis."""
    table = library.tables[RECORDING]
    values = query.features[RECORDING].values
    lines = {
        name: float(values[name]) for name in table.names if name in values and is_fault_line(name)
    }
    if not lines:
        return False
    strongest = max(lines, key=lines.__getitem__)
    rows = table.rows[allowed[table.rows] & (library.labels[table.rows] == label)]
    stored = table.matrix(rows[:: len(rows) // CASES_PER_DIAGNOSIS + 1], [strongest])
    if lines[strongest] < STRONG_LINE_DB or np.isnan(stored).all():
        return False
    return bool(np.nanmax(stored) < lines[strongest] / 2)
