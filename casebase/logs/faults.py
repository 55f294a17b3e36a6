"""A timestamped fault log as cases: joined to a repair log, or cut into episodes."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from casebase.cells.text import MISSING, listed, quoted, tidy
from casebase.counting import counted
from casebase.errors import InputError
from casebase.limits import MAX_CODES, check_limit
from casebase.logs.findings import read_findings
from casebase.logs.log import DAY, Log, are_days, check_same_clock, date_text, rows_by_machine
from casebase.model import Case, Evidence, spelling_key


@dataclass
class Cut:
    """The cases from a log, the column that each field came from, and what was left out."""

    cases: list[Case] = field(default_factory=list)
    columns: list[tuple[str, str, str]] = field(default_factory=list)  # file, column, field
    warnings: list[str] = field(default_factory=list)
    collapsed: int = 0


def without_chatter(times: Iterable[float], codes: Iterable[str], chatter: float) -> list[str]:
    """A code counts again only once it has been absent for more than `chatter` seconds."""
    last_seen: dict[str, float] = {}
    kept = []
    for time, code in zip(times, codes, strict=True):
        if time - last_seen.get(code.casefold(), -np.inf) > chatter:
            kept.append(code)
        last_seen[code.casefold()] = time
    return kept


class FaultLog:
    """`machine` names the one machine of logs that have no column for it."""

    def __init__(self, log: Log, chatter: float, machine: str | None = None) -> None:
        self._log, self._chatter, self._machine = log, chatter, machine
        self._columns = {name: log.require(name) for name in ("date", "codes")}
        # Machines in a column that was not recognised would be mixed up unnoticed.
        if log.find("machine") or (not machine and len(log.table.header) > 2 + len(log.clocks)):
            self._columns["machine"] = self._machine_column(log)
        self._times, self._machines = log.times(), log.machines()
        self._cells = log.table.column(self._columns["codes"])
        if not any(map(_split, self._cells)):
            raise InputError(
                f"{log.table.name} has no codes in column {quoted(self._columns['codes'])}. Name "
                "the column that has them with --map COLUMN=codes."
            )
        self._rows = rows_by_machine(self._machines, self._times)
        self._sorted = {name: self._times[rows] for name, rows in self._rows.items()}

    def joined(self, repairs: Log, look_back: float) -> Cut:
        """A case per repair, with its machine's codes from `look_back` seconds before it."""
        if self._machines and not self._machine:
            self._machine_column(repairs)
        findings, columns = read_findings(repairs)
        name, times = repairs.table.name, np.array([finding.time for finding in findings])
        check_same_clock(self._log, self._times, repairs, times)
        self._check_findings(repairs, columns, {f.case.evidence.machine for f in findings})
        cut = Cut(columns=self._log.read_as(self._columns) + repairs.read_as(columns))
        silent, coinciding, by_day = [], 0, are_days(self._times)
        for finding in findings:
            case, end = finding.case, finding.time
            machine = case.evidence.machine or self._machine
            key = spelling_key(machine or "") if self._machines else ""
            logged = self._sorted.get(key, times[:0])
            # An event stamped with the failure's own time, or only its day, may have come after it.
            first, last = np.searchsorted(logged, [end - look_back, end - end % DAY * by_day])
            coinciding += int(np.searchsorted(logged, end, "right") - last)
            codes = self._codes(self._rows.get(key, np.zeros(0, int))[first:last], cut)
            if not codes and not case.evidence.text:
                silent.append(str(finding.line))
                continue
            # Repairs of one moment share their evidence, so no split may part them.
            source = case.source or f"{machine or name} {case.evidence.date or end}"
            evidence = replace(case.evidence, codes=codes, machine=machine)
            cut.cases.append(replace(case, evidence=evidence, source=source))
        if not cut.cases:
            raise InputError(
                f"No row of {name} has an event of its machine in the look-back window. Check "
                "the machines' names and the times, or give a longer --look-back."
            )
        if silent:
            rows, were = counted(len(silent), "row"), "were" if silent[1:] else "was"
            cut.warnings.append(
                f"{name}: {rows} with no event in the look-back window {were} left "
                f"out: {', '.join(silent[:10])}{', …' if len(silent) > 10 else '.'}"
            )
        if "diagnosis" not in columns:
            cut.warnings.append(
                f"{name} has no diagnosis column, so each repair stands in for one. If a column "
                "holds the fault, name it with --map COLUMN=diagnosis."
            )
        if unlabelled := sum(not case.diagnosis for case in cut.cases):
            cut.warnings.append(
                f"{name}: {counted(unlabelled, 'row has', 'rows have')} no diagnosis. Such a row "
                "is kept with its repair, and has no vote until it is labelled."
            )
        if coinciding:
            cut.warnings.append(
                f"Left out {counted(coinciding, 'event')} stamped with the very time of a failure."
            )
        if are_days(times) and not by_day:
            cut.warnings.append(f"{name} gives no time of day, so each window ends at midnight.")
        return cut

    def episodes(self, quiet: float) -> Cut:
        """Unsolved cases: each machine's events, parted by over `quiet` seconds of silence."""
        cut = Cut(columns=self._log.read_as(self._columns))
        for key, rows in self._rows.items():
            machine = self._machines[rows[0]] if self._machines else self._machine
            for episode in np.split(rows, np.flatnonzero(np.diff(self._sorted[key]) > quiet) + 1):
                if codes := self._codes(episode, cut):
                    date = date_text(self._times[episode[0]])
                    cut.cases.append(Case(Evidence(codes=codes, machine=machine, date=date), ""))
        return cut

    def _codes(self, rows: np.ndarray, cut: Cut) -> tuple[str, ...]:
        events = [(self._times[row], code) for row in rows for code in _split(self._cells[row])]
        codes = without_chatter((e[0] for e in events), (e[1] for e in events), self._chatter)
        where = f"A case from {self._log.table.name}"
        check_limit(where, len(codes), MAX_CODES, "codes", "Shorten --look-back or --quiet.")
        cut.collapsed += len(events) - len(codes)
        return tuple(codes)

    def _machine_column(self, log: Log) -> str:
        if column := log.find("machine"):
            return column
        raise InputError(
            f"{log.table.name} has no column for the machine. Its columns: "
            f"{listed(log.table.header)}. Name it with --map COLUMN=machine or, if all its rows "
            "are of one machine, give --machine NAME."
        )

    def _check_findings(self, log: Log, columns: dict[str, str], machines: set[str | None]) -> None:
        if "diagnosis" not in columns and "repair" not in columns:
            raise InputError(
                f"{log.table.name} has no diagnosis or repair column. Its columns: "
                f"{listed(log.table.header)}. Name one with --map COLUMN=diagnosis."
            )
        if not self._machines and len({spelling_key(name or "") for name in machines}) > 1:
            raise InputError(
                f"{log.table.name} names several machines, but {self._log.table.name} does not say "
                "whose its events are. Add a machine column to it."
            )


def _split(cell: str) -> list[str]:
    """A cell may list several codes. Spaces part nothing, since an alarm may be a phrase."""
    return [code for part in re.split("[,;]", cell) if (code := tidy(part)) not in MISSING]
