"""Choosing how to look at a recording: by its whole signature, or by its physics alone.

A spectrum identifies the machine as much as the fault. It is the sharper tool on a machine that
the base knows, and misleads on any other.
"""

from dataclasses import dataclass

import numpy as np

from casebase.model import RECORDING
from cbr.features.extract import Query
from cbr.features.recording.catalogue import (
    CLEAR,
    NOTICEABLE,
    describe,
    has_clear_line,
    is_fault_line,
)
from cbr.folds import machine_numbers, numbered
from cbr.kinds.recording.baselines import SAME_SPEED
from cbr.library import Library
from cbr.similarity.local import KindScores, spread_over
from cbr.similarity.numbers import NumberSimilarity

# The portable features are used only if they validate at least this well, beside all features.
LEAST_RELATIVE_SKILL = 0.6
UNPROVEN = 0.5  # the skill of a measure that no held-out case has tested
SAME_SOUND_DB = 2.0  # the mean gap between the band levels of two takes of one sound
CASES_PER_DIAGNOSIS = 500  # whose lines are looked at, to bound the time


@dataclass(frozen=True)
class SignatureGaps:
    """Squared distances from a recording to its nearest neighbour."""

    other: float  # seldom exceeded among the base's machines: beyond it lies a new machine
    repeat: float  # the usual one between recordings of one fault on one machine
    repeats_right: float  # how often a neighbour that close had the same diagnosis
    other_speed: float  # seldom exceeded between one machine's recordings at different speeds


@dataclass(frozen=True)
class Familiarity:
    """Whether the base knows a recording's machine, by its signal or by its name."""

    sounds_known: bool
    own_cases: np.ndarray  # a mask of that machine's cases
    named: bool
    repeats: int | None  # the label of a case that it sounds just like


