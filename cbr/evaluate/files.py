"""Folds, neighbours and features as tables."""

from collections.abc import Callable, Hashable, Iterator
from pathlib import Path

import numpy as np

from casebase.cells.text import quoted
from casebase.errors import InputError
from casebase.in_memory import TableSource, table_file
from casebase.model import diagnosis_key, spelling_key
from casebase.tables import Table, read_table, write_csv
from cbr.evaluate.matrix import FeatureMatrix
from cbr.evaluate.splits import UNUSED, Split, inseparable
from cbr.evaluate.validation import Evaluation
from cbr.folds import joined, numbered
from cbr.library import Library


def write_folds(evaluation: Evaluation, path: str | Path) -> None:
    """Each case's fold and group, in a table that `folds` takes to repeat the split.

    Parameters
    ----------
    evaluation
        What `evaluate` gave.
    path
        The CSV file to write.
    """
    library, split = evaluation.library, evaluation.split
    columns = (library["id"], library["diagnosis"], split.folds + 1, split.groups + 1)
    rows = zip(*(column[split.folds >= 0].tolist() for column in columns), strict=True)
    header = ["case", "diagnosis", "period" if split.forward else "fold", "group"]
    write_csv(Path(path), header, rows)


def read_folds(
    source: TableSource, library: Library, own_ids: Callable[[], list[Hashable]]
) -> Split:
    """A table with `case` or `id`, and `fold` or `period`; perhaps `group` and `diagnosis`."""
    table = read_table(table_file(source).file)
    header = set(map(spelling_key, table.header))
    if not header & {"case", "id"} or not header & {"fold", "period"}:
        raise InputError(
            f"{table.name} needs a column `case` (the case number) or `id` (your own key),"
            " and a column `fold`. --save-folds writes an example."
        )
    by_number, forward = "case" in header, "fold" not in header
    keys = list(map(str, library["id"])) if by_number else own_ids()
    rows = _rows(table, "case" if by_number else "id", keys)
    if "diagnosis" in header:
        _check_diagnoses(table, library["diagnosis"][rows])
    folds, groups = np.full(len(library), UNUSED), np.full(len(library), -1)
    folds[rows] = _periods(table) if forward else _labels(table, "fold")
    if "group" in header:
        groups[rows] = _labels(table, "group")
    units = inseparable(library)
    split = Split(
        f"{folds.max() + 1} {'periods' if forward else 'folds'} from {table.name}",
        folds,
        joined(groups) if "group" in header else units,
        units,
        forward,
    )
    if left_out := np.count_nonzero(folds == UNUSED):
        split = split.noting(f"{left_out:,} cases have no fold in {table.name} and were left out.")
    if len(np.unique(np.c_[units, folds][folds >= 0], axis=0)) > len(set(units[folds >= 0])):
        split = split.noting(
            f"{table.name} separates duplicates or windows of one recording."
            " Those of a held-out case were left out of its fold's training cases."
        )
    return split


def write_neighbours(evaluation: Evaluation, path: str | Path) -> None:
    """A row for each method, query and neighbour. A query without neighbours has one row.

    Parameters
    ----------
    evaluation
        What `evaluate` gave.
    path
        The CSV file to write.
    """
    library = evaluation.library

    def rows() -> Iterator[list[object]]:
        for result in evaluation.results:
            for row, reply in zip(evaluation.rows, result.replies, strict=True):
                fold = int(evaluation.split.folds[row]) + 1
                query = [result.method, fold, int(library["id"][row]), library["diagnosis"][row]]
                query += [next(iter(reply.ranked), None), reply.confidence, reply.status]
                if not reply.neighbours:
                    yield query + [None] * 5
                for rank, neighbour in enumerate(reply.neighbours or (), 1):
                    yield [*query, rank, *neighbour]

    header = ["method", "fold", "case", "diagnosis", "answer", "confidence", "status", "rank"]
    header += ["neighbour", "neighbour_diagnosis", "similarity", "vote"]
    write_csv(Path(path), header, rows())


def write_features(library: Library, path: str | Path) -> None:
    """The feature matrix, unscaled, with an empty cell for what is missing.

    Parameters
    ----------
    library
        The cases.
    path
        The CSV file to write.
    """
    features, about = FeatureMatrix.fit(library), ("diagnosis", "machine", "source")
    rows = (
        [int(library["id"][row]), *(library[name][row] for name in about), *values.tolist()]
        for row, values in enumerate(features.transform(library))
    )
    write_csv(Path(path), ["case", *about, *features.names], rows)


def _rows(table: Table, column: str, keys: list[Hashable] | list[str]) -> np.ndarray:
    remaining = {key: row for row, key in enumerate(keys)}
    rows = []
    for line, key in zip(table.lines, table.column(column), strict=True):
        if key not in remaining:
            problem = "is there twice" if key in keys else "is not among the cases to evaluate"
            raise InputError(
                f"{table.name}, row {line}: {column} {quoted(key)} {problem}. Remove the row."
            )
        rows.append(remaining.pop(key))
    return np.array(rows, int)


def _check_diagnoses(table: Table, stored: np.ndarray) -> None:
    for line, given, ours in zip(table.lines, table.column("diagnosis"), stored, strict=True):
        if diagnosis_key(given.lstrip("'")) != diagnosis_key(ours.lstrip("'")):
            raise InputError(
                f"{table.name}, row {line}: the base has {quoted(ours)}, not {quoted(given)}."
                " If these folds are meant for this base, remove their diagnosis column."
            )


def _labels(table: Table, column: str) -> np.ndarray:
    """Numbered in a natural order, so that saved folds come back under the same numbers."""
    cells = [spelling_key(cell) for cell in table.column(column)]
    names = sorted(set(cells) - {""}, key=lambda name: (len(name), name))
    return numbered([*names, *(cell or None for cell in cells)])[len(names) :]


def _periods(table: Table) -> np.ndarray:
    periods = table.numbers("period")
    return np.where(np.isnan(periods), UNUSED, np.unique(periods, return_inverse=True)[1])
