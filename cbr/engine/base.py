"""An open case base: the one object that the command line, the web app and scripts call."""

import getpass
import os
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self, cast

from casebase.assemble import Attach
from casebase.errors import InputError, NotFoundError
from casebase.export import export_cases
from casebase.fields import case_from, files_in
from casebase.limits import MAX_TABLE_BYTES
from casebase.model import Case, Evidence, MeasurementType, Outcome
from casebase.store import cases
from casebase.store.backup import back_up
from casebase.store.cases import STORED, Selection
from casebase.store.changes import Change, changing, last_change, types_of
from casebase.store.checking import Checked, check_base, clear_cache
from casebase.store.connection import Store
from casebase.store.history import LogEntry, case_history, log, undo
from casebase.store.queries import keep_query
from casebase.tables import CaseTable, TableOptions
from cbr.answer import Answer
from cbr.engine.answering import Answerer, QueryOptions, method_for
from cbr.engine.confirming import confirm
from cbr.engine.extraction import Extractor, Row
from cbr.engine.memory import Memory
from cbr.engine.storing import ImportReport, add_case, edit_case, import_rows
from cbr.features.extract import Query
from cbr.library import Library
from cbr.plant.register import Register
from cbr.progress import Progress, silent
from cbr.retrieve.method import Method
from cbr.reuse.risk import Costs

ON_DISK = files_in(Path())


