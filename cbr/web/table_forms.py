"""A form that brings a table."""

from starlette.datastructures import FormData, UploadFile

from casebase.cells.text import quoted
from casebase.errors import InputError
from casebase.tables import CaseTable, TableOptions
from cbr.engine.base import Base
from cbr.engine.reading_import import ReadingsReport, import_readings
from cbr.engine.storing import case_table
from cbr.engine.table_outline import IGNORED
from cbr.web.browsing import pairs
from cbr.web.given import files_of, text_of, texts_of
from cbr.web.importing import Draft, TableReading
from cbr.web.site import Site
from cbr.web.uploads import Uploads, attachment_of, is_archive


def draft_of(form: FormData) -> Draft:
    """The table may come in a zip file, together with its files, as an export does."""
    table, files = table_upload(form), files_of(form, "files")
    if not is_archive(table):
        return Draft(attachment_of(table), Uploads(files), reading_of(form))
    uploads = Uploads([table])
    draft = Draft(uploads.table(quoted(table.filename or "")), uploads, reading_of(form))
    uploads.add(files)
    return draft


def import_readings_of(
    site: Site, base: Base, form: FormData, preview: bool = False
) -> tuple[ReadingsReport, CaseTable]:
    """In turn with other imports."""
    file, files, how = (
        attachment_of(table_upload(form)),
        Uploads(files_of(form, "files")),
        reading_of(form),
    )
    table = case_table(
        base, file, files.attach, how.mapping, how.ignore, how.options, readings=True
    )
    job = site.workers.start(
        site.workers.imports, base, lambda its: import_readings(its, table, preview)
    )
    return job.future.result(), table


def reading_of(form: FormData) -> TableReading:
    """Scripts give `map` and `ignore`; the page gives each `column` a `target`.

    A target that is still the column's `guess` is nobody's choice, and is not remembered as one.
    """
    guessed = dict(zip(texts_of(form, "column"), texts_of(form, "guess"), strict=False))
    chosen = {column: to for column, to in targets_of(form).items() if to != guessed.get(column)}
    if cause := text_of(form, "diagnosis_column"):
        chosen |= dict.fromkeys(texts_of(form, "rival"), IGNORED) | {cause: "diagnosis"}
    update = (text_of(form, "update") or "false").lower()
    if update == "own ids":  # the page's other answer to rows that differ
        update, chosen = "false", chosen | dict.fromkeys(texts_of(form, "id_column"), IGNORED)
    if update not in ("true", "false"):
        raise InputError("update is true or false.")
    return TableReading(
        pairs(texts_of(form, "map"))
        | {c: to for c, to in chosen.items() if to not in ("", IGNORED)},
        (*texts_of(form, "ignore"), *(column for column, to in chosen.items() if to == IGNORED)),
        TableOptions(*(text_of(form, n) for n in ("encoding", "decimal", "date_order", "sheet"))),
        update == "true",
        fresh=text_of(form, "fresh") == "true",
    )


def targets_of(form: FormData) -> dict[str, str]:
    return dict(zip(texts_of(form, "column"), texts_of(form, "target"), strict=False))


def table_upload(form: FormData) -> UploadFile:
    if len(tables := files_of(form, "table")) != 1:
        raise InputError("Upload one file as the table: CSV, TSV, xlsx or JSON Lines.")
    return tables[0]
