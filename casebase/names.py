"""What a name in a table's header, or in `--set NAME=VALUE`, stands for."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Literal, NamedTuple

from rapidfuzz.distance import OSA

from casebase.after_repair import figure_named, is_after_repair
from casebase.cells.text import CellError, quoted, tidy, words_of
from casebase.model import SIGNALS, VELOCITY, Attachment, MeasurementType, spelling_key

SOLUTION = ("diagnosis", "repair", "outcome", "severity", "component")
OF_FINDING = (*SOLUTION, "finding_point")
OF_SENSOR = ("direction", "bearing")
TACHOMETER = ("tachometer", "pulses_per_turn")
RECORDING_DETAILS = ("channel", "channel_names", "sample_rate", "quantity", "unit", *TACHOMETER)
BEARING_ORDERS = ("bpfo", "bpfi", "bsf", "ftf")
GEOMETRY = ("balls", "ball_diameter", "pitch_diameter", "contact_angle")
STATUS = ("case_uuid", "case_state", "case_state_reason", "case_pinned", "case_simulated")
_SPECTRA = ("spectrum", "spectrum_name", "envelope_spectrum", "envelope_spectrum_name")
FIELDS = (
    *("id", "inspection", "machine", "machine_type", "point", "direction", "date"),
    *OF_FINDING,
    *("text", "codes", "series", "series_name", "recording", "recording_name", *_SPECTRA),
    *RECORDING_DETAILS,
    "sheet",
    *("rpm", "line_frequency", "poles", "bearing"),
    *BEARING_ORDERS,
    *GEOMETRY,
    *("source", "notes"),
    *STATUS,
)
FILES = (*SIGNALS, "series")
# A base may know these as measurements, and there they stay so.
YIELDING = {"inspection", "finding_point", *OF_SENSOR, *_SPECTRA}
# The fields that `kinds.register_field` added, each with the type of its content.
REGISTERED: dict[str, type] = {}
_NUMERIC = {"sample_rate", "pulses_per_turn", "rpm", "line_frequency", "poles"}
_NUMERIC |= {*BEARING_ORDERS, *GEOMETRY}
_BY_LETTERS = {field.replace("_", ""): field for field in FIELDS}
EARLIER_ATTEMPT = re.compile(r"earlier_(repair|outcome)_([1-9]\d{0,5})")
# What an export has no other column for: JSON, and beside an observation the path of its file.
FURTHER = re.compile(r"case_observation_([1-9]\d{0,5})(_file|_file_name)?")
_NUMBERED = re.compile(
    rf"({'|'.join(OF_FINDING)}|earlier_(?:repair|outcome)_[1-9]\d{{0,5}}(?!\d))"
    r"(?:[_-]?([1-9]\d{0,2}))?"
)
# An overall level, in lower case and without punctuation: "overallvelocityrmsmm/s".
_LEVEL = re.compile(
    r"(?:rms|vibration|vib)*(?:overall|velocity|vel|vrms)(?:overall|velocity|vel|vibration|level|rms)*"
    r"(?:(mm/s|mm/sec|mms)|in/s|in/sec|inch/s|ips)(?:rms)?"
)
_NO_TEXT = re.compile(r"[\ud800-\udfff]")  # half a character, which JSON can bring
_MM_PER_INCH = 25.4
# A work order's details, which are no multiples of shaft speed.
_WORK_ORDER = re.compile(r"order_(id|no|nr|num|number|date|type|status|text|priority|cost|qty)\.?")


class Slot(NamedTuple):
    """Where a value goes. A measurement's `type` is None while it is still open."""

    role: Literal["field", "measurement", "meta"]
    name: str
    type: MeasurementType | None = None
    stated: bool = False  # by a prefix or a mapping, so that nothing is second-guessed
    to_mm_s: float | None = None  # for an overall level, the factor from the unit in its name


def is_of_repair(slot: Slot) -> bool:
    """Whether it is kept as bookkeeping because it is known only after the repair."""
    is_plain = slot.role == "meta" and not slot.stated and not slot.name.startswith("meta_")
    return is_plain and is_after_repair(slot.name, True)


def is_order(field: str) -> bool:
    return field in BEARING_ORDERS or field.startswith("order_")


def is_numeric(field: str) -> bool:
    return field in _NUMERIC or field.startswith("order_")


def numbered(field: str, number: int) -> str:
    """The name of a field of the first, second or a later finding."""
    return field if number == 1 else f"{field}_{number}"


@lru_cache(maxsize=4096)
def finding_part(field: str) -> tuple[str, int] | None:
    """`repair_2` is the repair of finding 2."""
    parts = _NUMBERED.fullmatch(field)
    return (parts[1], int(parts[2] or 1)) if parts else None


def is_solution(field: str) -> bool:
    return field in STATUS or bool(finding_part(field))


def is_file(field: str) -> bool:
    if field.startswith("case_observation_"):
        return field.endswith("_file")
    return field in FILES or REGISTERED.get(field) is Attachment


def is_verbatim(field: str) -> bool:
    """Kept as typed, even where that is "-" or "n/a"."""
    return field in ("id", "notes") or field.endswith("_name")


def field_names() -> tuple[str, ...]:
    return (*FIELDS, *REGISTERED)


def field_named(name: str) -> str | None:
    if (field := _fixed_field(name)) or not REGISTERED:
        return field
    key = "_".join(name.casefold().split())
    kind = key.removesuffix("_name")
    return key if key in REGISTERED or REGISTERED.get(kind) is Attachment else None


