"""Speed and memory of a recording's features, and how well they carry to simulated machines."""

import io
import time
import timeit
import tracemalloc
from collections import defaultdict
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.io import wavfile
from sklearn.ensemble import ExtraTreesClassifier

from benchmarks.timing import milliseconds, print_header, print_row
from casebase.model import Evidence, Recording
from cbr.features.recording import is_portable, recording_features
from cbr.simulate.textbook import MACHINE_TYPES, random_machine, textbook_cases
from cbr.simulate.vibration import RATE, SimulatedMachine, simulate

STATES = ("healthy", "inner race", "outer race", "rolling element")
MACHINES = 100
ABSENT = -60.0  # lower than any level


def cost() -> None:
    machine = SimulatedMachine(rpm=1460, vanes=6)
    evidence = Evidence(rpm=machine.rpm, orders=machine.orders, line_frequency=50, poles=4)
    samples = simulate(machine, "inner race", seconds=10, rate=48000)
    ramp = np.interp(np.cumsum(np.linspace(0.85, 1.15, len(samples))), range(len(samples)), samples)
    short = simulate(machine, "inner race", seconds=3)
    print_header("Recording", "Speed", "CPU time", "Against real time", "Extra memory")
    for signal, rate, speed, rpm in (
        (samples, 48000, "right", machine.rpm),
        (np.tile(samples, 60), 48000, "right", machine.rpm),
        (short, RATE, "right", machine.rpm),
        (samples, 48000, "40% off", 1.4 * machine.rpm),
        (samples, 48000, "not given", None),
        (short, RATE, "not given", None),
        (ramp, 48000, "a ramp of ±15%", machine.rpm),
    ):
        recording, seconds = Recording(signal.astype("f4")[:, None], rate), len(signal) / rate
        measure = partial(recording_features, recording, replace(evidence, rpm=rpm))
        repeats = 10 if seconds < 60 else 2
        taken = min(timeit.repeat(measure, timer=time.process_time, number=1, repeat=repeats))
        tracemalloc.start()
        measure()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        cost = milliseconds(taken), f"{seconds / taken:,.0f}×", f"{peak / 1e6:.0f} MB"
        print_row([f"{seconds:g} s at {rate / 1000:g} kHz", speed, *cost])


def portable(samples: np.ndarray, evidence: Evidence) -> dict[str, float]:
    found, _ = recording_features(Recording(samples.astype(np.float32)[:, None], RATE), evidence)
    return {name: value for name, value in found.items() if is_portable(name)}


def transfer() -> None:
    rows, diagnoses = [], []
    for case in (each for each in textbook_cases() if each.evidence.recording):
        _, samples = wavfile.read(io.BytesIO(case.evidence.attachments[0].read()))
        rows.append(portable(samples, case.evidence))
        diagnoses.append(case.diagnosis)
    names = sorted({name for row in rows for name in row})

    def table(found: list[dict[str, float]]) -> list[list[float]]:
        return [[row.get(name, ABSENT) for name in names] for row in found]

    trees = ExtraTreesClassifier(200, max_features=0.5, random_state=0).fit(table(rows), diagnoses)
    rng = np.random.default_rng(11)
    queries = defaultdict(list)
    for number in range(MACHINES):
        machine = random_machine(f"unseen {number}", MACHINE_TYPES[number % 4], rng)
        for seed, state in enumerate(STATES):
            samples = simulate(machine, state, seed=seed)
            rpm = machine.rpm * rng.uniform(0.97, 1.03)
            for label, orders in (("given", machine.orders), ("not given", {})):
                queries[label, state].append(portable(samples, Evidence(rpm=rpm, orders=orders)))
    print_header("Orders", *STATES)
    for label in ("given", "not given"):
        right = [np.mean(trees.predict(table(queries[label, state])) == state) for state in STATES]
        print_row([label, *(f"{share:.2f}" for share in right)])


if __name__ == "__main__":
    cost()
    transfer()
