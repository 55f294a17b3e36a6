"""What was found and done at each moment of a repair log, or of a table of case points."""

from dataclasses import dataclass, replace

from casebase.assemble import assemble
from casebase.errors import InputError
from casebase.logs.log import Log, date_text
from casebase.model import Case
from casebase.names import SOLUTION, field_named
from casebase.tables.columns import ColumnReader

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
    fields["date"] = list(map(date_text, times))
    fields["machine"] = machines or [""] * len(table)
    kept = {
        _meta_name(title): reader.texts(at, verbatim=True)
        for at, title in enumerate(table.header)
        if title not in columns.values()
    }
    findings = []
    for row, (line, time) in enumerate(zip(table.lines, times, strict=True)):
        values, meta = ({k: v[row] for k, v in part.items() if v[row]} for part in (fields, kept))
        case = assemble(values, {}, meta)
        if "diagnosis" not in columns:
            case = replace(case, diagnosis=case.repair or "")
        findings.append(LoggedFault(line, time, case))
    return findings, columns


def _meta_name(title: str) -> str:
    name = "_".join(title.lower().split())
    return name if name.startswith("meta_") else f"meta_{name}"
