"""Monthly overall levels of four simulated conveyors, over several lives each."""

from collections.abc import Iterator
from datetime import date, timedelta

import numpy as np

LAST_DAY = date(2025, 1, 15)
# Past lives, and how far through its present one each has come.
CONVEYORS = {"C-601": (2, 0.88), "C-602": (2, 0.65), "C-603": (2, 0.35), "C-604": (1, 0.2)}
ENDS = (("outer race", "Replace drum bearing"), ("looseness", "Refit drum hub"))


def conveyor_readings() -> Iterator[dict[str, object]]:
    """Rows of a table of readings. One life ends at a shutdown, before it has failed."""
    random = np.random.default_rng(6)
    for machine, (past, present) in CONVEYORS.items():
        rows: list[dict[str, object]] = []
        for number in range(past + 1):
            months, is_cut = int(random.integers(15, 25)), (machine, number) == ("C-603", 0)
            share = present if number == past else 0.7 if is_cut else 1
            progress = np.arange(int(share * months) + 1) / months
            levels = random.uniform(1, 1.4) + random.uniform(2.2, 2.8) * progress**4
            levels *= random.lognormal(0, 0.05, len(levels))
            rows += [{"velocity (mm/s)": round(level, 2)} for level in levels.tolist()]
            diagnosis, repair = ENDS[int(random.random() < 0.25)]
            if is_cut:
                rows[-1] |= {"end": "replaced", "repair": "Overhaul at the shutdown"}
            elif number < past:
                rows[-1] |= {"end": "failed", "diagnosis": diagnosis, "repair": repair}
        for back, row in zip(range(len(rows) - 1, -1, -1), rows, strict=True):
            day = (LAST_DAY - timedelta(days=30 * back)).isoformat()
            yield {"machine": machine, "machine_type": "conveyor", "date": day, **row}
