"""What a bearing's part number says: its maker, type, bore and diameter series."""

import re
from dataclasses import dataclass
from functools import lru_cache

DEEP_GROOVE, ANGULAR, DOUBLE_ROW, SELF_ALIGNING = (
    "deep-groove ball",
    "angular-contact ball",
    "double-row angular-contact ball",
    "self-aligning ball",
)
CYLINDRICAL, SPHERICAL, TAPERED = "cylindrical roller", "spherical roller", "tapered roller"

# By the letters before the number: each type's series, whose last digit is the diameter series.
_SERIES = {
    "": {
        DEEP_GROOVE: "60 62 63 64 160 618 619 622 623 630",
        ANGULAR: "70 72 73 74 718 719",
        DOUBLE_ROW: "32 33 52 53",
        SELF_ALIGNING: "12 13 22 23",
        SPHERICAL: "213 222 223 230 231 232 239 240 241",
        TAPERED: "302 303 313 320 322 323 329 330 331 332",
    },
    "N": {CYLINDRICAL: "2 3 4 10 22 23"},
    "QJ": {ANGULAR: "2 3 10"},
    "UC": {DEEP_GROOVE: "2 3"},
}
_PREFIXES = {
    "": r"|W|S|SS|B|HC|HR|E2|4T",  # materials and ranges, which leave the type as it is
    "N": r"N|NU|NJ|NUP|NF",  # these differ only in their ribs
    "QJ": r"QJ",
    "UC": r"UC(P|F|FL|FC|T)?|UK|UEL|UER|SB|SA|YAR|YAT|YET|YEL",  # inserts for housings
}
_SHORT_SERIES = {"68": "618", "69": "619", "79": "719"}
_SMALL_BORES = {"00": 10, "01": 12, "02": 15, "03": 17}
_CONTACT_ANGLES = {"AC": 25.0, "A5": 25.0, "A": 30.0, "B": 40.0, "C": 15.0}
_USUAL_ANGLES = {
    ANGULAR: 40.0,
    DOUBLE_ROW: 30.0,
    SELF_ALIGNING: 10.0,
    SPHERICAL: 10.0,
    TAPERED: 14.0,
}
_MAKER = re.compile(
    r"(?<![A-Z])(SKF|FAG|INA|NSK|NTN|SNR|KOYO|NACHI|TIMKEN|FAFNIR|ZKL|NKE|IBU|MTK|LDK|REXNORD"
    r"|DODGE|SEALMASTER|SCHAEFFLER)|^(MB|MRC)(?=[ -])"
)
_NUMBER = re.compile(
    r"(E2|4T|[A-Z]*)[ .-]*(\d{2,3}/\d{2,4}|\d{3,5}?(?=2R[SZ]|2Z)|\d{3,5}(?!\d))(.*)"
)


@dataclass(frozen=True)
class Size:
    """What a standard number encodes. The bore is in mm and the angle in degrees."""

    type: str
    bore: float
    diameter_series: int
    contact_angle: float


@dataclass(frozen=True)
class Designation:
    """`number` is the same for parts that differ only in seals, clearance, cage or ribs."""

    maker: str | None
    part: str  # the whole of it but the maker, without spaces and punctuation
    number: str
    size: Size | None = None
    reinforced: bool = False  # the E design, which may have more or larger rollers


@lru_cache(maxsize=4096)
def parse_designation(text: str) -> Designation:
    """Any text gives one; only a standard number gives it a `size`."""
    text = re.sub(r"[–—‑_]", "-", " ".join(text.upper().split()))
    text = re.sub(r"^[12] ?[X×] ?|(?<=\d{3})[.,]0+$", "", text)  # a pair; a spreadsheet's 6205.0
    maker = None
    if found := _MAKER.search(text):
        maker, text = found[0], text.replace(found[0], " ", 1).strip(" -/,:()")
    elif (found := re.fullmatch(r"([A-Z]{3,}) (.+)", text)) and not _standard(text):
        maker, text = (found[1], found[2]) if _standard(found[2]) else (None, text)
    part = re.sub(r"\W", "", text)
    number, size, suffix = _standard(text) or (part, None, "")
    roller = size is not None and size.type in (CYLINDRICAL, SPHERICAL, SELF_ALIGNING)
    return Designation(maker, part, number, size, roller and suffix.startswith("E"))


def _standard(text: str) -> tuple[str, Size, str] | None:
    if inch := re.match(r"ER[ -]?(\d\d?)(?!\d)", text):
        # An insert for a shaft in sixteenths of an inch. The smallest share the 20 mm rings.
        return f"ER{inch[1]}", Size(DEEP_GROOVE, max(20, int(inch[1]) * 25.4 / 16), 2, 0), ""
    found = _NUMBER.fullmatch(text)
    if not found or re.search(r"[ /,;+&][A-Z]{0,3}(?<!V[A-Z])\d{4,5}(?!\d)", found[3]):  # two parts
        return None
    prefix = next((key for key, each in _PREFIXES.items() if re.fullmatch(each, found[1])), None)
    digits, suffix = found[2], found[3].strip(" -./")
    if "/" in digits:
        series, code = digits.split("/")
        bore = int(code)
    elif len(digits) == 3 and prefix == "" and digits[0] == "6":  # a miniature, such as 608
        series, bore = digits[:2], int(digits[2])
    else:
        series, bore = digits[:-2], _SMALL_BORES.get(digits[-2:], 5 * int(digits[-2:]))
    series = _SHORT_SERIES.get(series, series)
    types = {} if prefix is None else _SERIES[prefix]
    kind = next((kind for kind, known in types.items() if series in known.split()), None)
    if not kind or not bore:
        return None
    angle = _contact_angle(kind, f"{prefix}{series}", suffix)
    number = f"{prefix}{series}/{bore}" + (f"/{angle:g}" if kind == ANGULAR else "")
    return number, Size(kind, bore, int(series[-1]), angle), suffix


def _contact_angle(kind: str, series: str, suffix: str) -> float:
    if series.startswith("QJ"):
        return 35.0
    if series == "313":  # the steep series
        return 29.0
    stated = (angle for mark, angle in _CONTACT_ANGLES.items() if suffix.startswith(mark))
    usual = _USUAL_ANGLES.get(kind, 0.0)
    return next(stated, usual) if kind == ANGULAR else usual
