"""A form that brings a table."""

from starlette.datastructures import FormData

from casebase.errors import InputError
from casebase.model import Attachment
from casebase.tables import TableOptions
from cbr.plant.machine_table import MachineTable
from cbr.web.browsing import pairs
from cbr.web.given import files_of, text_of, texts_of
from cbr.web.importing import Draft, TableReading
from cbr.web.uploads import Uploads, attachment_of

IGNORED = "ignore"


def draft_of(form: FormData) -> Draft:
    return Draft(_table(form), Uploads(files_of(form, "files")), reading_of(form))


def machine_table_of(form: FormData) -> MachineTable:
    reading = reading_of(form)
    return MachineTable(_table(form), reading.mapping, reading.options)


def reading_of(form: FormData) -> TableReading:
    """Scripts give `map` and `ignore`; the page gives each `column` a `target`."""
    chosen = dict(zip(texts_of(form, "column"), texts_of(form, "target"), strict=False))
    update = (text_of(form, "update") or "false").lower()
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


def _table(form: FormData) -> Attachment:
    if len(tables := files_of(form, "table")) != 1:
        raise InputError("Upload one file as the table: CSV, TSV, xlsx or JSON Lines.")
    return attachment_of(tables[0])
