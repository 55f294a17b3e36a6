"""Real recordings as a plant has them, diagnosed from the simulated starter library alone.

python -m benchmarks.field [--data FOLDER] [TASK ...]
"""

import io
from contextlib import contextmanager
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.signal import resample_poly

import cbr
from benchmarks.headline import parser_with_data
from benchmarks.headline_data import MFPT_BEARING, SKF_6205
from benchmarks.timing import print_header, print_row
from casebase.fields import files_in
from casebase.model import Attachment, Evidence, RecordingFile
from casebase.read import read_recording
from casebase.tables import CaseTable
from cbr.engine.answering import QueryOptions
from cbr.engine.starter import add_starter_library

SECONDS = 3
# The rigs whose manifests state no bearing.
ORDERS = {
    "cwru-12k-drive-end": SKF_6205,
    "mfpt-bearing": MFPT_BEARING,
    "hit-sm-spectraquest": SKF_6205,
}
OTHER_HEALTHY = ("adi-spectraquest", "phm09-gearbox", "hit-sm-healthy", "mfs-compound-bearing")
SPEED_ERRORS = (0.7, 0.85, 1.2, 1.4)


@dataclass(frozen=True)
class Sample:
    diagnosis: str
    samples: np.ndarray
    rate: float
    rpm: float | None
    orders: dict

    def evidence(self):
        file = io.BytesIO()
        np.save(file, self.samples.astype(np.float32))
        attachment = Attachment.from_bytes("sample.npy", file.getvalue())
        recording = RecordingFile(attachment, sample_rate=self.rate)
        return Evidence(recording, rpm=self.rpm, orders=self.orders)


def samples_of(folder, wanted):
    table = CaseTable(Attachment.from_path(folder / "manifest.csv"), files_in(folder), {})
    for _, case in table.cases():
        if wanted(case):
            recording, evidence = read_recording(case.evidence.recording), case.evidence
            yield Sample(
                case.diagnosis.replace("normal", "healthy").replace("_", " "),
                recording.samples[: round(SECONDS * recording.rate)],
                recording.rate,
                evidence.rpm,
                ORDERS.get(folder.name, evidence.orders),
            )


def race_faults(data):
    """Without CWRU's 14 mil outer race, which has no line to find at any speed."""

    def wanted(case):
        lineless = (case.diagnosis, case.severity) == ("outer_race", "14 mil")
        return case.diagnosis.endswith("race") and not lineless

    return [sample for rig in ORDERS for sample in samples_of(data / rig, wanted)]


def healthy_rigs(data):
    def healthy(case):
        return case.diagnosis == "normal"

    def early(case):
        return case.evidence.recording.attachment.name in ("050.wav", "150.wav")

    found = [each for rig in (*ORDERS, *OTHER_HEALTHY) for each in samples_of(data / rig, healthy)]
    return found + list(samples_of(data / "ims-run-to-failure", early))


def misstated(samples):
    return [replace(each, rpm=each.rpm * SPEED_ERRORS[at % 4]) for at, each in enumerate(samples)]


def collected(sample):
    ratio = Fraction(5120 / sample.rate).limit_denominator(1000)
    slow = resample_poly(sample.samples, ratio.numerator, ratio.denominator)
    return replace(sample, samples=slow[:8192], rate=5120)


def warped(sample, curve):
    """Played at a varying speed, whose mean is the stated one. `curve` takes shares of the time."""
    speeds = curve(np.linspace(0, 1, len(sample.samples) - 2))
    fine = resample_poly(sample.samples[:, 0], 8, 1)
    at = 8 * np.cumsum(speeds / speeds.mean())
    return replace(sample, samples=np.interp(at, np.arange(len(fine)), fine))


def each_warped(curve):
    return lambda data: [warped(each, curve) for each in race_faults(data)]


TASKS = {
    "healthy-machines": lambda data: (found := healthy_rigs(data)) + misstated(found),
    "right-speed": race_faults,
    "wrong-speed": lambda data: misstated(race_faults(data)),
    "no-speed": lambda data: [replace(each, rpm=None) for each in race_faults(data)],
    "speed-ramp": each_warped(lambda time: 0.85 + 0.3 * time),
    "speed-wander": each_warped(lambda time: 1 + 0.04 * np.sin(10 * time)),
    "speed-step": each_warped(lambda time: np.where(time < 0.45, 1, 1.2)),
    "collector-rate": lambda data: list(map(collected, race_faults(data))),
    "collector-no-geometry": lambda data: [
        replace(collected(each), orders={}) for each in race_faults(data)
    ],
}


@dataclass(frozen=True)
class Result:
    """Counts of queries. An `unknown` is never right."""

    n: int
    right: int
    sure: int
    sure_and_wrong: int
    speed_right: int


@contextmanager
def starter_base():
    with TemporaryDirectory() as folder, cbr.open(Path(folder, "plant.db"), create=True) as base:
        add_starter_library(base)
        yield base


def measure(base, name, data):
    samples = TASKS[name](data)
    truths = healthy_rigs(data) * 2 if name == "healthy-machines" else race_faults(data)
    counts = []
    for sample, truth in zip(samples, truths, strict=True):
        answer = base.answer(base.query(sample.evidence()), QueryOptions(), keep=False)
        right = answer.status != "unknown" and answer.diagnoses[0].diagnosis == sample.diagnosis
        sure = answer.status == "match"
        speed_right = answer.speed is not None and abs(answer.speed.rpm / truth.rpm - 1) < 0.03
        counts.append((1, right, sure, sure and not right, speed_right))
    return Result(*np.sum(counts, axis=0).tolist())


def main():
    parser = parser_with_data(__doc__)
    parser.add_argument("tasks", nargs="*", metavar="TASK", help=", ".join(TASKS))
    arguments = parser.parse_args()
    print_header("Task", "n", "Right", "`match` (of which wrong)", "Speed within 3%")
    with starter_base() as base:
        for name in arguments.tasks or TASKS:
            found = measure(base, name, arguments.data)
            right, speed = (f"{count / found.n:.2f}" for count in (found.right, found.speed_right))
            print_row([name, found.n, right, f"{found.sure} ({found.sure_and_wrong})", speed])


if __name__ == "__main__":
    main()
