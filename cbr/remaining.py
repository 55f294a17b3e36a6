"""How long a machine has left, and what that rests on."""

from dataclasses import dataclass, field
from datetime import date
from typing import Any, Literal

import orjson

from casebase.model import End

DAYS = "days"
LONGEST = 36_500  # days, beyond which no date is named


@dataclass(frozen=True)
class PastLife:
    """A life that was once like the present one.

    Attributes
    ----------
    machine, number
        Whose it was, and its number among the lives of its kind.
    share
        Its part in the estimate.
    lasted, ran_on
        Its whole length, and how much of that was left when it was alike.
    end, date
        "failed", "replaced", or None while it still runs; and when. Only a failure says how long
        a life is: the others lasted at least so long.
    diagnosis, repair, case_id
        What ended it.
    """

    machine: str
    number: int
    share: float
    lasted: float
    ran_on: float
    end: End | None = None
    date: str | None = None
    diagnosis: str | None = None
    repair: str | None = None
    case_id: int | None = None


@dataclass(frozen=True)
class RemainingLife:
    """Counted from the machine's last reading.

    Attributes
    ----------
    machine, unit
        Its name; and "days", or the unit of its readings' `age`.
    age, last_read, readings
        Of its present life: its age and date at the last reading, and how many there are.
    remaining, low, high
        The median and an 80% range. None if the readings give no date.
    basis, note
        "histories" or "trend"; and in words what it rests on, or why there is no date.
    histories
        The likest past lives.
    limit, place
        Of a trend: whether it is the time to "alarm" or to "trip", and where.
    rising
        Without histories, what is clearly rising.
    quantiles
        At 5, 10, … 95%.
    chance
        Of lasting as long as was asked.
    over_trip
        Whether a velocity is over its trip limit, whatever time is left.
    """

    machine: str
    unit: str
    age: float
    last_read: str | None
    readings: int
    remaining: float | None = None
    low: float | None = None
    high: float | None = None
    basis: Literal["histories", "trend"] | None = None
    note: str = ""
    histories: list[PastLife] = field(default_factory=list)
    limit: str | None = None
    place: str | None = None
    rising: list[str] = field(default_factory=list)
    quantiles: list[float] = field(default_factory=list)
    chance: float | None = None
    over_trip: bool = False

    def day(self, after: float | None) -> str | None:
        """The date so long `after` the last reading, if the unit is days."""
        if self.last_read is None or after is None or after > LONGEST:
            return None
        ordinal = date.fromisoformat(self.last_read[:10]).toordinal() + round(after)
        return date.fromordinal(min(ordinal, date.max.toordinal())).isoformat()

    def to_dict(self) -> dict[str, Any]:
        """As in `--json`."""
        fields: dict[str, Any] = orjson.loads(orjson.dumps(self))
        return fields | {"due": self.day(self.remaining)}
