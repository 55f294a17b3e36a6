"""What a new base still lacks."""

from dataclasses import dataclass
from typing import Literal

from casebase.store.census import holds_cases, holds_register
from cbr.engine.base import Base

Step = Literal["import", "machines", "starter"]
# Few plants want all three. One that has made this many changes is at work, and has chosen.
YOUNG_CHANGES = 10


@dataclass(frozen=True)
class FirstSteps:
    is_empty: bool
    left: list[Step]


def begin(base: Base) -> None:
    """Make the file of a base that was opened with `defer`, unless it is there."""
    base.store.create()


def first_steps(base: Base) -> FirstSteps:
    """The steps to offer unasked."""
    is_empty = not holds_cases(base.store)
    is_young = is_empty or base.last_change() < YOUNG_CHANGES
    return FirstSteps(is_empty, steps_left(base) if is_young else [])


def steps_left(base: Base) -> list[Step]:
    done: dict[Step, bool] = {
        "import": holds_cases(base.store, simulated=False),
        "machines": holds_register(base.store),
        "starter": holds_cases(base.store, simulated=True),
    }
    return [step for step, is_done in done.items() if not is_done]
