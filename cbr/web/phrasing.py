"""The engine's names and messages, in the words of the screen."""

import re

from casebase.names import BEARING_ORDERS, FIELDS, finding_part
from cbr.plant.facts import NUMBERS

_QUOTED = r"""(?:'[^']*'|"[^"]*")+|[^\s'"]*[^\s'".,]"""
_MAPPING = re.compile(rf"([Gg]ive|with|Try)? --map ({_QUOTED})")
_PIECE = re.compile(r"""'([^']*)'|"([^"]*)"|([^'"]+)""")  # of a word quoted for the shell
_INSTEAD = {
    r" `cbr (list|queries|machines list|show|route)[^`]*` [^.]*\.| See `cbr history`\.": "",
    r"`cbr history` shows": "The history shows",
    r" with `cbr review`": "",
    r"`cbr edit` can": "Editing them can",
    r"Release it with `cbr pin --off`": "Unpin it first",
    r"Give --update to": "Turn on “update” to",
    r" --map COLUMN=FIELD corrects a column, and is": " A correction below is",
    r" --map COLUMN=measurement compares a kept one\.": "",
    r"(?<=with these columns was):.*": ". Change any column below.",
    r": cbr edit BASE CASE --diagnosis FAULT": "",
    r"(leave it out|keep the column as bookkeeping) with --ignore( \w+)?": "ignore the column",
    r"--ignore id": "ignore the id column",
    r"--(encoding|decimal|date-order|sheet)\b": r"the “\1” option",
    r"in a sample_rate column or as --set \S+\.": "as the field or column sample_rate.",
    r"--set (\w+)=": r"\1 = ",
}
_LABELS = {name: name.replace("_", " ").capitalize() for name in (*FIELDS, *NUMBERS)} | {
    **{order: order.upper() for order in BEARING_ORDERS},
    "id": "Your own id",
    "text": "Symptom",
    "codes": "Fault codes",
    "rpm": "Speed (rpm)",
    "alarm": "Alarm (mm/s)",
    "trip": "Trip (mm/s)",
    "sample_rate": "Sample rate (Hz)",
    "line_frequency": "Line frequency (Hz)",
}


def label(field: str) -> str:
    """Users' own names stay as they were typed."""
    if field.startswith("order_"):
        return f"{field.removeprefix('order_').replace('_', ' ').capitalize()} (× shaft)"
    if (part := finding_part(field)) and part[1] > 1:
        return f"{label(part[0])} {part[1]}"
    return _LABELS.get(field) or re.sub(r"^(meta|number|category|field):", "", field)


def for_the_web(message: str) -> str:
    """Messages name commands and options, which a page does not have."""
    for pattern, words in _INSTEAD.items():
        message = re.sub(pattern, words, message)
    return _MAPPING.sub(_mapping, message)


def _mapping(found: re.Match[str]) -> str:
    column, _, field = "".join(map("".join, _PIECE.findall(found[2]))).rpartition("=")
    verb = {"Give": "Map", "give": "map", "Try": "Map", "with": "by mapping", None: ", and"}
    return f"{verb[found[1]]} {'it' if column == 'COLUMN' else f'“{column}”'} to {field}"
