"""An uploaded table with its files: looked at, mapped, then imported."""

import secrets
import threading
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import islice

from casebase.errors import InputError, NotFoundError
from casebase.model import Attachment
from casebase.tables import CaseTable, Column, TableOptions, read_table
from casebase.tables.header import expected_titles
from casebase.tables.layout import take_units
from casebase.tables.remembered import told_apart
from cbr.engine.base import Base
from cbr.engine.storing import ImportReport, case_table
from cbr.web.jobs import Job
from cbr.web.uploads import Uploads

ROWS_SHOWN = 3
MOST_DRAFTS = 8


@dataclass(frozen=True)
class TableReading:
    """What the user has said about how to read a table."""

    mapping: Mapping[str, str] = field(default_factory=dict)
    ignore: tuple[str, ...] = ()
    options: TableOptions = field(default_factory=TableOptions)
    update: bool = False
    fresh: bool = False  # without what the base remembers of a table with these columns


@dataclass(frozen=True)
class Preview:
    """`problem` says why the table cannot be imported as it is read now."""

    rows: int = 0
    header: tuple[str, ...] = ()
    first_rows: list[list[str]] = field(default_factory=list)
    columns: list[Column] = field(default_factory=list)
    hints: list[str] = field(default_factory=list)
    problem: str | None = None
    mapping: Mapping[str, str] = field(default_factory=dict)  # given or remembered
    ignore: tuple[str, ...] = ()
    report: ImportReport | None = None  # what the import would do


@dataclass
class Draft:
    table: Attachment
    files: Uploads
    reading: TableReading
    job: Job[ImportReport] | None = None

    def cases(self, base: Base) -> CaseTable:
        how = self.reading
        attach, said = self.files.attach, (how.mapping, how.ignore, how.options)
        return case_table(base, self.table, attach, *said, fresh=how.fresh)

    def preview(self, base: Base) -> Preview:
        shown = Preview(mapping=self.reading.mapping, ignore=self.reading.ignore)
        try:
            expected = expected_titles(*base.measurement_types(), *self.reading.mapping)
            table = read_table(self.table, self.reading.options, expected)
            take_units(table)
            first_rows = [cells for _, cells in islice(table, ROWS_SHOWN)]
            header = told_apart(table.header)
            shown = replace(shown, rows=len(table), header=header, first_rows=first_rows)
            cases = self.cases(base)
            mapping, ignore = cases.header.choices
            shown = replace(
                shown, columns=cases.columns, hints=cases.hints, mapping=mapping, ignore=ignore
            )
            report = base.import_table(cases, self.reading.update, preview=True)
        except InputError as error:
            return replace(shown, problem=str(error))
        return replace(shown, report=report)

    def run(self, base: Base) -> ImportReport:
        return base.import_table(self.cases(base), self.reading.update)


class Drafts:
    """The latest uploads from the import page. An import that is under way is never dropped."""

    def __init__(self) -> None:
        self._drafts: dict[str, Draft] = {}
        self._lock = threading.Lock()

    def keep(self, draft: Draft) -> str:
        with self._lock:
            idle = [k for k, each in self._drafts.items() if not each.job or each.job.future.done()]
            for old in idle[: 1 - MOST_DRAFTS]:
                del self._drafts[old]
            key = secrets.token_hex(12)
            self._drafts[key] = draft
            return key

    def get(self, key: str) -> Draft:
        if draft := self._drafts.get(key):
            return draft
        raise NotFoundError("That upload is no longer held. Upload the table again.")
