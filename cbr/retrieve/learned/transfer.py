"""Choosing how to look at a recording: by its whole signature, or by its physics alone.

A spectrum identifies the machine as much as the fault. It is the sharper tool on a machine that
the base knows, and misleads on any other.
"""

from dataclasses import dataclass

import numpy as np

from cbr.features.extract import RECORDING, Query
from cbr.features.recording.names import is_fault_line
from cbr.library import Library
from cbr.retrieve.folds import machine_numbers, numbered
from cbr.retrieve.learned.numbers import NumberSense
from cbr.retrieve.learned.sense import spread_over

# The portable features are used only if they validate at least this well, beside all features.
LEAST_RELATIVE_SKILL = 0.6
STRONG_LINE_DB = 12.0
CASES_PER_DIAGNOSIS = 500


@dataclass(frozen=True)
class SignatureGaps:
    """Squared distances from a recording to its nearest neighbour."""

    other: float  # seldom exceeded among the base's machines: beyond it lies a new machine
    repeat: float  # the usual one between recordings of one fault on one machine
    repeats_right: float  # how often a neighbour that close had the same diagnosis


@dataclass(frozen=True)
class Familiarity:
    """Whether the base knows a recording's machine, by its signal or by its name."""

    sounds_known: bool
    own_cases: np.ndarray  # a mask of that machine's cases
    named: bool
    repeats: int | None  # the label of a case that it sounds just like


def signature_gaps(sense: NumberSense) -> SignatureGaps:
    library, rows = sense.library, sense.rows
    machines, labels = machine_numbers(library)[rows], library.labels[rows]
    some = np.arange(len(rows))[:: len(rows) // 300 + 1]
    squared = sense.plain.squared(sense.plain.values[some])
    sources = numbered(source or row for row, source in enumerate(library["source"][rows]))
    squared[sources[some, None] == sources] = np.inf
    others = (machines[some, None] != machines) | (labels[some, None] != labels)
    to_other, to_same = (np.where(mask, squared, np.inf).min(axis=1) for mask in (others, ~others))
    repeat = _quantile(to_same, 0.75, otherwise=0)
    right = (labels[squared.argmin(axis=1)] == labels[some])[squared.min(axis=1) <= repeat]
    rate = float((right.sum() + 1) / (len(right) + 2))
    return SignatureGaps(_quantile(to_other, 0.9, otherwise=1), repeat, rate)


def familiarity(
    sense: NumberSense, gaps: SignatureGaps, query: Query, allowed: np.ndarray
) -> Familiarity:
    library, name = sense.library, query.evidence.machine
    squared = np.where(allowed[sense.rows], sense.distances(query), np.inf)
    nearest = sense.rows[squared.argmin()]
    recorded = spread_over(library, sense.rows, allowed[sense.rows])
    named = recorded & library.on_machine(name) if name else np.zeros_like(recorded)
    own = named if named.any() else recorded & (library["machine"] == library["machine"][nearest])
    repeats = squared.min() <= gaps.repeat and (not name or named[nearest])
    return Familiarity(
        bool(squared.min() <= max(gaps.other, gaps.repeat)),
        own,
        bool(named.any()),
        int(library.labels[nearest]) if repeats else None,
    )


def _quantile(gaps: np.ndarray, share: float, otherwise: float) -> float:
    gaps = gaps[np.isfinite(gaps)]
    return float(np.quantile(gaps, share)) if len(gaps) else otherwise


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
