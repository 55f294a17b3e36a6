"""Real recordings diagnosed from the simulated starter library, with default settings.

python -m benchmarks.first_week [--data FOLDER]
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import cbr
from benchmarks.headline import parser_with_data
from benchmarks.headline_data import cwru, hit_sm, mfpt
from benchmarks.timing import print_header, print_row
from cbr.engine.starter import add_starter_library

STARTER_NAMES = {"inner_race": "inner race", "outer_race": "outer race", "normal": "healthy"}
GEARBOXES = {"h": "healthy", "b": "gear tooth"}
LOADS = range(0, 100, 10)
# Neither the rate, the speed nor the teeth are published: all three are read off the spectra.
GEARBOX = {"sample_rate": 12_800, "rpm": 1780, "channel": "a1;a2;a3;a4", "machine": "gearbox"}
TEETH = {"order_gear_mesh": 32}


def bearings(data):
    """By rig, each recording's fields and diagnosis. A rig is one machine."""
    return {
        rig: [
            (each.evidence | {"machine": rig}, STARTER_NAMES[each.diagnosis])
            for each in examples(data)
            if each.diagnosis in STARTER_NAMES
        ]
        for rig, examples in {"CWRU": cwru, "MFPT": mfpt, "HIT-SM": hit_sm}.items()
    }


def gearbox(data, state, load):
    return GEARBOX | {"recording": data / "gearbox-broken-tooth" / f"{state}30hz{load}.csv"}


def report_bearings(base, title, rigs):
    print_header(title, *STARTER_NAMES.values(), "All", "`match` (of which right)", "`unknown`")
    results = {
        rig: [(truth, base.diagnose(keep=False, **fields)) for fields, truth in examples]
        for rig, examples in rigs.items()
    }
    results["All"] = [result for each in results.values() for result in each]
    for rig, found in results.items():
        by_diagnosis = [[r for r in found if r[0] == name] for name in STARTER_NAMES.values()]
        sure = [result for result in found if result[1].status == "match"]
        print_row(
            [
                rig,
                *(f"{right(each)}/{len(each)}" if each else "" for each in by_diagnosis),
                f"{right(found) / len(found):.2f}",
                f"{len(sure)} ({right(sure)})",
                sum(answer.status == "unknown" for _, answer in found),
            ]
        )


def right(results):
    return sum(answer.diagnoses[0].diagnosis == truth for truth, answer in results)


def report_gearbox(base, data, title, loads):
    columns = [(state, teeth) for teeth in ({}, TEETH) for state in GEARBOXES]
    print_header(title, "Healthy", "Broken", "Healthy, teeth given", "Broken, teeth given")
    for load in loads:
        answers = [base.diagnose(keep=False, **gearbox(data, s, load), **t) for s, t in columns]
        print_row([f"{load} %", *(f"{a.diagnoses[0].diagnosis} ({a.status})" for a in answers)])


def main():
    data = parser_with_data(__doc__).parse_args().data
    rigs = bearings(data)
    with TemporaryDirectory() as folder, cbr.open(Path(folder, "plant.db"), create=True) as base:
        add_starter_library(base)
        report_bearings(base, "Starter library alone", rigs)
        report_gearbox(base, data, "Load, starter library alone", LOADS)

        for examples in rigs.values():
            for fields in (fields for fields, truth in examples if truth == "healthy"):
                base.add(diagnosis="healthy", **fields)
        faulty = {rig: [e for e in examples if e[1] != "healthy"] for rig, examples in rigs.items()}
        report_bearings(base, "With the real healthy recordings", faulty)

        for load in LOADS[:5]:
            for state, diagnosis in GEARBOXES.items():
                base.add(diagnosis=diagnosis, **gearbox(data, state, load), **TEETH)
        report_gearbox(base, data, "Load, with the cases of 0–40 %", LOADS[5:])


if __name__ == "__main__":
    main()
