"""The engine's names and messages, in the words of the screen."""

import re
from collections.abc import Mapping
from typing import Any

from casebase.after_repair import AMOUNTS
from casebase.names import BEARING_ORDERS, FIELDS, finding_part
from cbr.plant.facts import NUMBERS

_QUOTED = r"""(?:'[^']*'|"[^"]*")+|[^\s'"]*[^\s'".,]"""
_MAPPING = re.compile(rf"([Gg]ive|with|Try)? --map ({_QUOTED})")
_PIECE = re.compile(r"""'([^']*)'|"([^"]*)"|([^'"]+)""")  # of a word quoted for the shell
# As in "rpm: …", "P-101: rpm is …" and "P-101, 'rpm': …".
_SUBJECT = re.compile(r"(?:^'?|(?<=: )|(?<=, )')(\w+)'?(?=: | is (?:-?\d|given twice))")
# What is quoted, or part of a file's name, is the user's own.
_WORD = re.compile(r"""(?<!\w)'[^']*'|"[^"]*"|“[^”]*”|[\w/\\-]+(?:\.\w+)*""")
_KEEPER = "whoever runs this server"
_AMBIGUOUS = r"is ambiguous: the mark may set off thousands \((.+?)\) or decimals \((.+?)\)\..*? ,"
_IN_TABLE = r"(, (?:row|line) \d.*)"
# In this order. tests/web/test_messages.py finds any message that is missing here.
_INSTEAD = {
    # Commands
    r" ?`cbr ((\w+ )?list|alerts streams|queries|work|show|route)[^`]*` [^.]*\.": "",
    r" See `cbr [\w ]+`\.| `cbr (label|models rank)` (lists them|does that)\.": "",
    r"`cbr history` shows": "The history shows",
    r" with `cbr review`| for `confirm`": "",
    r"`cbr edit` can": "Editing them can",
    r"`cbr edit` corrects a case": "Edit it to correct it",
    r"Give its cause with `cbr edit[^`]*`": "Type its cause",
    r"`cbr label` suggests": "“Causes”, under Maintain, suggests",
    r"`cbr undo` takes": "Undo takes",
    r"`cbr restore BASE CASE` brings": "The history can bring",
    r"Release it with `cbr pin --off`": "Unpin it first",
    r"Keep one with `cbr machines remove`": "Merge them, or remove one",
    r"as `cbr export` writes": "as an export writes",
    r"`cbr bearings import` adds it to the catalogue; or give": (
        "Import it in a bearing catalogue, or give"
    ),
    r"`cbr bearings import` takes the makers' figures": "A bearing catalogue can give them",
    r"Import the maker's with `cbr bearings import`": "Import the maker's in a bearing catalogue",
    r"([Rr])un `cbr (check|embeddings fetch)[^`]*`": lambda m: f"{'Tt'[m[1] == 'r']}ell {_KEEPER}",
    r"choose one again with `cbr models use`": "it needs training again",
    r"Train it again with `cbr models use`": "It needs training again",
    r" In a small base, let a single case count: cbr .*| Set one with: cbr .*": "",
    r", or name the healthy diagnoses with `cbr machines healthy`": "",
    # Options of an import
    _IN_TABLE + _AMBIGUOUS: r"\1can be read as \2 or \3. Choose the table's “Decimal mark”.",
    _IN_TABLE + r"or give a table --date-order.*? mdy": r"\1or choose the table's “Date order”",
    r"Give --update to": "Tick “Update” to",
    r" That needs no --update\.": "",
    r" --map COLUMN=FIELD corrects a column, and is": " A correction below is",
    r" --map COLUMN=measurement compares a kept one\.": "",
    r"(?<=with these columns was):.*": ". Change any column below.",
    r"(leave it out|keep the column as bookkeeping) with --ignore( \w+)?": "ignore the column",
    r"--ignore \S+(?= if)": "ignore the id column",
    r"Rename them, or give --map;": "Rename them;",
    r"Rename one, or give --map COLUMN=NAME": "Rename one",
    r"--map ([^=]+)=(.+?): ": r"“\1” cannot be read as \2: ",
    r"give --encoding|name (its|the file's) encoding with --encoding": "choose its “Encoding”",
    r"Choose one with --sheet": "Name one as its “Sheet”",
    r"--sheet names": "“Sheet” names",
    r"--decimal (?=is)": "“Decimal mark” ",
    r"--date-order (?=is|gives)": "“Date order” ",
    # Fields of a form
    _AMBIGUOUS: lambda m: f"can be read in two ways. Write {m[1]} or {float(m[2]):g}.",
    r", or give a table --date-order.*? mdy": "",
    r"in a sample_rate column or as --set \S+\.": "such as 12000, as its sample_rate.",
    r"Choose with the field channel, as in --set channel=": "Choose one as its “Channel”, such as ",
    r"as in --set unit=": "as a “Unit” such as ",
    r" \(--(recording|spectrum|series|codes|text|set NAME=VALUE)\)": "",
    r"Give a spectrum with --spectrum": "Give it as a spectrum",
    r"`(channel|channel_names)`": r"\1",
    r"say that it is a new diagnosis, with --new": "say that it is a new diagnosis, with new=true",
    r"To replace that, give --correct": "To replace that, send its revision",
}
# What a script can act on, and someone at a page cannot.
_ON_A_PAGE = {
    r"say that it is a new diagnosis, with new=true": "tick “A new diagnosis”",
    r"To replace that, send its revision": "Load the page again to correct that",
    r"^inspection, row (\d+)": r"Further point \1",
    r"Give it as NAME=VALUE": "Type its name beside it",
    r"start the server with a higher --max-upload": f"ask {_KEEPER} to allow more",
    r"Sign in, or send a token.*": "Sign in first.",
    r"(?i:(give|state|as|or|correct)) rpm\b": r"\1 the shaft speed",
    r"(?<=speed) as the shaft speed": "",
    r" and order_NAME": " and further orders",
    r"Save it as UTF-8 or, for a table,": (
        "Check that it is the right file. If so, export it again or, if it is a table to import,"
    ),
}
_LABELS = {name: name.replace("_", " ").capitalize() for name in (*FIELDS, *NUMBERS, *AMOUNTS)} | {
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
    """Messages name commands and options, which neither a page nor the API has."""
    return _MAPPING.sub(_mapping, _reworded(message, _INSTEAD))


def for_a_page(message: str) -> str:
    """A page also has its own names for the fields."""
    message = _reworded(for_the_web(message), _ON_A_PAGE)
    if found := _subject(message):
        name = "Shaft speed" if found[1] == "rpm" else label(found[1])
        message = message[: found.start()] + name + message[found.end() :]
    return _WORD.sub(_plain_word, message)


def field_meant(message: str) -> str | None:
    """The field that a refusal is about, if it may be one of a form's."""
    if found := _subject(message):
        return found[1]
    name, colon, _ = message.partition(": ")
    return name if colon else None


def _subject(message: str) -> re.Match[str] | None:
    found = _SUBJECT.search(message)
    return found if found and _is_field(found[1]) else None


def _is_field(name: str) -> bool:
    return name in _LABELS or name.startswith("order_")


def _plain_word(found: re.Match[str]) -> str:
    word = found[0]
    if word in BEARING_ORDERS:
        return label(word)
    return word.removeprefix("order_").replace("_", " ") if _is_field(word) else word


def _reworded(message: str, changes: Mapping[str, Any]) -> str:
    for pattern, words in changes.items():
        message = re.sub(pattern, words, message)
    return message


def _mapping(found: re.Match[str]) -> str:
    column, _, field = "".join(map("".join, _PIECE.findall(found[2]))).rpartition("=")
    verb = {"Give": "Map", "give": "map", "Try": "Map", "with": "by mapping", None: ", and"}
    return f"{verb[found[1]]} {'it' if column == 'COLUMN' else f'“{column}”'} to {field}"