@dataclass(frozen=True)
class Base:
    """Threads may share one. `dataclasses.replace(base, author=...)` acts for someone else."""

    store: Store
    memory: Memory
    author: str
    progress: Progress = silent
    # Turns a file name in a field into its content. A server swaps in one that knows only uploads.
    attach: Attach = ON_DISK
    scheduler: str | None = None  # the address of a Dask cluster, for long work

    @classmethod
    def open(
        cls,
        path: str | Path,
        *,
        create: bool = False,
        defer: bool = False,
        author: str | None = None,
        progress: Progress = silent,
    ) -> Self:
        store = Store(path, create=create)
        if not defer:
            store.create()
        return cls.of(store, author, progress)

    @classmethod
    def of(cls, store: Store, author: str | None = None, progress: Progress = silent) -> Self:
        author = author or os.environ.get("CBR_AUTHOR") or _login_name()
        return cls(store, Memory(store, progress), author, progress)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.store.close()

    @property
    def path(self) -> Path:
        return self.store.path

    @property
    def read_only(self) -> bool:
        return self.store.read_only

    def require_writable(self) -> None:
        """Refuse a read-only base now, rather than after long work."""
        self.store.require_writable()

    # Asking

    def diagnose(
        self,
        *,
        method: str | Method | None = None,
        k: int | None = None,
        where: Mapping[str, object] | None = None,
        weights: Mapping[str, float] | None = None,
        costs: Costs | None = None,
        keep: bool = True,
        measurements: Mapping[str, object] | None = None,
        **fields: object,
    ) -> Answer:
        """Answer one query, given as fields of the case table, and keep it for `confirm`."""
        query_options = QueryOptions(method, k, where or {}, weights or {}, costs)
        return self.answer(
            self.query(self.evidence({**(measurements or {}), **fields})), query_options, keep
        )

    def evidence(self, fields: Mapping[str, object]) -> Evidence:
        return case_from(fields, self.attach, self.measurement_types(), solved=False).evidence

    def query(self, evidence: Evidence) -> Query:
        return Extractor(self.store).query(evidence)

    def answer(self, query: Query, query_options: QueryOptions, keep: bool = True) -> Answer:
        if not query.kinds:
            raise InputError(
                "Give some evidence: a recording, a series, codes, text or measurements."
            )
        answer = Answerer(self, query_options).answer(query)
        return self.keep(query, answer) if keep else answer

    def keep(self, query: Query, answer: Answer) -> Answer:
        """The answer with its `query_id`, unless the base is read-only or its disk is full."""
        if self.store.read_only:
            return answer
        votes = {case.id: case.vote for case in answer.cases}
        part_of_more = self.store.db.conn.in_transaction
        try:
            query_id = keep_query(self.store, self.author, query.evidence, answer.to_dict(), votes)
        except sqlite3.OperationalError as error:
            if part_of_more:
                raise
            warning = f"The query could not be kept for `confirm`: {error}. Check the free space."
            return replace(answer, warnings=[*answer.warnings, warning])
        return replace(answer, query_id=query_id)

    def answers(
        self, rows: Iterable[Row], name: str, query_options: QueryOptions, keep: bool = False
    ) -> Iterator[Answer]:
        """For the numbered rows of a table. If they are to be kept, that is all of them or none."""
        answerer = Answerer(self, query_options)
        answered = []
        for line, _, query in Extractor(self.store).queries(rows, f"{name}, row"):
            try:
                answer = answerer.answer(query)
            except InputError as error:
                raise InputError(f"{name}, row {line}: {error}") from None
            if keep and not self.store.read_only:
                answered.append((replace(query, recording=None), answer))
            else:
                yield answer
        if answered:
            with self.store.writing():
                answers = [self.keep(query, answer) for query, answer in answered]
            yield from answers

    def confirm(
        self,
        query_id: str,
        diagnosis: str,
        *,
        repair: str | None = None,
        outcome: str | None = None,
        severity: str | None = None,
        component: str | None = None,
        notes: str | None = None,
    ) -> Case:
        if outcome not in (None, "fixed", "not-fixed"):
            raise InputError(f"An outcome is fixed or not-fixed, not {outcome}.")
        fields = {"repair": repair, "severity": severity, "component": component, "notes": notes}
        found = case_from({"diagnosis": diagnosis, **fields}, self.attach, {})
        return confirm(self, query_id, found, cast("Outcome | None", outcome))

    # Adding

    def table(
        self,
        path: str | Path,
        mapping: Mapping[str, str] | None = None,
        ignore: Collection[str] = (),
        options: TableOptions | None = None,
        solved: bool = True,
    ) -> CaseTable:
        """A table of cases, or of queries, on disk. Paths in it are relative to it."""
        return CaseTable(
            files_in(Path(), MAX_TABLE_BYTES)(str(path)),
            files_in(Path(path).parent),
            self.measurement_types(),
            mapping or {},
            ignore,
            options or TableOptions(),
            solved,
        )

    def import_table(self, table: CaseTable | str | Path, update: bool = False) -> ImportReport:
        table = table if isinstance(table, CaseTable) else self.table(table)
        rows = self.progress(table.cases(), "Reading cases", len(table))
        return import_rows(self, rows, table.name, table.measurement_types, update)

    def import_cases(self, new: Iterable[Case], name: str) -> ImportReport:
        """Add cases in one change. Those that an earlier call added are skipped."""
        rows = list(enumerate(new, 1))
        types = {name: kind for _, case in rows for name, kind in types_of(case).items()}
        return import_rows(self, self.progress(rows, "Reading cases", len(rows)), name, types)

    def add(self, **fields: object) -> Case:
        """Add one solved case, given as fields of the case table."""
        return self.add_case(case_from(fields, self.attach, self.measurement_types()))

    def add_case(self, case: Case) -> Case:
        return add_case(self, case).case

    # Browsing and correcting

    def case(self, case_id: int) -> Case:
        case = cases.get_case(self.store, case_id)
        if case.state == "removed":
            raise NotFoundError(f"Case {case_id} was removed. `cbr history` shows when.")
        return case

    def cases(self, selection: Selection | None = None) -> Iterator[Case]:
        """By default, the active cases."""
        return cases.find_cases(self.store, selection or Selection())

    def diagnoses(self) -> dict[str, int]:
        """Each diagnosis with its number of stored cases, commonest first."""
        return cases.diagnosis_counts(self.store)

    def edit(self, case_id: int, fields: Mapping[str, object], revision: int | None = None) -> Case:
        """Change some fields; an empty value clears one. Refused if `revision` is out of date."""
        return edit_case(self, case_id, fields, revision).case

    def remove(self, *case_ids: int) -> None:
        listed = ", ".join(map(str, case_ids[:10])) + (", …" if len(case_ids) > 10 else "")
        with self.changing("remove", f"removed case {listed}") as change:
            for case_id in dict.fromkeys(case_ids):
                change.set_state(self.case(case_id).id, "removed")

    def history(self, case_id: int | None = None, limit: int = 50) -> list[LogEntry]:
        return log(self.store, limit) if case_id is None else case_history(self.store, case_id)

    def last_change(self) -> int:
        """The number of the latest change, by which a report can tell that it is out of date."""
        return last_change(self.store)

    def undo(self, change_id: int | None = None) -> LogEntry:
        return undo(self.store, self.author, change_id)

    def export(self, folder: str | Path) -> int:
        with self.store.reading():
            return export_cases(self.cases(Selection(STORED)), Path(folder))

    # Safekeeping

    def backup(self, target: str | Path) -> int:
        return back_up(self.store, Path(target))

    def check(self, clear: bool = False) -> Checked:
        if clear:
            clear_cache(self.store)
        return check_base(self.store)

    # For the stages

    def register(self, healthy: Iterable[str] | None = None) -> Register:
        return Register.load(self.store, healthy)

    def changing(self, action: str, summary: str = "") -> AbstractContextManager[Change]:
        return changing(self.store, self.author, action, summary)

    def measurement_types(self) -> dict[str, MeasurementType]:
        return cases.measurement_types(self.store)

    def library(self) -> Library:
        return self.memory.library()

    def method(self, name: str | None = None) -> Method:
        """A method with this base's options for it; by default the one that answers queries."""
        return method_for(self, QueryOptions(name))

    def refresh(self) -> None:
        """Learn now what the next query would otherwise wait for.

        This follows a change that is already saved, and must not make it look failed. The next
        query meets any lasting trouble again, and reports it.
        """
        with suppress(InputError, OSError, MemoryError, sqlite3.Error):
            self.memory.refresh(self.method())


def _login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container may run under a user without a name
        return "unknown"
