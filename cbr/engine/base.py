"""An open case base: the one object that the command line, the web app and scripts call."""

import getpass
import os
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from casebase.errors import InputError
from casebase.export import Format
from casebase.further import check_built
from casebase.in_memory import TableSource, is_frame, plain_fields, table_file
from casebase.model import Case, Evidence, name_key
from casebase.store import cases
from casebase.store.backup import back_up
from casebase.store.cases import STORED, Selection  # noqa: F401 - front ends take them from here
from casebase.store.changes import last_change, types_of
from casebase.store.checking import Checked, check_base, clear_cache
from casebase.store.connection import Store
from casebase.store.history import LogEntry, case_history, log, undo
from casebase.store.investigations import disown_readings
from casebase.store.purging import Erased, purge_cases
from casebase.store.queries import KeptQuery, keep_query
from casebase.store.waiting import PATIENCE_SECONDS, is_busy
from casebase.tables import CaseTable, TableOptions
from cbr.answer import Answer, TableAnswers
from cbr.engine.answering import Answerer, QueryOptions, method_for
from cbr.engine.confirming import confirm, correct_case, revision_on_record
from cbr.engine.costs import read_costs
from cbr.engine.exporting import export_base
from cbr.engine.extraction import Extractor, Row
from cbr.engine.failures import explained
from cbr.engine.following import asked
from cbr.engine.memory import Memory
from cbr.engine.open_base import OpenBase
from cbr.engine.remaining_life import life_at
from cbr.engine.storing import (
    ImportReport,
    add_case,
    add_fields,
    case_table,
    edit_case,
    import_rows,
    import_table,
)
from cbr.engine.typed_names import read_evidence
from cbr.features.extract import Query
from cbr.progress import Progress, silent
from cbr.retrieve.method import Method
from cbr.reuse.risk import Costs

PerFinding = str | Sequence[str | None] | None

KEEP_PATIENCE_SECONDS = 2.0


