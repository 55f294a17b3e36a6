"""Adding and editing cases. Features are computed first, so that the write lock is held briefly."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from casebase.assemble import Attach
from casebase.changed import changed
from casebase.errors import InputError
from casebase.fields import case_from
from casebase.findings import check_findings, diagnoses_of, merged
from casebase.model import Attachment, Case, MeasurementType
from casebase.signal_files import as_found
from casebase.store.bookkeeping import compare, layouts, remember, uncompared
from casebase.store.carried import Carried
from casebase.store.cases import get_case, holds_kind
from casebase.store.changes import Change, types_of
from casebase.store.documents import COMPARED
from casebase.store.edits import Choices, case_at, merged_edit
from casebase.store.features import cache_key, save_features
from casebase.store.importing import Imported, import_cases
from casebase.store.origins import Source
from casebase.store.renames import Renames
from casebase.store.staging import Prepared
from casebase.tables import CaseTable, TableOptions
from casebase.tables.remembered import layout_like
from cbr.engine.exporting import Arrivals, carried_by
from cbr.engine.extraction import Extractor, Row, packed
from cbr.engine.open_base import OpenBase
from cbr.engine.reimport import reimport_warnings
from cbr.engine.respelling import as_spelt, new_spellings, respell, spellings_kept
from cbr.engine.typed_names import as_in_tables
from cbr.features.extract import FEATURE_VERSION, Query
from cbr.kinds import KINDS

ROWS_NAMED = 10
FIGURES = re.compile(r"\d+\.\d+|[\d,]+(?= ?(rpm|Hz|%|times))")


@dataclass(frozen=True)
class ImportReport(Imported):
    warnings: list[str]
    unlabelled: int = 0  # of the table's cases, those without a diagnosis
    hints: list[str] = field(default_factory=list)  # on how the table was read


@dataclass(frozen=True)
class StoredCase:
    """A case as the base now holds it, and what was amiss with its files."""

    case: Case
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class EditedCase(StoredCase):
    changed: bool = True
    merged: bool = False  # with what someone else had saved meanwhile
    respelt: int = 0  # how many other cases took a diagnosis's new spelling


class RowWarnings:
    """What was amiss with a table's rows. A warning that recurs with other figures comes once."""

    def __init__(self, table: str) -> None:
        self._table = table
        self._warned: dict[str, tuple[str, list[int]]] = {}

    def add(self, line: int, warnings: Iterable[str]) -> None:
        for warning in warnings:
            self._warned.setdefault(FIGURES.sub("", warning), (warning, []))[1].append(line)

    def texts(self) -> list[str]:
        return [
            f"{self._table}, row {line}: {text}{_likewise(more)}"
            for text, (line, *more) in self._warned.values()
        ]


def add_case(base: OpenBase, case: Case) -> StoredCase:
    store = base.store
    store.require_writable()
    case = Renames.of(store).case(replace(case, findings=merged(case.findings)))
    check_findings(case.findings, base.register().healthy)
    _check_new_names(base, types_of(case))
    key_before, query = cache_key(store), whole(base.query(case.evidence))
    with base.changing("add") as change:
        case = base.case(change.add(case))
        if cache_key(store) == key_before:
            save_features(store, case.id, FEATURE_VERSION, packed(query))
        compare(change, uncompared(store) & types_of(case).keys())
        change.describe(f"added case {case.id}: {diagnoses_of(case)}")
    return StoredCase(case, query.warnings_for_a_case)


def add_fields(base: OpenBase, fields: Mapping[str, object], uuid: str | None = None) -> StoredCase:
    fields, healthy = as_in_tables(base, fields), base.register().healthy
    case = case_from(fields, base.attach, base.measurement_types(), healthy=healthy)
    return add_case(base, replace(case, uuid=case.uuid or uuid))


def edit_case(
    base: OpenBase,
    case_id: int,
    fields: Mapping[str, object],
    revision: int | None = None,
    choices: Choices | None = None,
    exact: bool = False,
) -> EditedCase:
    """Change some fields, as `casebase.changed` does, and merge with what was saved after
    `revision`. Where both changed a field and none of the `choices` says which stays, the edit
    is refused.

    A diagnosis that is only spelt differently is respelt in all cases, if that is the whole edit
    or the spelling is meant to be `exact`.
    """
    store, read = base.store, base.case(case_id)
    if revision is not None:
        read = case_at(store, case_id, revision)
    typed = changed(read, as_in_tables(base, fields), base.attach, base.measurement_types())
    typed = replace(typed, id=case_id, uuid=read.uuid, revision=read.revision)
    spellings = new_spellings(read, typed) if exact or as_spelt(typed, read) == read else {}
    while True:
        saved = base.case(case_id)
        outdated = saved.revision != read.revision
        case = merged_edit(store, read, saved, typed, choices) if outdated else typed
        case, hints = spellings_kept(store, case, spellings)
        if case == saved:
            return EditedCase(saved, hints, changed=False)
        if case.findings != saved.findings:
            check_findings(case.findings, base.register().healthy)
        _check_new_names(base, types_of(case))
        key_before = cache_key(store)
        query = base.query(case.evidence) if case.evidence != saved.evidence else None
        if query and query.unread and set(query.unread) - set(base.query(saved.evidence).unread):
            whole(query)
        with store.writing():
            if base.case(case_id).revision != saved.revision:
                continue  # saved while the files were read
            with base.changing("edit", f"edited case {case_id}") as change:
                respelt = respell(change, spellings, case_id)
                change.update(case)
                if query and cache_key(store) == key_before:
                    save_features(store, case_id, FEATURE_VERSION, packed(query))
                compare(change, uncompared(store) & (types_of(case).keys() - types_of(saved)))
            warnings = (*hints, *(query.warnings_for_a_case if query else ()))
            return EditedCase(get_case(store, case_id), warnings, True, outdated, respelt)


