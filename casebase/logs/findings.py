"""What was found and done at each moment of a repair log, or of a table of case points."""

from dataclasses import dataclass, replace

from casebase.after_repair import AMOUNTS, figure_named
from casebase.assemble import assemble
from casebase.errors import InputError
from casebase.logs.log import Log, date_text
from casebase.model import Case
from casebase.names import SOLUTION, field_named
from casebase.tables.causes import apart_from_catch_alls
from casebase.tables.columns import ColumnReader
from casebase.tables.spent import Kept, amounts_in
from casebase.tables.table import Table

_GUESSED = ("diagnosis", "repair")
_CARRIED = (*SOLUTION, "id", "machine_type", "text", "source", "notes")


@dataclass(frozen=True)
class LoggedFault:
    line: int
    time: float
    case: Case  # as yet without the log's evidence


def read_findings(log: Log) -> tuple[list[LoggedFault], dict[str, str]]:
    """A finding per row, and the column that each field came from.

    Other columns become bookkeeping, never measurements: they were written after the failure.
    """
    table, times, machines = log.table, log.times().tolist(), log.machines()
    named = {field_named(log.mapped.get(title, title)): title for title in table.header}
    named |= {field: log.find(field) or "" for field in (*_GUESSED, "date", "machine")}
    columns = {f: title for f in (*_CARRIED, "date", "machine") if (title := named.get(f))}
    for title, target in log.mapped.items():
        if title not in columns.values() and target.casefold() != "meta":
            raise InputError(
                f"--map {title}={target}: in {table.name} a column can be mapped to one each of "
                f"date, machine, {', '.join(_CARRIED)}, or to meta."
            )
    reader = ColumnReader(table, False)
    fields = {f: reader.field(table.index(columns[f]), f) for f in _CARRIED if f in columns}
    catch_alls = {}
    if "diagnosis" in fields and field_named(columns["diagnosis"]) != "diagnosis":
        fields["diagnosis"], words = apart_from_catch_alls(fields["diagnosis"])
        catch_alls[_meta_name(columns["diagnosis"])] = words
    fields["date"] = list(map(date_text, times))
    fields["machine"] = machines or [""] * len(table)
    kept = catch_alls | {
        name: values
        for at, title in enumerate(table.header)
        if title not in columns.values()
        for name, values in _kept(table, at).items()
    }
    findings = []
    for row, (line, time) in enumerate(zip(table.lines, times, strict=True)):
        values = {field: cells[row] for field, cells in fields.items() if cells[row]}
        meta = {name: text for name, cells in kept.items() if (text := cells[row])}
        case = assemble(values, {}, meta)
        if "diagnosis" not in columns:
            case = replace(case, diagnosis=case.repair or "")
        findings.append(LoggedFault(line, time, case))
    return findings, columns


def _kept(table: Table, at: int) -> Kept:
    reader, title = ColumnReader(table, False), table.header[at]
    kept = {_meta_name(title): reader.texts(at, verbatim=True)}
    if figure := figure_named(title):
        name = figure[0]
        kept |= amounts_in(table, at, name) if name in AMOUNTS else {name: reader.texts(at)}
    return kept


def _meta_name(title: str) -> str:
    name = "_".join(title.lower().split())
    return name if name.startswith("meta_") else f"meta_{name}"
