"""What the panels of a comparison have in common.

Each kind of evidence is drawn from `sides`: the query's evidence, then the case's if there is one.
"""

from collections.abc import Callable
from dataclasses import dataclass

from matplotlib.axes import Axes

from cbr.plots.figures import BLUE, ORANGE

COLOURS = (ORANGE, BLUE)  # the query's, and the case's


@dataclass(frozen=True)
class Panel:
    title: str
    height: float  # inches
    draw: Callable[[Axes], object]
    on_paper: float | None = None  # a lower height, if it can do with one


def shortened(text: str, letters: int) -> str:
    return text if len(text) <= letters else text[: letters - 1] + "…"
