"""A life: one machine's readings, from new or from a repair to its end."""

from dataclasses import dataclass, field, replace

import numpy as np

from casebase.model import End

FEWEST_READINGS = 3
IS = " = "
LOGARITHM = "log "  # before the name of a column that holds a level's logarithm


@dataclass(frozen=True)
class Ending:
    """Only `failed` says how long a life was. `replaced` says that it was at least that long."""

    end: End
    diagnosis: str | None = None
    repair: str | None = None
    case_id: int | None = None
    date: str | None = None


@dataclass(frozen=True, eq=False)
class Gauge:
    """One place's velocity over a life, with its limits."""

    place: str
    ages: np.ndarray
    levels: np.ndarray
    alarm: float
    trip: float
    assumed: bool = False  # the limits, for want of any in the register


@dataclass(frozen=True, eq=False)
class Life:
    """`values` has a row for each of the ascending `ages`, and NaN for what was not read."""

    machine: str
    machine_type: str
    unit: str
    ages: np.ndarray
    names: tuple[str, ...]
    values: np.ndarray
    length: float  # up to its end, or to its last reading
    ending: Ending | None = None
    last_read: str | None = None  # a date, if the ages are days
    gauges: list[Gauge] = field(default_factory=list)

    @property
    def failed(self) -> bool:
        return self.ending is not None and self.ending.end == "failed"

    def table(self, names: list[str]) -> np.ndarray:
        padded = np.column_stack([self.values, np.full(len(self.ages), np.nan)])
        own = {name: at for at, name in enumerate(self.names)}
        table = padded[:, [own.get(name, -1) for name in names]]
        # A category has a column for each value, which is 1 where it has that value.
        return np.where([IS in name for name in names], np.nan_to_num(table), table)

    def until(self, readings: int) -> "Life":
        """As it stood after so many readings."""
        ages, values = self.ages[:readings], self.values[:readings]
        gauges = [
            replace(each, ages=each.ages[seen], levels=each.levels[seen])
            for each in self.gauges
            if (seen := each.ages <= ages[-1]).any()
        ]
        own = (self.machine, self.machine_type, self.unit)
        return Life(*own, ages, self.names, values, float(ages[-1]), gauges=gauges)
