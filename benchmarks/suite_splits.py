"""The splits of the wide suite, and how they are dealt into two halves.

Within each kind of evidence the names are sorted and dealt in turn, the first to the working half.
The held-back half is run only to report: no change to the engine may rest on it.
"""

from functools import partial

from benchmarks import suite_data as sets
from benchmarks.headline_data import robot_collisions
from benchmarks.headline_tasks import by_about, by_checksum, each_held_out

CLASSICS = (
    *("breast.w", "bupa", "credit.a", "diabetes", "glass", "heart.statlog", "hepatitis"),
    *("ionosphere", "iris", "segment", "sonar", "soybean", "vehicle", "vote", "vowel", "wine"),
    "zoo",
)


def grouped(load, *arguments, folds=3):
    """So many of three folds, in which groups stay whole."""
    return lambda data: by_checksum(load(data, *arguments))[:folds]


def few_machines(data, days):
    """Five bases of six machines each, and each is asked about 14 others."""
    examples = sets.fleet_failures(data, days)
    fleets = ([each for each in examples if int(each.group) % 5 == at] for at in range(5))
    return [
        ([e for e in fleet if int(e.group) <= 30], [e for e in fleet if int(e.group) > 30])
        for fleet in fleets
    ]


def each_aircraft(data, pattern):
    return each_held_out(sets.logbook(data, pattern, 5), lambda each: each.machine)[:3]


KINDS = {
    "classic tables": {name: grouped(sets.classic, name) for name in CLASSICS},
    "machine tables": {
        "milling-all": grouped(sets.milling, 1, folds=1),
        "milling-failures": grouped(sets.milling, 20),
        "turbofan-flight-1": grouped(sets.turbofans, "FD001", 1),
        "turbofan-flight-2": grouped(sets.turbofans, "FD002", 1),
    },
    "series": {
        **{
            f"hydraulic-{name}": grouped(sets.hydraulic, name)
            for name in ("cooler", "pump", "settling")
        },
        **{f"robot-lp{n}": grouped(robot_collisions, f"lp{n}") for n in range(1, 5)},
        "transients": lambda data: [[sets.transients(data, part) for part in ("train", "test")]],
        "turbofan-series-1": grouped(sets.turbofans, "FD001", 20),
        "turbofan-series-2": grouped(sets.turbofans, "FD002", 20),
    },
    "codes": {
        "fleet-2-days": grouped(sets.fleet_failures, 2),
        "fleet-30-days": grouped(sets.fleet_failures, 30),
        "fleet-and-ages": grouped(sets.fleet_failures, 14, True),
        "fleet-of-six-2-days": partial(few_machines, days=2),
        "fleet-of-six-7-days": partial(few_machines, days=7),
        "turbine-other": lambda data: by_about(sets.turbine_stops(data, 10), "turbine"),
        "turbine-other-days": grouped(sets.turbine_stops, 10),
        "turbine-wide": grouped(sets.turbine_stops, 30),
    },
    "text": {
        "logbook-part": grouped(sets.logbook, sets.AIRCRAFT_PARTS),
        "logbook-part-five-aircraft": partial(each_aircraft, pattern=sets.AIRCRAFT_PARTS),
        "logbook-work-five-aircraft": partial(each_aircraft, pattern=sets.AIRCRAFT_WORK),
        "logbook-work-grouped": grouped(sets.logbook, sets.AIRCRAFT_WORK),
        "mine-repair": grouped(sets.labelled_texts, "maintie-gold", "repair", 3),
        "reports-condition": grouped(
            sets.labelled_texts, "faa-sdr-reports", "meta_part_condition", 8
        ),
        "reports-hazard": grouped(sets.labelled_texts, "faa-sdr-reports", "meta_hazard_file", 8),
    },
    "recordings": {
        "bearing-wear": grouped(sets.recordings, "femto-run-to-failure", 3),
        "rotor-kit": lambda data: by_about(sets.recordings(data, "wuhan-rotor", 2), "split"),
    },
}
SPLITS = {name: its[name] for its in KINDS.values() for name in sorted(its)}
HALVES = {
    half: [name for its in KINDS.values() for name in sorted(its)[first::2]]
    for first, half in enumerate(("working", "held-back"))
}