def case_table(
    base: OpenBase,
    file: Attachment,
    attach: Attach,
    mapping: Mapping[str, str],
    ignore: Collection[str],
    options: TableOptions | None,
    solved: bool = True,
    fresh: bool = False,
    readings: bool = False,
) -> CaseTable:
    """A table as this base reads it: like the last with these columns, unless it is `fresh`."""
    known, healthy = base.measurement_types(), base.register().healthy
    solved = solved and not readings
    earlier = () if fresh or readings else layouts(base.store)
    return CaseTable(
        file, attach, known, mapping, ignore, options, solved, healthy, as_found, earlier, readings
    )


def import_table(base: OpenBase, table: CaseTable, update: bool, preview: bool) -> ImportReport:
    """The same change remembers how the table was read."""
    store, header = base.store, table.header
    layout, known = header.layout, layouts(store)
    like = layout_like(list(layout.read_as), known, solved=True)
    is_news = layout != like if like else not layout.is_plain
    left_out = uncompared(store, table.measurement_types)
    on_purpose = left_out & header.stated_measurements
    carried = carried_by(table)
    arrivals = Arrivals(store, carried or Carried())
    extractor = Extractor(store, left_out - on_purpose - arrivals.new.get(COMPARED, {}).keys())
    extractor.register = arrivals.register
    table.hints += arrivals.hints

    def alongside(change: Change) -> None:
        arrivals.put(change)
        compare(change, on_purpose)
        if is_news:
            remember(change, layout)

    report = import_rows(
        base,
        base.progress(table.cases(), "Reading cases", len(table)),
        table.name,
        table.measurement_types,
        extractor,
        update=update,
        source=Source(header.cells, table.digest, arrivals.register.healthy),
        alongside=alongside if is_news or on_purpose or arrivals.new else None,
        carried=carried,
        preview=preview,
    )
    warnings = arrivals.warnings + report.warnings
    return replace(report, unlabelled=table.unlabelled, warnings=warnings, hints=table.hints)


def import_rows(
    base: OpenBase,
    rows: Iterable[Row],
    name: str,
    types: Mapping[str, MeasurementType],
    extractor: Extractor | None = None,
    **options: Any,
) -> ImportReport:
    """The `options` are those of the store's `import_cases`."""
    extractor = extractor or Extractor(base.store, uncompared(base.store, types))
    _check_new_names(base, types)
    warned = RowWarnings(name)
    healthy = base.register().healthy

    def prepared() -> Iterator[Prepared]:
        queries = extractor.in_bulk(rows, f"{name}, row", base.scheduler)
        for line, case, query in queries:
            try:
                check_findings(case.findings, healthy)
                whole(query)
            except InputError as error:
                raise InputError(f"{name}, row {line}: {error}") from None
            warned.add(line, () if case.simulated else query.warnings_for_a_case)
            yield line, case, packed(query)

    done = import_cases(
        base.store,
        prepared(),
        name=name,
        author=base.author,
        types=types,
        feature_version=FEATURE_VERSION,
        **options,
    )
    return ImportReport(**vars(done), warnings=reimport_warnings(done, name) + warned.texts())


def whole(query: Query) -> Query:
    """A query may do without a file that cannot be read. A new case must not."""
    if query.unread:
        raise InputError(query.unread[0])
    return query


def _check_new_names(base: OpenBase, measurements: Iterable[str]) -> None:
    for name in sorted(set(measurements) - base.measurement_types().keys() - KINDS.keys()):
        if holds_kind(base.store, name):
            raise InputError(
                f"In this base {name} is a kind of evidence, not a measurement. Use a program that"
                " registers it, or give the measurement another name."
            )


def _likewise(lines: list[int]) -> str:
    more = f" and {len(lines) - ROWS_NAMED:,} more" if len(lines) > ROWS_NAMED else ""
    return f" Likewise row {', '.join(map(str, lines[:ROWS_NAMED]))}{more}." if lines else ""