@dataclass(frozen=True)
class Base(OpenBase):
    """Threads may share one. `dataclasses.replace(base, author=...)` acts for someone else.

    Attributes
    ----------
    store, memory
        The file, and what has been loaded and learned from it.
    author
        Whom changes are logged under.
    progress
        Shows how far long work has come.
    attach
        Turns a file name in a field into its content. A server's knows only uploads.
    scheduler
        The address of a Dask cluster, for long work.
    """

    @classmethod
    def open(
        cls,
        path: str | Path,
        *,
        create: bool = False,
        defer: bool = False,
        author: str | None = None,
        progress: Progress = silent,
        patience: float = PATIENCE_SECONDS,
    ) -> Self:
        """Open a case base.

        Parameters
        ----------
        path
            The case base file.
        create
            Make the file if it is not there.
        defer
            Make it only with the first change, so that refused input leaves no file.
        author
            Whom changes are logged under; by default CBR_AUTHOR, else the login name.
        progress
            Shows how far long work has come.
        patience
            How many seconds to wait for another program that holds the file.
        """
        store = Store(path, create=create, patience=patience)
        if not defer:
            store.create()
        return cls.of(store, author, progress)

    @classmethod
    def of(cls, store: Store, author: str | None = None, progress: Progress = silent) -> Self:
        """The base in a store that is open already.

        Parameters
        ----------
        store
            The open file.
        author, progress
            As for `open`.
        """
        author = author or os.environ.get("CBR_AUTHOR") or _login_name()
        return cls(store, Memory(store, progress), author, progress)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close this thread's connection to the file."""
        self.store.close()

    @property
    def path(self) -> Path:
        """The case base file."""
        return self.store.path

    @property
    def read_only(self) -> bool:
        """Whether the file or its folder cannot be written to."""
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
        after: str | None = None,
        correct: bool = False,
        measurements: Mapping[str, object] | None = None,
        **fields: object,
    ) -> Answer:
        """Answer one query.

        Parameters
        ----------
        method
            A retrieval method or its name; by default the base's own.
        k
            How many cases vote.
        where
            Only cases with these values of fields. A key may end in a comparison: `"date>="`.
        weights
            Use weighted k-NN with these weights, by feature.
        costs
            `costs[truth][action]`, or a frame with a row per truth: for the decision of least risk.
        keep
            Keep the query for `confirm`.
        after, correct
            Follow up this kept query: the fields add to its evidence, or they correct it.
        measurements
            Values by name, for names that cannot be keywords.
        **fields
            Fields of the case table, such as `recording` or `codes`, or measurements.
            A recording, spectrum or series is a path, an array, or a pandas Series or DataFrame.
            `inspection` takes a list or a frame, with the fields of each point and direction.

        Examples
        --------
        >>> with Base.open("pumps.db", create=True) as base:
        ...     _ = base.add(diagnosis="worn seal", codes="E101")
        ...     _ = base.add(diagnosis="cavitation", codes="E204")
        ...     answer = base.diagnose(codes="E204")
        >>> answer.diagnoses[0].diagnosis
        'cavitation'
        """
        costs = read_costs(costs) if is_frame(costs) else costs
        query_options = QueryOptions(method, k, where or {}, weights or {}, costs)
        fields = plain_fields(fields if measurements is None else {**measurements, **fields})
        evidence, earlier = asked(self, fields, after, correct)
        query_options = replace(query_options, follows=earlier, corrects=correct)
        return self.answer(self.query(evidence), query_options, keep)

    def diagnose_table(
        self,
        table: "CaseTable | TableSource",
        *,
        method: str | Method | None = None,
        k: int | None = None,
        where: Mapping[str, object] | None = None,
        keep: bool = False,
    ) -> list[Answer]:
        """Answer each row, or each inspection, in order. A diagnosis in the table is not read.

        Parameters
        ----------
        table
            A file, a DataFrame, or what `table` made of one with `solved=False`.
        method, k, where
            As for `diagnose`.
        keep
            Keep the queries for `confirm`.
        """
        table = table if isinstance(table, CaseTable) else self.table(table, solved=False)
        query_options = QueryOptions(method, k, where or {})
        rows = list(table.queries())
        answers = TableAnswers(
            replace(each, warnings=[*table.hints, *each.warnings])
            for each in self.answers(rows, table.name, query_options, keep)
        )
        if table.row_labels is not None:
            answers.row_labels = table.row_labels[[line - 1 for line, _ in rows]]
        return answers

    def evidence(self, fields: Mapping[str, object]) -> Evidence:
        """Read and check the fields of a query.

        Parameters
        ----------
        fields
            Fields of the case table, and measurements.
        """
        return read_evidence(self, plain_fields(fields))

    def answer(self, query: Query, query_options: QueryOptions, keep: bool = True) -> Answer:
        """Answer a query whose features are at hand.

        Parameters
        ----------
        query
            From `query`.
        query_options
            How to answer.
        keep
            Keep the query for `confirm`.
        """
        if not query.kinds:
            raise InputError(
                "Give some evidence: a recording, spectrum or series, codes, text or measurements."
                " Costs, hours, technicians and other bookkeeping are never compared."
            )
        answer = Answerer(self, query_options).answer(query)
        answer = replace(answer, life=life_at(self, query))
        if not keep:
            return answer
        return self.keep(query, answer, query_options.follows, corrects=query_options.corrects)

    def keep(
        self,
        query: Query,
        answer: Answer,
        follows: KeptQuery | None = None,
        is_work: bool = True,
        corrects: bool = False,
        patience: float | None = KEEP_PATIENCE_SECONDS,
    ) -> Answer:
        """The answer with its `query_id`, unless the base is read-only, full or held by another.

        Parameters
        ----------
        query, answer
            What to keep for `confirm`.
        follows
            The query whose investigation it joins.
        is_work
            Whether it is listed as open work.
        corrects
            Whether it corrects the query that it follows, and so its case. Another machine does.
        patience
            How many seconds the answer may wait for another program that holds the base.
            None is as long as any change would.
        """
        if self.store.read_only:
            return answer
        evidence, votes = query.evidence, {case.id: case.vote for case in answer.cases}
        part_of_more = self.store.db.conn.in_transaction
        try:
            with self.store.writing(patience):
                if follows and name_key(follows.evidence.machine) != name_key(evidence.machine):
                    disown_readings(self.store, follows)
                    corrects = True
                kept = (evidence, answer.to_dict(), votes, query.given, follows, is_work)
                query_id = keep_query(self.store, self.author, *kept)
                left = correct_case(self, follows, query_id) if follows and corrects else []
        except sqlite3.OperationalError as error:
            if part_of_more:
                raise
            held = is_busy(error) and f"the base {explained(error)}"
            why = held or f"{error}. Check the free space."
            warning = f"The query could not be kept for `confirm`: {why}"
            return replace(answer, warnings=[*answer.warnings, warning])
        return replace(answer, query_id=query_id, warnings=[*answer.warnings, *left])

    def answers(
        self, rows: Iterable[Row], name: str, query_options: QueryOptions, keep: bool = False
    ) -> Iterator[Answer]:
        """Answer each row of a table.

        Parameters
        ----------
        rows
            Line numbers with their queries, as from `CaseTable.queries`.
        name
            What to call the table in messages.
        query_options
            How to answer.
        keep
            Keep the queries for `confirm`: all of them or none.
        """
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
        diagnosis: str | Sequence[str],
        *,
        repair: PerFinding = None,
        outcome: PerFinding = None,
        severity: PerFinding = None,
        component: PerFinding = None,
        point: PerFinding = None,
        notes: str | None = None,
        correct: bool = False,
    ) -> Case:
        """Record what was found: the query becomes a case. Confirming again corrects it.

        A query and its follow-ups become one case. What is None stays as it is on record, and ""
        clears it.

        Parameters
        ----------
        query_id
            From the answer, such as "q17".
        diagnosis
            What was really wrong. For several faults give a list, and then a list in the same
            order, with None for a gap, for each of the next five that is known.
        repair, outcome
            The repair that was made, and "fixed", "not-fixed" or "unknown".
        severity
            The size of the fault, such as "7 mil", or a word.
        component, point
            The part at fault, and where it is: by default where the answer put that diagnosis.
        notes
            Anything else.
        correct
            Needed to replace the finding of a monitor's alert.

        Examples
        --------
        >>> with Base.open("fans.db", create=True) as base:
        ...     _ = base.add(diagnosis="loose belt", text="squeals at the start")
        ...     answer = base.diagnose(text="shakes at full speed")
        ...     case = base.confirm(answer.query_id, "unbalance", repair="Clean the blades")
        >>> case.id, case.diagnosis
        (2, 'unbalance')
        """
        solution = {"diagnosis": diagnosis, "repair": repair, "outcome": outcome}
        solution |= {"severity": severity, "component": component, "finding_point": point}
        seen = revision_on_record(self, query_id) if correct else None
        return confirm(self, query_id, solution, notes, seen=seen)

    # Adding

    def table(
        self,
        path: TableSource,
        mapping: Mapping[str, str] | None = None,
        ignore: Collection[str] = (),
        options: TableOptions | None = None,
        solved: bool = True,
        fresh: bool = False,
        readings: bool = False,
    ) -> CaseTable:
        """A table of cases, or of queries.

        Parameters
        ----------
        path
            CSV, TSV, xlsx or JSON Lines, with paths relative to it; or a pandas DataFrame.
        mapping
            The field to read a column as, by column.
        ignore
            Columns to keep out of the evidence.
        options
            Encoding, decimal mark, date order and sheet.
        solved
            False for queries, which need no diagnosis.
        fresh
            Do not read it as the last table with these columns was read.
        readings
            The rows are readings, for `import_readings`.
        """
        # A frame's columns may be numbered.
        mapping, ignore = {str(k): v for k, v in (mapping or {}).items()}, list(map(str, ignore))
        given, known = table_file(path, mapping, ignore), self.measurement_types()
        mapping |= {name: field for name, field in given.mapping.items() if name not in known}
        table = case_table(
            self, given.file, given.attach, mapping, ignore, options, solved, fresh, readings
        )
        table.row_labels = getattr(path, "index", None) if is_frame(path) else None
        return table

    def import_table(
        self,
        table: "CaseTable | TableSource",
        update: bool = False,
        preview: bool = False,
        mapping: Mapping[str, str] | None = None,
        ignore: Collection[str] = (),
    ) -> ImportReport:
        """Add a case for each row: all rows or none. The report's `hints` name unused columns.

        Parameters
        ----------
        table
            A file, a DataFrame, or what `table` made of one.
        update
            Take over the cells that changed in the table since the last import.
        preview
            Change nothing, but report or refuse as the import would.
        mapping, ignore
            As for `table`.
        """
        if not isinstance(table, CaseTable):
            table = self.table(table, mapping, ignore)
        elif mapping or ignore:
            raise InputError("This table is already read, so it is too late to map its columns.")
        return import_table(self, table, update, preview)

    def import_cases(self, new: Iterable[Case], name: str) -> ImportReport:
        """Add cases in one change. Those that an earlier call added are skipped.

        Parameters
        ----------
        new
            The solved cases.
        name
            What to call them in the history and in messages.
        """
        rows = list(enumerate(new, 1))
        types = {name: kind for _, case in rows for name, kind in types_of(case).items()}
        return import_rows(self, self.progress(rows, "Reading cases", len(rows)), name, types)

    def add(self, **fields: object) -> Case:
        """Add one solved case.

        Parameters
        ----------
        **fields
            Fields of the case table, `diagnosis` among them, or measurements. `inspection` is as
            for `diagnose`, and several faults are lists, as for `confirm`.
        """
        return add_fields(self, plain_fields(fields)).case

    def add_case(self, case: Case) -> Case:
        """Add one solved case that is already built, as with several findings.

        Parameters
        ----------
        case
            From `casebase.model`. What is returned also has its number.
        """
        check_built(case)
        return add_case(self, case).case

    # Browsing and correcting

    def cases(self, selection: Selection | None = None) -> Iterator[Case]:
        """The cases, oldest first.

        Parameters
        ----------
        selection
            Which ones; by default the active cases.
        """
        return cases.find_cases(self.store, selection or Selection())

    def diagnoses(self) -> dict[str, int]:
        """Each diagnosis with its number of stored cases, commonest first."""
        return cases.diagnosis_counts(self.store)

    def edit(self, case_id: int, fields: Mapping[str, object], revision: int | None = None) -> Case:
        """Correct a case.

        Parameters
        ----------
        case_id
            The case's number.
        fields
            The new values; an empty one clears its field.
        revision
            Refuse if the case is no longer at this revision.
        """
        return edit_case(self, case_id, plain_fields(fields), revision).case

    def remove(self, *case_ids: int) -> None:
        """Remove cases. `undo` brings them back.

        Parameters
        ----------
        *case_ids
            The cases' numbers.
        """
        listed = ", ".join(map(str, case_ids[:10])) + (", …" if len(case_ids) > 10 else "")
        with self.changing("remove", f"removed case {listed}") as change:
            for case_id in dict.fromkeys(case_ids):
                change.set_state(self.case(case_id).id, "removed")

    def purge(self, *case_ids: int) -> Erased:
        """Erase cases for good, with their history and files. No import brings them back.

        Parameters
        ----------
        *case_ids
            The cases' numbers. Removed cases can be purged too.
        """
        return purge_cases(self.store, self.author, case_ids)

    def history(self, case_id: int | None = None, limit: int = 50) -> list[LogEntry]:
        """Who changed what, and when.

        Parameters
        ----------
        case_id
            All the changes of this case, oldest first.
        limit
            Without a case: how many of the base's changes, newest first.
        """
        return log(self.store, limit) if case_id is None else case_history(self.store, case_id)

    def last_change(self) -> int:
        """The number of the latest change, by which a report can tell that it is out of date."""
        return last_change(self.store)

    def undo(self, change_id: int | None = None) -> LogEntry:
        """Take back a change, unless a later one changed the same field, and return it.

        Parameters
        ----------
        change_id
            From `history`; by default the last that stands.
        """
        return undo(self.store, self.author, change_id)

    def export(self, folder: str | Path, format: Format = "csv") -> int:
        """Write the cases, their files, the register and the settings; return how many cases.

        Parameters
        ----------
        folder
            A new or empty folder.
        format
            Of the table: "csv" or "xlsx".
        """
        return export_base(self.store, Path(folder), format)

    # Safekeeping

    def backup(self, target: str | Path) -> int:
        """Copy the whole base, also while others use it, and return the number of cases.

        Parameters
        ----------
        target
            A new file.
        """
        return back_up(self.store, Path(target))

    def check(self, clear: bool = False) -> Checked:
        """Look for damage in the file, its cases and their attachments.

        Parameters
        ----------
        clear
            First drop what can be computed again.
        """
        if clear:
            clear_cache(self.store)
        return check_base(self.store)

    def method(self, name: str | None = None) -> Method:
        """A method with this base's options for it.

        Parameters
        ----------
        name
            By default, that of the method that answers queries.
        """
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
