"""What the name of a measuring point says of its side of the coupling."""

import re

from casebase.cells.text import words_of
from casebase.point_names import ABBREVIATED, split_direction

DRIVER, DRIVEN = "driver", "driven"
SIDES = {
    **dict.fromkeys(("driver", "motor", "mtr", "engine", "turbine"), DRIVER),
    **dict.fromkeys(("driven", "pump", "fan", "blower", "compressor", "gearbox"), DRIVEN),
    **dict.fromkeys(("generator", "load", "mixer", "agitator", "conveyor"), DRIVEN),
}
_NUMBERED = {"1": DRIVER, "2": DRIVER, "3": DRIVEN, "4": DRIVEN}


def side_in_name(point: str) -> str | None:
    words = words_of(split_direction(point)[0])
    if named := {SIDES[word] for word in words if word in SIDES}:
        # In "pump motor DE" the pump is the set; in "motor fan end" the fan is the motor's own.
        return DRIVER if DRIVER in named else DRIVEN
    if found := ABBREVIATED.fullmatch(" ".join(words)):
        return DRIVER if (found[1] or found[3]) == "m" else DRIVEN
    number = re.fullmatch(r"(?:(?:point|bearing|brg|pos) )?0*(\d)", " ".join(words))
    return _NUMBERED.get(number[1]) if number else None
