"""What an import tells of the rows that the base had met before."""

from casebase.cells.text import quoted
from casebase.store.importing import Imported

NAMED = 10


def reimport_warnings(done: Imported, name: str) -> list[str]:
    warnings = []
    if done.reread:
        warnings.append(
            f"{name}: {_rows(done.reread)} imported before under another mapping, and read anew."
            " That needs no --update. Corrections made since stay, and `cbr undo` takes it back."
        )
    if removed := [each for each in done.removed if each.case]:
        cases = _some([f"row {each.row} (case {each.case})" for each in removed])
        warnings.append(
            f"{name}: {_rows(len(removed))} left out as removed: {cases}."
            " `cbr restore BASE CASE` brings a case back."
        )
    if purged := [f"row {each.row}" for each in done.removed if not each.case]:
        why = "as purged, or as removed before an export"
        warnings.append(f"{name}: {_rows(len(purged))} left out {why}: {_some(purged)}.")
    return warnings + [
        f"{name}, row {each.row}: {each.field} of case {each.case} was changed on both sides."
        f" Kept the base's {quoted(each.base)}; the table has {quoted(each.table)}."
        for each in done.conflicts
    ]


def _rows(count: int) -> str:
    return "1 row was" if count == 1 else f"{count:,} rows were"


def _some(names: list[str]) -> str:
    more = f" and {len(names) - NAMED:,} more" if len(names) > NAMED else ""
    return ", ".join(names[:NAMED]) + more
