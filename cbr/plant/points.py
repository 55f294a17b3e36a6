"""What the name of a measuring point says: its direction, and its side of the coupling."""

import re

from casebase.cells.text import words_of
from casebase.model import AXIAL, HORIZONTAL, VERTICAL

DRIVER, DRIVEN = "driver", "driven"
SIDES = {
    **dict.fromkeys(("driver", "motor", "mtr", "engine", "turbine"), DRIVER),
    **dict.fromkeys(("driven", "pump", "fan", "blower", "compressor", "gearbox"), DRIVEN),
    **dict.fromkeys(("generator", "load", "mixer", "agitator", "conveyor"), DRIVEN),
}
_DIRECTIONS = {"h": HORIZONTAL, "v": VERTICAL, "a": AXIAL}
_DIRECTED = re.compile(
    r"(?i)(.*?[^\W_]\)?)[\s_.:/(-]+(h|v|a|hor|horiz|horizontal|vert?|vertical|ax|axial)\)?"
    r"|(.*\d|[mpfg]?(?:n?de|[io]b)|[mpfg][io])([hva])"
)
# The machine's initial, then drive or non-drive end, or inboard or outboard.
_ABBREVIATED = re.compile(r"([mpfgbc]) ?(n?de|ode|[io]b?)|([mpf]) \d")
_BEARING = re.compile(rf"{_ABBREVIATED.pattern}|(?:\w+ )?(?:n?de|[io]b)|\d\d?")
_NUMBERED = {"1": DRIVER, "2": DRIVER, "3": DRIVEN, "4": DRIVEN}


def split_direction(name: str) -> tuple[str, str | None]:
    """("MDE", "horizontal") from MDE_H, MDE-H or MDE H, and likewise 1H; else (`name`, None)."""
    if not (found := _DIRECTED.fullmatch(name.strip())):
        return name, None
    return found[1] or found[3], _DIRECTIONS[(found[2] or found[4])[0].lower()]


def is_directed_bearing(name: str | None) -> bool:
    """Whether it holds a direction beyond doubt: MDE_A and 3H do, but "Pump A" need not."""
    stem, direction = split_direction(name or "")
    return bool(direction and _BEARING.fullmatch(" ".join(words_of(stem))))


def side_in_name(point: str) -> str | None:
    words = words_of(split_direction(point)[0])
    if named := {SIDES[word] for word in words if word in SIDES}:
        # In "pump motor DE" the pump is the set; in "motor fan end" the fan is the motor's own.
        return DRIVER if DRIVER in named else DRIVEN
    if found := _ABBREVIATED.fullmatch(" ".join(words)):
        return DRIVER if (found[1] or found[3]) == "m" else DRIVEN
    number = re.fullmatch(r"(?:(?:point|bearing|brg|pos) )?0*(\d)", " ".join(words))
    return _NUMBERED.get(number[1]) if number else None
