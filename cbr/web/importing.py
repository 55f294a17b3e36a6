"""An uploaded table with its files: looked at, mapped, then imported."""

import secrets
import threading
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Generic, Protocol, TypeVar

from casebase.errors import ChoiceError, InputError, NotFoundError
from casebase.model import Attachment
from casebase.tables import CaseTable, Column, TableOptions
from cbr.engine.base import Base
from cbr.engine.storing import ImportReport, case_table
from cbr.engine.table_outline import IGNORED, Outline, Use, outline_of
from cbr.web.jobs import Job
from cbr.web.uploads import Uploads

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
    uses: dict[str, Use] = field(default_factory=dict)  # of each column, even with a problem
    of_orders: bool = False
    choices: dict[str, list[str]] = field(default_factory=dict)  # for "diagnosis" or "sheet"


@dataclass
class Draft:
    """Guesses are followed only where somebody sees them first."""

    table: Attachment
    files: Uploads
    reading: TableReading
    follows_guesses: bool = False
    job: Job[ImportReport] | None = None
    looking: Job[Preview] | None = None
    lock: threading.Lock = field(default_factory=threading.Lock)

    def preview(self, base: Base) -> Preview:
        shown = Preview(mapping=self.reading.mapping, ignore=self.reading.ignore)
        try:
            outline = self._outline(base)
            uses = {
                title: Use("measurement", "recognised")
                if use.basis == "guessed" and not self.follows_guesses
                else use
                for title, use in outline.uses.items()
            }
            shown = replace(shown, uses=uses, of_orders=outline.of_orders)
            shown = replace(
                shown, rows=outline.rows, header=outline.header, first_rows=outline.first_rows
            )
            cases = self.cases(base, outline)
            mapping, ignore = cases.header.choices
            shown = replace(shown, columns=cases.columns, mapping=mapping, ignore=ignore)
            shown = replace(shown, uses=uses | _set_aside(cases, uses))
            try:
                report = base.import_table(cases, self.reading.update, preview=True)
            finally:
                shown = replace(shown, hints=cases.hints)
        except ChoiceError as error:
            return replace(shown, problem=str(error), choices={error.about: error.choices})
        except InputError as error:
            return replace(shown, problem=str(error))
        return replace(shown, report=report)

    def run(self, base: Base) -> ImportReport:
        return base.import_table(self.cases(base), self.reading.update)

    def is_read_as(self, base: Base, shown: Mapping[str, str]) -> bool:
        """Correcting one column can change what another is taken for."""
        try:
            uses = self._outline(base).uses
        except InputError:
            return False
        return all(
            shown.get(title, use.target) in (use.target, "")
            or (use.target, shown[title]) == ("measurement", IGNORED)  # set aside by its cells
            for title, use in uses.items()
        )

    def _outline(self, base: Base) -> Outline:
        how = self.reading
        return outline_of(base, self.table, how.mapping, how.ignore, how.options, how.fresh)

    def cases(self, base: Base, outline: Outline | None = None) -> CaseTable:
        how, mapping = self.reading, self.reading.mapping
        if self.follows_guesses:
            outline = outline or self._outline(base)
            if outline.rivals:
                raise ChoiceError("Say which column is the diagnosis.", "diagnosis", outline.rivals)
            mapping = {**outline.guesses, **mapping}
        self.files.begin_table()
        said = mapping, how.ignore, how.options
        return case_table(base, self.table, self.files.attach, *said, fresh=how.fresh)


def _set_aside(cases: CaseTable, uses: Mapping[str, Use]) -> dict[str, Use]:
    """Columns whose cells, such as row numbers, turned out to be no measurements."""
    kept = {column.name for column in cases.columns if column.field == "meta"}
    return {
        title: Use(IGNORED, use.basis)
        for title, use in uses.items()
        if title in kept and use == Use("measurement", "recognised")
    }


class Worked(Protocol):
    @property
    def job(self) -> Job[Any] | None: ...


Held = TypeVar("Held", bound=Worked)


class Drafts(Generic[Held]):
    """The latest uploads of one kind. One that is being worked on is never dropped."""

    def __init__(self) -> None:
        self._drafts: dict[str, Held] = {}
        self._lock = threading.Lock()

    def keep(self, draft: Held) -> str:
        with self._lock:
            idle = [k for k, each in self._drafts.items() if not each.job or each.job.future.done()]
            for old in idle[: 1 - MOST_DRAFTS]:
                del self._drafts[old]
            key = secrets.token_hex(12)
            self._drafts[key] = draft
            return key

    def get(self, key: str) -> Held:
        if draft := self._drafts.get(key):
            return draft
        raise NotFoundError("That upload is no longer held. Upload it again.")
