"""The spellings that a base could merge: as a proposal, and as a table for a planner to correct."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from casebase.cells.text import quoted
from casebase.errors import InputError
from casebase.fields import files_in
from casebase.model import NameField
from casebase.store.glossary import glossary_of
from casebase.store.renames import COLLECTIONS, KEY_OF, remembered
from casebase.tables import read_table, write_csv
from casebase.tables.files import TEXT_MARK
from cbr.engine.base import Base
from cbr.engine.merging import Merges
from cbr.retain.findings import Spellings, names_in, spellings

COLUMNS = ("field", "name", "cases", "into")


def proposed_groups(base: Base) -> list[Spellings]:
    """The diagnoses, and the repairs, that are probably one. Changes nothing.

    Parameters
    ----------
    base
        The open base.
    """
    kept = {into for field in COLLECTIONS for into in remembered(base.store, field).values()}
    return spellings(base.library(), glossary_of(base.store), kept)


def merges_of(groups: Iterable[Spellings]) -> Merges:
    """For `merge_names`: each name goes into the first of its group.

    Parameters
    ----------
    groups
        From `proposed_groups`.
    """
    merges: defaultdict[NameField, dict[str, str]] = defaultdict(dict)
    for group in groups:
        merges[group.field] |= dict.fromkeys(group.counts, group.into)
    return merges


def write_groups(base: Base, groups: Iterable[Spellings], path: Path) -> None:
    """Every name has a row, so that one which was left alone can be given a group too."""
    if path.suffix.lower() != ".csv":
        raise InputError(f"The groups are written as CSV. Name the file {path.stem}.csv.")
    if path.exists():
        raise InputError(f"{path} exists, and may hold your corrections. Name a new file.")
    merges, rows = merges_of(groups), []
    for field, counts in _counts(base).items():
        into = merges.get(field, {})
        its = [(field, name, count, into.get(name, name)) for name, count in counts.items()]
        rows += sorted(its, key=lambda row: (row[3].casefold(), row[1] != row[3], -row[2]))
    write_csv(path, COLUMNS, rows)


def read_groups(base: Base, path: Path) -> list[Spellings]:
    """A name without a row, or with an empty `into`, stays as it is."""
    table, counts = read_table(files_in(Path())(str(path)), expected=COLUMNS), _counts(base)
    known = {(field, KEY_OF[field](name)): name for field in counts for name in counts[field]}
    done = {(f, KEY_OF[f](name)) for f in counts for name in remembered(base.store, f)}
    said: dict[tuple[NameField, str], tuple[int, str]] = {}
    columns = (map(_unmarked, table.column(name)) for name in ("field", "name", "into"))
    for line, kind, name, into in zip(table.lines, *columns, strict=True):
        where = f"{table.name}, row {line}"
        if not (field := next((each for each in counts if each == kind.casefold()), None)):
            raise InputError(f"{where}: the field is {quoted(kind)}. Write diagnosis or repair.")
        key = field, KEY_OF[field](name)
        if key not in known and key not in done:
            raise InputError(
                f"{where}: no case has the {field} {quoted(name)}. Change only the column into,"
                " or delete the row."
            )
        if key in known and into:
            first, earlier = said.setdefault((field, known[key]), (line, into))
            if earlier != into:
                raise InputError(f"{where}: {quoted(name)} is also in row {first}. Keep one.")
    return _grouped({name: into for name, (_, into) in said.items()}, counts)


def _grouped(
    merges: dict[tuple[NameField, str], str], counts: dict[NameField, dict[str, int]]
) -> list[Spellings]:
    groups: dict[tuple[NameField, str], Spellings] = {}
    for (field, name), into in merges.items():
        group = groups.setdefault((field, KEY_OF[field](into)), Spellings(field, {}, into))
        group.counts[name] = counts[field][name]
    return [each for each in groups.values() if list(each.counts) != [each.into]]


def _counts(base: Base) -> dict[NameField, dict[str, int]]:
    return dict(zip(COLLECTIONS, names_in(base.library()), strict=True))


def _unmarked(cell: str) -> str:
    return cell.removeprefix(TEXT_MARK)
