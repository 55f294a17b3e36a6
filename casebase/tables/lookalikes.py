"""Columns that are not what they would be taken for: fields under other names, identifiers,
and columns that give the diagnosis away.

A lookalike is judged alone, so it is only pointed out. `work_orders` judges a whole header.
"""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from casebase.cells.dates import looks_like_date
from casebase.cells.text import MISSING, words_of
from casebase.names import FIELDS, near_miss

_OTHER_NAMES = {
    "diagnosis": "fault, fault type, fault class, failure, failure type, failure mode, label, "
    "class, target, cause, root cause, defect, finding, condition",
    "text": "problem, problem description, symptom, symptoms, description, complaint, issue, "
    "observation, short text, fault description",
    "repair": "action, action taken, corrective action, fix, remedy, resolution, solution, "
    "work done, work performed, repair action",
    "outcome": "result, fixed, resolved",
    "machine": "asset, asset id, asset tag, equipment, equipment id, equipment no, machine id, "
    "machine name, machine no, unit id, device, device id, tag, functional location",
    "machine_type": "asset type, equipment type",
    "component": "part, failed part, failed component",
    "date": "timestamp, datetime, date time, day, created, reported, failure date",
    "notes": "note, comment, comments, remark, remarks",
    "codes": "code, fault code, fault codes, error code, error codes, alarm, alarms, alarm code, "
    "alarm codes, dtc, dtcs",
    "recording": "file, file name, path, wav, audio, waveform",
    "inspection": "inspection id, inspection no, visit, visit id, survey",
    "rpm": "shaft speed, rotational speed, rotation speed, motor speed, speed rpm",
    "sample_rate": "fs, sampling rate, sampling frequency, sample rate hz",
}
_FIELD_OF = {
    name.replace(" ", ""): field
    for field, names in _OTHER_NAMES.items()
    for name in names.split(", ")
}
_KEY_NAME = re.compile(
    r"(.+ )?(id|uid|uuid|guid|ident|identifier|#)|unnamed \d+|no|nr|num|number|index|idx|key"
    r"|(work order|wo|order|serial|case|ticket|row|record|job|report|entry|ref|reference)"
    r"( (no|nr|num|number))?|(sample|line|test|run|item) (no|nr|num|number)"
)
_COUNTED = {"hour", "hours", "h", "age", "cycle", "cycles", "days", "weeks", "months", "years"}
_COUNTED |= {"starts", "count", "wear", "temp", "temperature", "load", "speed", "time", "km"}
_FILE = re.compile(r".+\.(wav|flac|mat|tdms|uff|unv|lvm|npy|npz|csv|tsv|txt)", re.IGNORECASE)
_ENOUGH_ROWS = 20  # below this, any sorted measurement may count up by one


def field_like(name: str, cells: Sequence[str]) -> str | None:
    """The field that a column seems to be, by its name or by its first cells."""
    sample = [cell for cell in cells[:200] if cell not in MISSING][:20]
    if sample and all(_FILE.fullmatch(cell) for cell in sample):
        if "spectrum" in (words := words_of(name)) or "fft" in words:
            return "envelope_spectrum" if {"envelope", "env"} & set(words) else "spectrum"
        return "series" if {"series", "cycle", "telemetry"} & set(words_of(name)) else "recording"
    if sample and all(map(looks_like_date, sample)):
        return "date"
    if field := _FIELD_OF.get("".join(words_of(name))) or near_miss(name, FIELDS):
        return field
    if "rpm" in re.findall("[a-z]+", name.casefold()):
        return "rpm"
    wordy = len(set(sample)) >= 5 and sum(cell.count(" ") for cell in sample) >= 3 * len(sample)
    return "text" if wordy else None


def is_key_name(name: str) -> bool:
    """Such as "serial no": its digits are a label, not an amount. A bare "index" may be either."""
    words = " ".join(words_of(name))
    return bool(_KEY_NAME.fullmatch(words)) and words not in (
        "no",
        "num",
        "number",
        "index",
        "order",
    )


def identifies_rows(name: str, values: np.ndarray | list[str | None], first: bool) -> bool:
    """Whether a column only tells rows apart. `first` says that it is the leftmost."""
    words = words_of(name)
    # NO in capitals is a gas.
    named = bool(_KEY_NAME.fullmatch(" ".join(words))) and (name != "NO" or first)
    if isinstance(values, list):
        present = [value for value in values if value is not None]
        return len(set(present)) == len(present) >= (1 if named else _ENOUGH_ROWS)
    numbers = values[~np.isnan(values)]
    if not len(numbers) or (numbers[:100] % 1).any() or (numbers % 1).any():
        return False
    if named:
        return True
    if _COUNTED & set(words) or name.endswith((")", "]")):
        return False
    if len(numbers) < (_ENOUGH_ROWS // 2 if first and numbers.min() in (0, 1) else _ENOUGH_ROWS):
        return False
    return bool(np.ptp(numbers) + 1 == len(numbers) == len(np.unique(numbers)))


def gives_away(values: np.ndarray | list[str | None], diagnoses: list[str]) -> bool:
    """Whether the column alone tells the diagnosis, in too many rows for that to be chance."""
    step = len(diagnoses) // 5000 + 1
    column = values[::step] if isinstance(values, list) else values[::step].tolist()
    pairs = [
        (value, diagnosis)
        for value, diagnosis in zip(column, diagnoses[::step], strict=True)
        if value is not None and value == value and diagnosis
    ]
    counts = Counter(diagnosis for _, diagnosis in pairs)
    if len(counts) < 2 or len(pairs) < max(8, 3 * len(counts)):
        return False
    likeliest = dict(sorted(((v, n) for (v, _), n in Counter(pairs).items()), key=lambda p: p[1]))
    if len(pairs) - sum(likeliest.values()) > 0.02 * (len(pairs) - max(counts.values())):
        return False
    if 3 * len(likeliest) <= len(pairs):
        return True
    changes = sum(one[1] != other[1] for one, other in pairwise(sorted(pairs)))
    return not isinstance(values, list) and changes < len(counts) and min(counts.values()) >= 5
