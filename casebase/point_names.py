"""Names of measuring points that also hold a direction, such as MDE_H."""

import re

from casebase.cells.text import words_of
from casebase.model import AXIAL, HORIZONTAL, MEASUREMENTS, SIGNALS, VELOCITY, VERTICAL, Observation

_DIRECTIONS = {"h": HORIZONTAL, "v": VERTICAL, "a": AXIAL}
_DIRECTED = re.compile(
    r"(?i)(.*?[^\W_]\)?)[\s_.:/(-]+(h|v|a|hor|horiz|horizontal|vert?|vertical|ax|axial)\)?"
    r"|(.*\d|[mpfg]?(?:n?de|[io]b)|[mpfg][io])([hva])"
)
# The machine's initial, then drive or non-drive end, or inboard or outboard.
ABBREVIATED = re.compile(r"([mpfgbc]) ?(n?de|ode|[io]b?)|([mpf]) \d")
_BEARING = re.compile(rf"{ABBREVIATED.pattern}|(?:\w+ )?(?:n?de|[io]b)|\d\d?")


def split_direction(name: str) -> tuple[str, str | None]:
    """("MDE", "horizontal") from MDE_H, MDE-H or MDE H, and likewise 1H; else (`name`, None)."""
    if not (found := _DIRECTED.fullmatch(name.strip())):
        return name, None
    return found[1] or found[3], _DIRECTIONS[(found[2] or found[4])[0].lower()]


def is_directed_bearing(name: str | None) -> bool:
    """Whether it holds a direction beyond doubt: MDE_A and 3H do, but "Pump A" need not."""
    stem, direction = split_direction(name or "")
    return bool(direction and _BEARING.fullmatch(" ".join(words_of(stem))))


def at_a_point(observation: Observation) -> bool:
    overall = observation.kind == MEASUREMENTS and VELOCITY in observation.content
    return overall or observation.kind in SIGNALS or observation.point is not None
