"""What to measure next when the answer is open."""

from dataclasses import replace
from itertools import compress

import numpy as np

from casebase.model import MEASUREMENTS, spelling_key
from cbr.answer import WORTH_CHECKING, NextCheck
from cbr.features.extract import Query
from cbr.features.table import vector
from cbr.library import Library
from cbr.reuse.information import information_gain
from cbr.reuse.vote import Tally

OPEN_DIAGNOSES = 5
CASES_PER_DIAGNOSIS = 200
CASES_OF_TYPE = 5000
LEAST_GAIN = 0.02  # in nats
# Within a diagnosis, about this many cases nearest to the query hold half of the weight.
NEAR_CASES = 10


def next_check(
    query: Query, library: Library, allowed: np.ndarray, tally: Tally, confidences: np.ndarray
) -> NextCheck | None:
    """The missing measurement that tells most about the open diagnoses.

    Failing that, a kind of evidence that their cases have and the query lacks. Either must be
    known of the leading diagnosis and a rival, and have been taken on this type of machine.
    """
    is_open = (confidences >= WORTH_CHECKING) & (np.arange(len(confidences)) < OPEN_DIAGNOSES)
    tally = replace(tally, labels=tally.labels[is_open], shares=tally.shares[is_open])
    table = library.tables[MEASUREMENTS]
    given = query.features[MEASUREMENTS].values if MEASUREMENTS in query.features else {}
    lacking = [name for name in table.names if name not in given]
    if query.evidence.signals:
        lacking = [name for name in lacking if name != "rpm"]
    other_kinds = [kind for kind in library.kinds if kind not in (MEASUREMENTS, *query.kinds)]
    if len(tally.labels) < 2 or not (lacking or other_kinds):
        return None
    rows, weights = _plausible_cases(query, library, allowed, tally)
    labels, alike = library.labels[rows], _of_this_type(query, library, allowed)
    if len(alike):
        taken = ~np.isnan(table.matrix(alike, lacking)).all(axis=0)
        lacking = list(compress(lacking, taken))
        other_kinds = [kind for kind in other_kinds if np.isin(alike, library.kinds[kind]).any()]
    values = dict(zip(lacking, table.matrix(rows, lacking).T, strict=True))
    gains = {
        name: information_gain(column, labels, weights, name in table.categories)
        for name, column in values.items()
    }
    useful = [name for name in lacking if gains[name] >= LEAST_GAIN]
    # A few cases often leave several fields tied; the widest gap is the least likely to be luck.
    useful.sort(key=lambda name: (-round(gains[name], 9), -_gap(values[name], labels)))
    for name in useful:
        typical = _typical(library, name, rows, values[name], weights, tally.labels)
        if len(set(typical.values())) > 1 and library.diagnoses[tally.labels[0]] in typical:
            return NextCheck(name, typical)
    for kind in other_kinds:
        known = set(labels[np.isin(rows, library.kinds[kind])])
        if len(known) > 1 and tally.labels[0] in known:
            return NextCheck(kind, {})
    return None


def _of_this_type(query: Query, library: Library, allowed: np.ndarray) -> np.ndarray:
    """A sample of the cases on the query's type of machine, if it has one."""
    asked, types = spelling_key(query.evidence.machine_type or ""), library["machine_type"]
    spellings = {name for name in set(types.tolist()) if name and spelling_key(name) == asked}
    if not (asked and spellings):
        return np.zeros(0, int)
    rows = np.flatnonzero(allowed & np.logical_or.reduce([types == name for name in spellings]))
    return rows[:: len(rows) // CASES_OF_TYPE + 1]


def _plausible_cases(
    query: Query, library: Library, allowed: np.ndarray, tally: Tally
) -> tuple[np.ndarray, np.ndarray]:
    """Cases of the open diagnoses, weighted by the vote and by how well they fit what is known.

    The second weight keeps a field that only repeats a known one from being asked for.
    """
    members = [np.flatnonzero(allowed & (library.labels == label)) for label in tally.labels]
    members = [its[:: -(-len(its) // CASES_PER_DIAGNOSIS)] for its in members]
    rows = np.concatenate(members)
    misfit = _misfit(query, library, rows)
    weights = []
    for label, share in zip(tally.labels, tally.shares, strict=True):
        its = misfit[library.labels[rows] == label]
        nearer = np.searchsorted(np.sort(its), its, "right")
        closeness = 1 / (NEAR_CASES + nearer) ** 2
        weights.append((share + 1e-9) * closeness / closeness.sum())
    return rows, np.concatenate(weights)


def _misfit(query: Query, library: Library, rows: np.ndarray) -> np.ndarray:
    """Over the known measurements, the share of these cases that lies between query and case."""
    misfit = np.zeros(len(rows))
    if MEASUREMENTS not in query.features:
        return misfit
    table, given = library.tables[MEASUREMENTS], query.features[MEASUREMENTS]
    names = [name for name in table.names if name in given.values]
    columns = table.matrix(rows, names).T
    for name, column, value in zip(names, columns, vector(given, names), strict=True):
        ordered = np.sort(column[~np.isnan(column)])
        gaps = np.abs(np.searchsorted(ordered, column) - np.searchsorted(ordered, value))
        gaps = (column != value) / 2 if name in table.categories else gaps / max(len(ordered), 1)
        misfit += np.where(np.isnan(column), 1 / 3, gaps)
    return misfit.round(9)


def _gap(values: np.ndarray, labels: np.ndarray) -> float:
    """The share of the variance that lies between the diagnoses."""
    known = ~np.isnan(values)
    values, labels = values[known] / np.abs(values[known]).max(initial=1e-300), labels[known]
    means = np.bincount(labels, values) / np.maximum(np.bincount(labels), 1)
    return float(means[labels].var() / max(values.var(), 1e-300))


def _typical(
    library: Library,
    name: str,
    rows: np.ndarray,
    values: np.ndarray,
    weights: np.ndarray,
    labels: np.ndarray,
) -> dict[str, float | str]:
    """Per diagnosis, the median or the commonest category among cases like the query."""
    typical: dict[str, float | str] = {}
    for label in labels:
        its = ~np.isnan(values) & (library.labels[rows] == label)
        if not its.any():
            continue
        distinct, first, at = np.unique(values[its], return_index=True, return_inverse=True)
        mass, diagnosis = np.bincount(at, weights[its]), library.diagnoses[label]
        if name in library.tables[MEASUREMENTS].categories:
            example = library.evidence(rows[its][first[mass.argmax()]])
            typical[diagnosis] = example.measurements[name]
        else:
            median = distinct[np.searchsorted(np.cumsum(mass), mass.sum() / 2)]
            typical[diagnosis] = float(f"{median:.6g}")
    return typical
