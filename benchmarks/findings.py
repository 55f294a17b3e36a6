"""Real rotor, bearing and gear faults. Right means that the findings are exactly those present.

python -m benchmarks.findings [--data FOLDER] [TASK ...]
"""

import io
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.signal import welch

import cbr
from benchmarks.field import starter_base
from benchmarks.headline import parser_with_data
from benchmarks.timing import print_header, print_row
from casebase.fields import files_in
from casebase.inspection import joined
from casebase.model import DIRECTIONS, Attachment, Case, Finding, Observation, RecordingFile
from casebase.read import read_recording
from casebase.tables import CaseTable
from cbr.engine.answering import QueryOptions

NAMES = {"normal": "healthy", "ball": "rolling element"}


@dataclass(frozen=True, eq=False)
class Run:
    """A recording in g, with its row of the manifest."""

    row: Case
    faults: frozenset
    samples: np.ndarray
    rate: float

    def evidence(self, form, machine):
        return replace(self.row.evidence, observations=form(self), machine=machine)

    @property
    def load(self):
        return self.row.evidence.measurements["load"]


def manifest(folder):
    table = CaseTable(Attachment.from_path(folder / "manifest.csv"), files_in(folder), {})
    return [case for _, case in table.cases()]


def runs(folder, g_per_volt):
    for row in manifest(folder):
        recording = read_recording(row.evidence.recording)
        names = (NAMES.get(name, name.replace("_", " ")) for name in row.diagnosis.split("+"))
        yield Run(row, frozenset(names), g_per_volt * recording.samples, recording.rate)


def waveform(samples, rate):
    file = io.BytesIO()
    np.save(file, samples.astype(np.float32))
    attachment = Attachment.from_bytes("run.npy", file.getvalue())
    return RecordingFile(attachment, sample_rate=rate, unit="g")


def one_file(run):
    return [Observation("recording", waveform(run.samples, run.rate))]


def three_files(run):
    pairs = zip(run.samples.T, DIRECTIONS, strict=True)
    return [Observation("recording", waveform(x, run.rate), direction=way) for x, way in pairs]


def spectrum(run):
    hz, power = welch(run.samples, run.rate, nperseg=round(run.rate), scaling="spectrum", axis=0)
    file, titles = io.BytesIO(), "Hz,x (g rms),y (g rms),z (g rms)"
    np.savetxt(file, np.c_[hz, np.sqrt(power)][1:5001], "%.5g", ",", header=titles, comments="")
    return [
        Observation("spectrum", RecordingFile(Attachment.from_bytes("run.csv", file.getvalue())))
    ]


@dataclass(frozen=True)
class Trial:
    """`machine` names the machine of all runs; else each assembly is one, and queries name none."""

    cases: list
    queries: list
    starter: bool = False
    machine: str | None = None
    stored_as: object = one_file
    asked_as: object = one_file


def plain_states(data):
    """Those that raise a tone or a line, from 1,200 rpm up."""
    return [
        run
        for run in runs(data / "adi-spectraquest", 50)
        if run.row.evidence.rpm >= 1200
        and run.faults <= {"healthy", "unbalance", "inner race", "outer race"}
        and (run.faults != {"outer race"} or run.row.severity == "heavy")
    ]


def own_baseline(data):
    states = plain_states(data)
    for load in sorted({run.load for run in states}):
        healthy = [run for run in states if run.load != load and run.faults == {"healthy"}]
        yield Trial(healthy, [run for run in states if run.load == load], True, "rig")


def two_faults(data):
    states = plain_states(data)
    cases, asked = ([run for run in states if run.load == load] for load in ("0 lb", "11 lb"))
    heavy = [run for run in asked if run.faults == {"unbalance"} and "heavy" in run.row.severity]
    summed = [
        replace(race, faults=race.faults | rotor.faults, samples=race.samples + rotor.samples)
        for race in asked
        for rotor in heavy
        if race.row.diagnosis.endswith("race") and race.row.evidence.rpm == rotor.row.evidence.rpm
    ]
    yield Trial(cases, asked + summed, True)


def held_out(every, is_held, **forms):
    return Trial([r for r in every if not is_held(r)], list(filter(is_held, every)), **forms)


def gearbox(data):
    every = list(runs(data / "phm09-gearbox", 100))
    for hz in (30, 40, 50):
        yield held_out(every, lambda run, hz=hz: round(run.row.evidence.rpm / 600) * 10 == hz)


def other_speeds(**forms):
    def trials(data):
        every = list(runs(data / "adi-spectraquest", 50))
        yield held_out(every, lambda run: run.row.evidence.rpm in (1200, 2400), **forms)

    return trials


TASKS = {
    "own-baseline": own_baseline,
    "two-faults": two_faults,
    "gearbox-findings": gearbox,
    "other-speeds": other_speeds(),
    "spectrum-only": other_speeds(asked_as=spectrum),
    "three-files": other_speeds(stored_as=three_files, asked_as=three_files),
}


@dataclass(frozen=True)
class Result:
    """Counts of queries. A `match` is wrong if it names a fault that is not there."""

    n: int
    right: int
    sure: int
    sure_and_wrong: int


def answers(trial, starter):
    with TemporaryDirectory() as folder:
        path = Path(folder, "plant.db")
        if trial.starter:
            starter.backup(path)
        with cbr.open(path, create=True) as base:
            cases = [
                Case(
                    run.evidence(trial.stored_as, trial.machine or run.row.evidence.machine),
                    findings=map(Finding, sorted(run.faults)),
                )
                for run in trial.cases
            ]
            base.import_cases(cases, "runs")
            asked = (Case(run.evidence(trial.asked_as, trial.machine), "") for run in trial.queries)
            return list(base.answers(enumerate(asked), "runs", QueryOptions()))


def measure(starter, name, data):
    counts = []
    for trial in TASKS[name](data):
        for run, answer in zip(trial.queries, answers(trial, starter), strict=True):
            said, sure = {each.diagnosis for each in answer.findings}, answer.status == "match"
            counts.append((1, said == run.faults, sure, sure and not said <= run.faults))
    return Result(*np.sum(counts, axis=0).tolist())


def sources(starter, data):
    """For each snapshot of four bearings: whether one is damaged, and the findings."""
    rows = manifest(data / "ims-run-to-failure")
    for four in (rows[at : at + 4] for at in range(0, len(rows), 4)):
        if all(row.diagnosis != "stopped" for row in four):
            visit = joined(
                [replace(r.evidence, point=r.evidence.machine, machine=None) for r in four]
            )
            answer = starter.answer(starter.query(visit), QueryOptions(), keep=False)
            yield four[0].diagnosis != "normal", [(f.diagnosis, f.point) for f in answer.findings]


def main():
    parser = parser_with_data(__doc__)
    parser.add_argument("tasks", nargs="*", metavar="TASK", help=", ".join(TASKS))
    arguments = parser.parse_args()
    with starter_base() as starter:
        print_header("Task", "n", "Right", "`match` (of which wrong)")
        for name in arguments.tasks or TASKS:
            found = measure(starter, name, arguments.data)
            sure = f"{found.sure} ({found.sure_and_wrong})"
            print_row([name, found.n, f"{found.right / found.n:.2f}", sure])
        print_header("IMS: damaged", "Findings", "Snapshots")
        seen = [(damaged, *found) for damaged, found in sources(starter, arguments.data)]
        for damaged, *found in dict.fromkeys(seen):
            print_row([damaged, found, seen.count((damaged, *found))])


if __name__ == "__main__":
    main()
