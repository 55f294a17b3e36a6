"""Speed and memory of a recording's features, and how well they carry to simulated machines."""

import io
import time
import timeit
import tracemalloc
from collections import defaultdict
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
    print_header("One channel at 48 kHz", "CPU time", "Against real time", "Extra memory")
    for seconds in (10, 600):
        recording = Recording(np.tile(samples, seconds // 10)[:, None], 48000)
        measure = partial(recording_features, recording, evidence)
        taken = min(timeit.repeat(measure, timer=time.process_time, number=1, repeat=10))
        tracemalloc.start()
        measure()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        speed = f"{seconds / taken:,.0f}×"
        print_row([f"{seconds} s", milliseconds(taken), speed, f"{peak / 1e6:.0f} MB"])


def portable(samples: np.ndarray, evidence: Evidence) -> dict[str, float]:
    found, _ = recording_features(Recording(samples.astype(np.float32)[:, None], RATE), evidence)
    return {name: value for name, value in found.items() if is_portable(name)}


def transfer() -> None:
    rows, diagnoses = [], []
    for case in textbook_cases():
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
