"""The register's forms: which facts they offer, and what they bring."""

from collections.abc import Mapping

from starlette.datastructures import FormData

from casebase.cells.text import quoted, words_of
from casebase.errors import InputError
from casebase.model import Attachment
from casebase.names import BEARING_ORDERS, GEOMETRY
from casebase.tables import TableOptions
from cbr.plant.bearing_table import BearingTable
from cbr.plant.facts import BELT, COUNTS
from cbr.plant.machine_table import MachineTable
from cbr.web.given import texts_of
from cbr.web.table_forms import reading_of, table_upload
from cbr.web.uploads import attachment_of

GROUPS = {
    "running": ("rpm", "power", "foundation", "side"),
    "limits": ("alarm", "trip"),
    "bearing": ("bearing",),
    "orders": BEARING_ORDERS,
    "geometry": GEOMETRY,
    "parts": (*COUNTS, *BELT, "poles", "line_frequency"),
}


def facts_of(fields: Mapping[str, object], form: FormData) -> dict[str, object]:
    """With the further frequencies that the user named."""
    facts = {name: value for name, value in fields.items() if not name.startswith("_")}
    for name, value in zip(texts_of(form, "_tone"), texts_of(form, "_order"), strict=False):
        words = "_".join(words_of(name))
        if bool(words) != bool(value.strip()):
            raise InputError(
                f"The further frequency {quoted(name or value)} needs both a name and a multiple of"
                " shaft speed."
            )
        if facts.get(fact := f"order_{words}"):
            raise InputError(f"{quoted(name)} is given twice. Give it once.")
        facts |= {fact: value} if words else {}
    return facts


def machine_table_of(form: FormData) -> MachineTable:
    return MachineTable(*_upload(form))


def bearing_table_of(form: FormData) -> BearingTable:
    return BearingTable(*_upload(form))


def _upload(form: FormData) -> tuple[Attachment, dict[str, str], TableOptions]:
    """The page has rows for columns with other titles, which may be left empty."""
    table, reading = table_upload(form), reading_of(form)
    mapping = {column: name for column, name in reading.mapping.items() if column.strip()}
    return attachment_of(table), mapping, reading.options