@lru_cache(maxsize=4096)
def _fixed_field(name: str) -> str | None:
    key = "_".join(name.casefold().split())
    if part := finding_part(key):
        return numbered(*part)
    if FURTHER.fullmatch(key):
        return key
    if name.casefold().startswith("order_") and key != "order_" and not _WORK_ORDER.fullmatch(key):
        return key
    return _BY_LETTERS.get(re.sub("[_-]", "", key))


class Names:
    """The fixed fields, and the measurements that a base knows.

    `beside` holds all the names of the table or query, since some depend on their neighbours.
    `among_orders` says that they are a work order's, if their names do not.
    """

    def __init__(
        self,
        known: Mapping[str, MeasurementType],
        beside: Iterable[str] = (),
        among_orders: bool = False,
    ) -> None:
        self.known = known
        self._by_key = {spelling_key(name): name for name in known}
        self._beside: set[str] = set()
        self.among_orders = among_orders
        slots = list(map(self.slot, beside))
        self.among_orders |= any(map(is_of_repair, slots))
        self._beside = {
            slot.name for slot in slots if slot.role == "field" or slot.name == VELOCITY
        }

    def slot(self, name: str) -> Slot:
        """A prefix such as `category:size` or `meta:batch` overrules what the name would mean."""
        name = " ".join(tidy(name).split())
        if _NO_TEXT.search(name):
            raise CellError(
                f"The name {quoted(name)} holds bytes that are not text. Type it again."
            )
        prefix, _, rest = name.partition(":")
        if rest.strip() and (slot := self.stated(prefix, rest.strip())):
            return slot
        if (field := field_named(name)) and not self._is_measurement(field, name):
            return Slot("field", field)
        if name.casefold().startswith("meta_"):
            return Slot("meta", name.lower())
        if is_after_repair(name, self.among_orders) and spelling_key(name) not in self._by_key:
            figure = figure_named(name, self.among_orders)
            return Slot("meta", figure[0] if figure else name)
        return self._level(name) or self._measurement(name, None, False)

    @property
    def fields(self) -> list[str]:
        """Those that a name can stand for here."""
        return [field for field in field_names() if not self._is_measurement(field, field)]

    def _is_measurement(self, field: str, name: str) -> bool:
        known = spelling_key(name) in self._by_key
        if field == "sheet":
            return known or self._beside.isdisjoint((*FILES, "inspection"))
        if field in OF_SENSOR:
            has_sensor = not self._beside.isdisjoint((*SIGNALS, VELOCITY))
            return "inspection" not in self._beside and (known or not has_sensor)
        if (part := finding_part(field)) and name[-1].isdigit() and part[0] in OF_FINDING:
            # component_1 and component_2 are also what principal components are called.
            return known or (part[0] == "component" and "diagnosis_2" not in self._beside)
        return known and field in YIELDING

    def _level(self, name: str) -> Slot | None:
        """An overall velocity, unless the base holds that name as something else."""
        if not (factor := _to_mm_s(name)):
            return None
        own = self._by_key.get(spelling_key(name), VELOCITY)
        if own != VELOCITY or self.known.get(own) == "category":
            return None
        return self._measurement(VELOCITY, "number", True)._replace(to_mm_s=factor)

    def stated(self, kind: str, name: str) -> Slot | None:
        match kind.strip().casefold():
            case "field" if field := field_named(name):
                return Slot("field", field, stated=True)
            case "meta":
                return Slot("meta", name, stated=True)
            case "measurement":
                return self._measurement(name, None, True)
            case "number":
                return self._measurement(name, "number", True)
            case "category":
                return self._measurement(name, "category", True)
        return None

    def _measurement(self, name: str, kind: MeasurementType | None, stated: bool) -> Slot:
        name = self._by_key.get(spelling_key(name), name)
        return Slot("measurement", name, kind or self.known.get(name), stated)


@lru_cache(maxsize=4096)
def _to_mm_s(name: str) -> float | None:
    unit = _LEVEL.fullmatch(re.sub(r"[^\w/]|_", "", name.casefold()))
    return unit and (1.0 if unit[1] else _MM_PER_INCH)


def in_mm_s(level: float, slot: Slot, index: int = 0) -> float:
    """An overall level, as given under the name of `slot`. `index` is its place in a column."""
    if level < 0:
        raise CellError(f"{level:g} is negative, which no RMS level is. Correct it.", index)
    return level if slot.to_mm_s in (None, 1) else round(level * (slot.to_mm_s or 1), 9)


def near_miss(name: str, candidates: Iterable[str]) -> str | None:
    """The candidate of which `name` looks like a slip of the hand, rather than a sibling."""
    words = words_of(name)
    for candidate in candidates:
        others = words_of(candidate)
        mine, theirs = "".join(words), "".join(others)
        if mine and mine == theirs:
            return candidate
        # Siblings differ in a number or a short tag: temp_1 and temp_2, vib_de and vib_nde.
        if all(len(word) <= 3 or word.isdigit() for word in set(words) ^ set(others)):
            continue
        shorter = min(len(mine), len(theirs))
        if (
            shorter >= 4
            and mine[0] == theirs[0]
            and abs(len(mine) - len(theirs)) <= 2
            and OSA.distance(mine, theirs) <= (1 if shorter < 9 else 2)
        ):
            return candidate
    return None


def order_number_in(fields: Mapping[str, str]) -> str | None:
    """Of columns with their fields, the title of the id, unless it is plainly called so."""
    titles = (title for title, field in fields.items() if field == "id")
    return next((title for title in titles if title.casefold() != "id"), None)
