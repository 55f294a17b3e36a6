"""Simulated fleets, each awkward in its own way, as rows of a table of readings."""

import numpy as np

KINDS = ("steady", "varying load", "modes", "own load", "two faults", "gaps", "many replaced")


def fleet(kind, past, running, readings=60, seed=0):
    """The rows, and what each running machine truly has left."""
    random, rows, left = np.random.default_rng(seed), [], {}
    for number in range(past + running):
        length = 1000 * random.weibull(4) + 100
        seen, end = length, "failed"
        if number >= past:
            seen, end = length * random.uniform(0.25, 0.95), ""
        elif kind == "many replaced" and (planned := random.uniform(500, 1300)) < length:
            seen, end = planned, "replaced"
        count = max(int(readings * seen / 1000), 4)
        ages = np.append(np.sort(random.uniform(0, seen, count - 1)), seen).round(3)
        columns = _readings(kind, ages / length, random)
        rows += [
            {
                "machine": f"M{number}",
                "age": age,
                **dict(zip(columns, values, strict=True)),
                "end": "",
            }
            for age, *values in zip(ages.tolist(), *columns.values(), strict=True)
        ]
        rows[-1]["end"] = end
        if not end:
            left[f"M{number}"] = length - seen
    return rows, left


def _readings(kind, progress, random):
    count = len(progress)
    wear = progress ** random.uniform(2.5, 4) * random.normal(1, 0.08)
    load = {
        "varying load": random.uniform(0, 1, count),
        "modes": random.integers(3, size=count) / 2,
        "own load": np.full(count, random.uniform()),
    }.get(kind, np.zeros(count))
    gains = np.array([8, -6, 5, 0, 0.0])
    if kind == "two faults" and random.random() < 0.5:
        gains = np.array([0, 6, 0, 9, 0.0])
    by_load = np.outer(load, [40, 25, -30, 10, 20]) + np.outer(load**2, [10, 0, 15, 0, -5])
    values = 100 + by_load + np.outer(wear, gains) + random.normal(0, 0.5, 5)
    values = (values + random.normal(size=values.shape)).round(3).astype(object)
    if kind == "gaps":
        values[random.random(values.shape) < 0.3] = ""
    columns = {f"sensor {name}": values[:, at] for at, name in enumerate("ABCDE")}
    if kind == "modes":
        return columns | {"mode": np.array(["idle", "half", "full"])[(2 * load).astype(int)]}
    return columns | {"load": load.round(3)} if load.any() else columns
