"""The import page's names for fields, and what it asks when a table leaves something open."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from casebase.after_repair import COST, DOWNTIME, LABOUR, TECHNICIAN
from casebase.names import FIELDS, GEOMETRY, STATUS
from casebase.tables import Column
from cbr.engine.table_outline import IGNORED
from cbr.web.importing import Preview
from cbr.web.phrasing import for_a_page, label

MOST_MEASUREMENTS = 100  # each column's list holds them all
DECIMALS = {".": "Point: 1,234.5", ",": "Comma: 1.234,5"}
DATE_ORDERS = {"dmy": "Day first: 31/12/2025", "mdy": "Month first: 12/31/2025"}
_GROUPS = {
    "What was seen": {
        "text": "Symptom, in words",
        "codes": "Fault codes",
        "measurement": "A measurement",
        "number": "A measurement: number",
        "category": "A measurement: category",
    },
    "What was found and done": {
        "diagnosis": "Diagnosis (the cause)",
        "repair": "Repair (what was done)",
        "outcome": "Whether it fixed the fault",
        "severity": "Severity",
        "component": "Part at fault",
        "finding_point": "Point of the fault",
        "diagnosis_2": "Second diagnosis",
        "repair_2": "Repair of the second",
    },
    "Where and when": {
        "machine": "Machine",
        "machine_type": "Machine type",
        "date": "Date",
        "inspection": "Inspection (joins its rows)",
        "point": "Measuring point",
        "direction": "Sensor direction",
    },
    "Kept, never compared": {
        "id": "Order or row number",
        "notes": "Notes",
        COST: "Cost",
        LABOUR: "Labour hours",
        DOWNTIME: "Downtime hours",
        TECHNICIAN: "Technician",
        "source": "Recording it was cut from",
        IGNORED: "Keep only, do not compare",
    },
    "Files": {
        "recording": "Recording file",
        "spectrum": "Spectrum file",
        "envelope_spectrum": "Envelope spectrum file",
        "series": "Time series file",
    },
    "Bearing": {
        "bearing": "Bearing part number",
        "bpfo": "Outer race order (BPFO)",
        "bpfi": "Inner race order (BPFI)",
        "bsf": "Ball spin order (BSF)",
        "ftf": "Cage order (FTF)",
        **{name: label(name) for name in GEOMETRY},
    },
}
_NAMES = {target: name for group in _GROUPS.values() for target, name in group.items()}
_GROUPS["About the recording"] = {
    name: label(name)
    for name in FIELDS
    if name not in (*_NAMES, *STATUS) and not name.endswith("_name")
}
# The page says these in its own way: as a badge, a question or a table.
_SAID_OTHERWISE = re.compile(
    r"^Read as work orders\.|^Read as the last table with|was changed on both sides\."
)
_INSTEAD = {
    r"(Name (?:the )?one[^.]*?) with --map COLUMN=(\w+)": r"Choose it under “Use as”",
    r"(?<=has no diagnosis column\.) .*": " Under “Use as”, choose the one that holds the cause.",
    r", or let the repair stand in with --map .*": ".",
    r" If it is the field \w+, give --map .*?(?= To compare it|$)": "",
    r" (To compare it|If it is measured before), give --map .*": r" \1, use it as a measurement.",
    r"leave it out with --ignore": "choose “Keep only” for it",
    r"Send it together with the table": "Add the files below",
}


@dataclass(frozen=True)
class Question:
    name: str  # of the form's field
    text: str
    answers: dict[str, str]
    because: str = ""


def targets(measurements: Collection[str]) -> dict[str, dict[str, str]]:
    """What a column can be used as, in groups."""
    few = 0 < len(measurements) <= MOST_MEASUREMENTS
    return _GROUPS | ({"Measurements of this base": {n: n for n in measurements}} if few else {})


def name_of(target: str) -> str:
    return _NAMES.get(target) or label(target)


def remark_on(column: Column) -> str:
    """What the choice beside it does not say already."""
    if column.field == "measurement" or ": it " in column.how:
        return column.how.rpartition(": ")[2]
    return ""


def notes(messages: Iterable[str]) -> list[str]:
    return [worded(each) for each in messages if not _SAID_OTHERWISE.search(each)]


def worded(message: str) -> str:
    for pattern, words in _INSTEAD.items():
        message = re.sub(pattern, words, message)
    return for_a_page(message)


def question_of(preview: Preview) -> Question | None:
    """For a problem that one choice settles."""
    problem = preview.problem or ""
    if titles := preview.choices.get("diagnosis"):
        return Question("diagnosis_column", "Which column is the diagnosis?", _as_named(titles))
    if titles := preview.choices.get("sheet"):
        return Question("sheet", "Which sheet holds the cases?", _as_named(titles))
    if found := re.match(r"(.*) Write it as year-month-day, or .*--date-order", problem):
        return Question("date_order", "How are the dates written?", DATE_ORDERS, found[1])
    if found := re.match(r"(.*) Write it another way, or .*--decimal", problem):
        return Question("decimal", "Which is the decimal mark?", DECIMALS, found[1])
    if found := re.match(r"(.*) Give --update to", problem):
        answers = {
            "true": "They are the same orders: take over what changed, and keep corrections",
            "own ids": "They are other orders: this table numbers its own rows",
        }
        return Question(
            "update", "Some rows differ from the cases of the same number", answers, found[1]
        )
    return None


def _as_named(titles: list[str]) -> dict[str, str]:
    return {title: title for title in titles}
