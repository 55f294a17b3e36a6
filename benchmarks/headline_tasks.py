"""The headline tasks. Each turns the data folder into folds of (cases, queries)."""

from dataclasses import replace
from zlib import crc32

from benchmarks import headline_data as sets

NEW_PLANT_FAULTS = {"fault 1", "fault 5", "fault 7", "fault 14", "fault 17"}


def each_held_out(examples, key):
    keys = [key(example) for example in examples]
    folds = []
    for value in sorted(set(keys)):
        cases, queries = [], []
        for example, its in zip(examples, keys, strict=True):
            (queries if its == value else cases).append(example)
        folds.append((cases, queries))
    return folds


def by_about(examples, name):
    return each_held_out(examples, lambda example: example.about[name])


def by_checksum(examples, count=3):
    """Whole groups go to folds by a checksum, which no library's random numbers can change."""
    return each_held_out(examples, lambda example: crc32(str(example.group).encode()) % count)


def other_rig(data, geometry):
    """Faults that only the held-out rig has are not asked."""
    examples = []
    for rig, load in enumerate((sets.cwru, sets.mfpt, sets.hit_sm)):
        for example in load(data):
            evidence = example.evidence.items()
            kept = {name: v for name, v in evidence if geometry or name not in sets.SKF_6205}
            examples.append(replace(example, evidence=kept, about={"rig": rig}))
    return [
        (cases, [each for each in queries if any(each.diagnosis == c.diagnosis for c in cases)])
        for cases, queries in by_about(examples, "rig")
    ]


def without(fold, diagnoses):
    cases, queries = fold
    return [case for case in cases if case.diagnosis not in diagnoses], queries


def new_bearing_fault(data):
    at_2_hp = by_about(sets.cwru_damaged(data), "load")[2]
    return [without(at_2_hp, {fault}) for fault in sorted(sets.CWRU_RECORDS[7])]


def other_plant_runs(data):
    return sets.chemical_plant(data, testing=False), sets.chemical_plant(data, testing=True)


def published_phrases(data):
    train, dev, test = (sets.work_orders(data, part) for part in ("train", "dev", "test"))
    return train, dev + test


TASKS = {
    "bearing-same-machine": lambda data: by_about(
        [example.sized() for example in sets.cwru_damaged(data)], "load"
    ),
    "bearing-unseen": lambda data: by_about(sets.cwru_damaged(data), "size"),
    "bearing-other-rig": lambda data: other_rig(data, geometry=True),
    "bearing-no-geometry": lambda data: other_rig(data, geometry=False),
    "motor-current": lambda data: by_about(sets.stator_shorts(data), "repetition"),
    "motor-sound": lambda data: each_held_out(sets.propellers(data), lambda each: each.machine),
    "bearing-table": lambda data: by_checksum(sets.bearing_statistics(data)),
    "transformer-gas": lambda data: by_checksum(sets.dissolved_gases(data)),
    "train-codes": lambda data: by_checksum(sets.train_incidents(data)),
    "plant-telemetry": lambda data: [other_plant_runs(data)],
    "hydraulic-valve": lambda data: by_checksum(sets.hydraulic_cycles(data, "valve")),
    "hydraulic-accumulator": lambda data: by_checksum(sets.hydraulic_cycles(data, "accumulator")),
    "robot-force": lambda data: by_checksum(sets.robot_collisions(data), 5),
    "work-order-text": lambda data: [published_phrases(data)],
    "aircraft-reports": lambda data: [
        (sets.aircraft_reports(data, "library"), sets.aircraft_reports(data, "query"))
    ],
    "bearing-new-fault": new_bearing_fault,
    "plant-new-fault": lambda data: [without(other_plant_runs(data), NEW_PLANT_FAULTS)],
}