def signature_gaps(similarity: NumberSimilarity) -> SignatureGaps:
    library, rows = similarity.library, similarity.rows
    machines, labels = machine_numbers(library)[rows], library.labels[rows]
    some = np.arange(len(rows))[:: len(rows) // 300 + 1]
    squared = similarity.plain.squared(similarity.plain.values[some])
    sources = numbered(source or row for row, source in enumerate(library["source"][rows]))
    squared[sources[some, None] == sources] = np.inf
    others = (machines[some, None] != machines) | (labels[some, None] != labels)
    to_other, to_same = (np.where(mask, squared, np.inf).min(axis=1) for mask in (others, ~others))
    repeat = _quantile(to_same, 0.75, otherwise=0)
    right = (labels[squared.argmin(axis=1)] == labels[some])[squared.min(axis=1) <= repeat]
    rate = float((right.sum() + 1) / (len(right) + 2))
    speeds = _speeds(library, rows)
    apart = ~others & (np.abs(speeds[some, None] / speeds - 1) > SAME_SPEED)
    other_speed = _quantile(np.where(apart, squared, np.inf).min(axis=1), 0.9, otherwise=0)
    return SignatureGaps(_quantile(to_other, 0.9, otherwise=1), repeat, rate, other_speed)


def _speeds(library: Library, rows: np.ndarray) -> np.ndarray:
    return np.array(library["shaft_rpm"][rows].tolist(), float)


def familiarity(
    similarity: NumberSimilarity, gaps: SignatureGaps, query: Query, allowed: np.ndarray
) -> Familiarity:
    library, name = similarity.library, query.evidence.machine
    squared = np.where(allowed[similarity.rows], similarity.distances(query), np.inf)
    nearest = similarity.rows[squared.argmin()]
    recorded = spread_over(library, similarity.rows, allowed[similarity.rows])
    named = recorded & library.on_machine(name) if name else np.zeros_like(recorded)
    own = named if named.any() else recorded & (library["machine"] == library["machine"][nearest])
    repeats = squared.min() <= gaps.repeat and (not name or named[nearest])
    usual = max(gaps.other, gaps.repeat)
    if query.rpm and abs(_speeds(library, nearest[None])[0] / query.rpm - 1) > SAME_SPEED:
        usual = max(usual, gaps.other_speed)
    return Familiarity(
        bool(squared.min() <= usual) or _sounds_alike(query, library, nearest),
        own,
        bool(named.any()),
        int(library.labels[nearest]) if repeats else None,
    )


def _sounds_alike(query: Query, library: Library, row: int) -> bool:
    """In dB, since a few cases cannot show how much a machine varies."""
    values = query.features[RECORDING].values
    levels = [each.key for each in map(describe, values) if not each.portable and each.unit == "dB"]
    gaps = library.tables[RECORDING].matrix(np.array([row]), levels)[0]
    gaps = np.abs(gaps - [values[name] for name in levels])
    return bool(np.isfinite(gaps).any() and np.nanmean(gaps) <= SAME_SOUND_DB)


def physics_decides(
    query: Query, library: Library, whole: KindScores, portable: KindScores, machine: Familiarity
) -> bool:
    """Whether to go by the portable features, given what they say and how they validated."""
    # Real recordings of one diagnosis, such as healthy baselines, would elect it every time.
    if np.ptp(library.labels[whole.seen]) == 0:
        return True
    relative_skill = portable.skill / max(whole.skill, 1e-9)
    textbook = library["simulated"][library.kinds[RECORDING]].any()
    has_lines = any(map(is_fault_line, query.features[RECORDING].values))
    if not textbook and not (has_lines and relative_skill >= LEAST_RELATIVE_SKILL):
        return False
    if not machine.sounds_known:
        return True
    carries = np.isin(library.diagnoses, whole.about["calibration"]["across_machines"])
    by_whole, by_physics = (winner(each, library) for each in (whole, portable))
    if textbook:  # skill on simulated cases says nothing about a real machine that the base knows
        is_surer = whole.skill <= UNPROVEN or has_clear_line(query.features[RECORDING].values)
        if by_whole == by_physics and is_surer:
            return True
    elif relative_skill >= 1 and carries[by_whole]:
        return True
    # The signature would only name a fault that this machine has had before.
    new_to_it = ~np.isin(library.labels, library.labels[machine.own_cases])
    return bool(
        portable.comparison.weights[
            (carries[library.labels] | library["simulated"]) & new_to_it
        ].sum()
        > 0.5
    )


def winner(scores: KindScores, library: Library) -> int:
    return int(np.bincount(library.labels, scores.comparison.weights).argmax())


def is_novel_recording(
    query: Query, library: Library, winners: np.ndarray, machine: Familiarity | None
) -> bool:
    """Whether a recording is unlike `winners`, the mask of the winning diagnosis's cases.

    Any new machine sounds novel, so the sound counts only if this machine had that diagnosis
    before. Otherwise the defect lines decide: one that rang in none of those cases, or silence
    where all of them rang.
    """
    changed = machine and machine.named and not (machine.sounds_known or query.risen.nothing)
    if machine and changed and winners[machine.own_cases].any():
        return True
    table, values = library.tables[RECORDING], query.features[RECORDING].values
    names = [name for name in table.names if name in values and is_fault_line(name)]
    rows = np.flatnonzero(winners)
    stored = table.matrix(rows[:: len(rows) // CASES_PER_DIAGNOSIS + 1], names)
    stored = stored[~np.isnan(stored).any(axis=1)]
    if not stored.size:
        return False
    lines = np.array([values[name] for name in names], float)
    if has_clear_line(values):
        return bool(stored[:, lines.argmax()].max() < lines.max() / 2)
    return bool(lines.max() < NOTICEABLE / 2 and stored.max(axis=1).min() >= CLEAR + NOTICEABLE)


def _quantile(gaps: np.ndarray, share: float, otherwise: float) -> float:
    gaps = gaps[np.isfinite(gaps)]
    return float(np.quantile(gaps, share)) if len(gaps) else otherwise
