"""The rows of a scikit-learn `X` as evidence: numbers, categories, text and codes."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from numbers import Real
from typing import Any, Literal, Self

import numpy as np

from casebase.assemble import parse_field
from casebase.cells.numbers import NO_NUMBER, is_code, to_number
from casebase.cells.text import cell_text, tidy
from casebase.features import category_code
from casebase.in_memory import is_frame, is_missing
from casebase.model import CODES, MEASUREMENTS, TEXT, Evidence
from casebase.names import field_named
from cbr.library import Library

Kind = Literal["number", "category", "text", "codes"]
_LISTS = (list, tuple, np.ndarray)
SENTENCE = 3  # words; a category's name is usually shorter
FEW = 20  # more different numbers than this are measured, whatever word strays among them


@dataclass(frozen=True)
class Rows:
    """A column for each name: floats with NaN, or objects with None for what is missing."""

    names: Sequence[str]
    kinds: Sequence[Kind]
    columns: Sequence[np.ndarray]

    @classmethod
    def read(cls, table: Any, names: Sequence[str], kinds: Sequence[Kind]) -> Self:
        """From a frame or a two-dimensional array."""
        columns = [
            _numbers(name, column) if kind == "number" else _objects(kind, column)
            for name, kind, column in zip(names, kinds, _columns(table), strict=True)
        ]
        return cls(names, kinds, columns)

    def __len__(self) -> int:
        return len(self.columns[0])

    def evidence(self, row: int) -> Evidence:
        """Several columns of text are one text, and several of codes one list."""
        measurements, texts, codes = {}, [], []
        for name, kind, column in zip(self.names, self.kinds, self.columns, strict=True):
            if (value := column.item(row)) is None or value != value:
                continue
            if kind == TEXT:
                texts.append(value)
            elif kind == CODES:
                codes += value
            else:
                measurements[name] = value
        return Evidence(measurements=measurements, text="\n".join(texts), codes=tuple(codes))

    def library(self, diagnoses: Sequence[str], **about: Any) -> Library:
        """A case's number is its row."""
        measured = {
            name: column if kind == "number" else [_code(value) for value in column]
            for name, kind, column in zip(self.names, self.kinds, self.columns, strict=True)
            if kind in ("number", "category")
        }
        values = np.array(list(measured.values()), float).reshape(-1, len(self)).T.copy()
        numbers = range(len(self))
        library = Library.from_matrix(values, diagnoses, list(measured), id=numbers, **about)
        pairs = zip(self.names, self.kinds, strict=True)
        table = replace(
            library.tables[MEASUREMENTS],
            categories=frozenset(name for name, kind in pairs if kind == "category"),
            slots=np.where(np.isnan(values).all(axis=1), -1, numbers),
        )
        for kind in sorted({TEXT, CODES}.intersection(self.kinds)):
            contents = (self.evidence(row).content(kind) or None for row in numbers)
            library = library.with_column(kind, np.fromiter(contents, object, len(self)))
        tables = {**library.tables, MEASUREMENTS: table}
        return replace(library, tables=tables, load_evidence=self.evidence)


def kinds_of(
    table: Any, names: Sequence[str], categorical: Collection[Any], text: Collection[Any]
) -> list[Kind]:
    """What each column holds, unless it is listed, by name or by position."""
    kinds = list(map(_kind, names, _columns(table)))
    stated: dict[Kind, Collection[Any]] = {"category": categorical, "text": text}
    for kind, listed in stated.items():
        for column in [listed] if isinstance(listed, str | int) else listed:
            if column not in (names if isinstance(column, str) else range(len(names))):
                raise ValueError(f"X has no column {column!r}. It has {', '.join(names)}.")
            kinds[names.index(column) if isinstance(column, str) else column] = kind
    return kinds


def _columns(table: Any) -> list[Any]:
    if is_frame(table):
        return [table.iloc[:, at] for at in range(table.shape[1])]
    # Beside any text, numpy makes text of a NaN too.
    return list((np.where(table == "nan", "", table) if table.dtype.kind == "U" else table).T)


def _kind(name: str, column: Any) -> Kind:
    if column.dtype.kind in "biufmM" and field_named(name) != CODES:
        return "number"
    present = [value for value in column if not is_missing(value)]
    if field_named(name) == CODES or any(isinstance(value, _LISTS) for value in present):
        return "codes"
    distinct = set(map(cell_text, present))
    numbers = {_number(value) for value in present}
    is_measured = None not in numbers or len(numbers - {None}) > max(FEW, len(distinct) / 2)
    if column.dtype.name != "category" and field_named(name) != TEXT and is_measured:
        return "number"
    words = np.mean([len(value.split()) for value in distinct] or 0)
    is_wordy = words >= SENTENCE or (words > 1 and 2 * len(distinct) > len(present))
    is_text = field_named(name) == TEXT or (is_wordy and column.dtype.name != "category")
    return "text" if is_text else "category"


def _numbers(name: str, column: Any) -> np.ndarray:
    if column.dtype.kind in "mM":
        moments = np.asarray(column, f"{column.dtype.kind}8[us]")
        return np.where(np.isnat(moments), np.nan, moments.astype(np.int64) / 1e6)
    if (given := np.asarray(column)).dtype.kind == "c":
        raise ValueError(f"Complex data not supported, as in the column {name}.")
    if given.dtype.kind in "OU":
        if None in (numbers := list(map(_number, given))):
            raise ValueError(
                f"The column {name} holds numbers, but also {str(given[numbers.index(None)])!r}."
                " Correct that, or list the column as categorical."
            )
        given = np.array(numbers)
    values = given.astype(float)
    if np.isinf(values).any():
        raise ValueError(f"The column {name} contains infinity. Give NaN for what is missing.")
    return values


def _number(value: Any) -> float | None:
    """NaN for what is missing, and None for what is no number. Text has a decimal point."""
    if is_missing(value) or (isinstance(value, str) and value.strip() in NO_NUMBER):
        return np.nan
    if isinstance(value, date):
        return float(np.datetime64(value, "us").astype(np.int64)) / 1e6
    if isinstance(value, str):
        return None if is_code(value) else to_number(value.strip(), ".")
    return float(value) if isinstance(value, Real | Decimal | np.bool_) else None


def _objects(kind: Kind, column: Any) -> np.ndarray:
    def read(value: Any) -> object:
        if kind == CODES and isinstance(value, _LISTS):
            return tuple(filter(None, map(read_text, value)))
        return parse_field(CODES, read_text(value)) if kind == CODES else read_text(value)

    def read_text(value: Any) -> str:
        return "" if is_missing(value) else tidy(cell_text(value))

    return np.fromiter((read(value) or None for value in column), object, len(column))


def _code(category: str | None) -> float:
    return np.nan if category is None else category_code(category)
