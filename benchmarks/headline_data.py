"""The public data sets, as rows of a case table. docs/research.md says which files go where."""

import csv
import json
import re
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from scipy.io import loadmat

SKF_6205 = {"bpfo": 3.5848, "bpfi": 5.4152, "bsf": 2.3567, "ftf": 0.3983}
MFPT_BEARING = {"bpfo": 3.245, "bpfi": 4.755, "bsf": 2.5564, "ftf": 0.4056}
# Each damaged bearing's first record; the next three are the same bearing at 1, 2 and 3 hp.
CWRU_RECORDS = {
    7: {"inner_race": 105, "ball": 118, "outer_race": 130},
    14: {"inner_race": 169, "ball": 185, "outer_race": 197},
    21: {"inner_race": 209, "ball": 222, "outer_race": 234},
}
# Incidents whose logs overlap, and the one whose fold they share.
SAME_LOG = {"4439949": "4439943", "4444395": "4444387"}
PLANT_STATES, PLANT_SENSORS, WINDOW, FAULT_STARTS = 22, 52, 40, 160


@dataclass(frozen=True)
class Example:
    diagnosis: str
    evidence: dict  # a `series` is an array here, and a `recording` a path
    group: object  # examples of one group are not independent
    machine: str | None = None
    about: dict = field(default_factory=dict)  # for splitting only

    def sized(self):
        """With the size of the damage as part of the diagnosis."""
        return replace(self, diagnosis=f"{self.diagnosis} {self.about['size']}".strip())


def _bearing(path, diagnosis, machine, about=None, **evidence):
    return Example(diagnosis, {"recording": path, **evidence}, machine, machine, about or {})


def _cwru(data, number, diagnosis, rate, size="", load=0):
    path = data / "cwru-12k-drive-end" / f"{number}.mat"
    speed = f"X{number:03}RPM"
    rpm = float(loadmat(path, variable_names=[speed])[speed].item())
    details = {"channel": f"X{number:03}_DE_time", "sample_rate": rate, "rpm": rpm, **SKF_6205}
    about = {"size": size, "load": load}
    return _bearing(path, diagnosis, f"cwru {diagnosis} {size}".strip(), about, **details)


def cwru_damaged(data):
    return [
        _cwru(data, first + load, diagnosis, 12_000, f"{mils} mil", load)
        for mils, firsts in CWRU_RECORDS.items()
        for diagnosis, first in firsts.items()
        for load in range(4)
    ]


def cwru(data):
    return [_cwru(data, 97, "normal", 48_000), *cwru_damaged(data)]


def mfpt(data):
    details = {"channel": "bearing.gs", "sample_rate": 48_828, "rpm": 1500, **MFPT_BEARING}
    return [
        _bearing(path, f"{race.lower()}_race", f"mfpt {race}", **details)
        for race in ("Inner", "Outer")
        for path in _files(data / "mfpt-bearing", f"{race}RaceFault_vload_*.mat")
    ]


def hit_sm(data):
    diagnoses = {"I": "inner_race", "O": "outer_race", "N": "normal"}
    examples = []
    for path in _files(data / "hit-sm-spectraquest", "*_*.mat"):
        bearing, rpm = path.stem.split("_")
        details = {"sample_rate": 51_200, "rpm": int(rpm), **SKF_6205}
        examples.append(_bearing(path, diagnoses[bearing[0]], f"hit {bearing}", **details))
    return examples


def stator_shorts(data):
    examples = []
    for path in _files(data / "itsc-motor-current", "SC_*.csv"):
        diagnosis = "normal"
        if short := re.search(r"([ABC])([1-4])", path.stem):
            diagnosis = f"stator_short_phase_{short[1]} {short[2]}0 %"
        evidence = {"recording": path, "sample_rate": 1000, "channel": "0;1;2"}
        about = {"repetition": int(path.stem[-3:])}
        examples.append(Example(diagnosis, evidence, path.stem, "motor", about))
    return examples


def propellers(data):
    return [
        Example(diagnosis, {"recording": path, "channel": "0"}, path.parent.name, path.parent.name)
        for folder, diagnosis in {"Healthy": "normal", "Propeller": "propeller_fault"}.items()
        for path in _files(data / "bldc-motor-sound" / folder, "*/*.wav")
    ]


def bearing_statistics(data):
    rows = records(data / "cwru-features-48k" / "feature_time_48k_2048_load_1.csv")
    return [Example(row.pop("fault"), row, number) for number, row in enumerate(rows)]


def dissolved_gases(data):
    """Readings that agree to one decimal are one group."""
    examples = []
    for row in records(data / "transformer-dga" / "data.csv"):
        *gases, (_, diagnosis) = row.items()
        reading = str([round(float(ppm), 1) for _, ppm in gases])
        examples.append(Example(diagnosis, dict(gases), reading))
    return examples


def train_incidents(data):
    causes, codes = {}, {}
    for fragment in records(data / "sncb-train-incidents" / "incident_fragments.csv", ";"):
        incident = fragment["incident_id"]
        causes[incident] = f"cause {fragment['incident_type']}"
        codes.setdefault(incident, []).extend(json.loads(fragment["events_sequence"]))
    return [
        Example(cause, {"codes": " ".join(map(str, codes[key]))}, SAME_LOG.get(key, key))
        for key, cause in causes.items()
    ]


def chemical_plant(data, testing):
    """Two-hour windows. A test run is normal until its fault starts, so that part is left out."""
    examples = []
    for state in range(PLANT_STATES):
        name = f"d{state:02}_te.dat" if testing else f"d{state:02}.dat"
        samples = np.loadtxt(data / "tennessee-eastman" / name)
        if samples.shape[1] != PLANT_SENSORS:  # the normal run is stored on its side
            samples = samples.T
        samples = samples[FAULT_STARTS * testing :]
        whole = samples[: len(samples) // WINDOW * WINDOW].reshape(-1, WINDOW, PLANT_SENSORS)
        examples += [Example(f"fault {state}", {"series": window}, name) for window in whole]
    return examples


def hydraulic_cycles(data, component):
    """A run, which stands for a machine, lasts until the condition of any component changes."""
    folder = data / "hydraulic-rig"
    files = [path for path in _files(folder, "*.txt") if path.stem != "profile"]
    cycles = np.dstack([np.loadtxt(path) for path in files])
    column = ("cooler", "valve", "pump", "accumulator").index(component)
    examples, run, before = [], -1, None
    for cycle, line in zip(cycles, (folder / "profile.txt").read_text().splitlines(), strict=True):
        conditions = line.split()[:4]
        run, before = run + (conditions != before), conditions
        examples.append(
            Example(f"state {conditions[column]}", {"series": cycle}, run, f"run {run}")
        )
    return examples


def robot_collisions(data, task="lp5"):
    """Identical series are one group."""
    text = (data / "robot-execution-failures" / f"{task}.data").read_text()
    examples = []
    for name, numbers in re.findall(r"([a-z_]+)([-\d\s]+)", text):
        forces = np.array(numbers.split(), float).reshape(15, 6)
        examples.append(Example(name, {"series": forces}, str(forces.tolist())))
    return examples


def work_orders(data, part):
    lines = (data / "fmc-mwo2kg" / f"{part}.txt").read_text("utf-8").splitlines()
    parted = (line.rpartition(",") for line in lines if line)
    return [Example(mode, {"text": phrase}, phrase) for phrase, _, mode in parted]


def aircraft_reports(data, part):
    with (data / "faa-sdr-reports" / "manifest.csv").open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["meta_split"] == part]
    return [Example(row["diagnosis"], {"text": row["text"]}, row["id"]) for row in rows]


def _files(folder: Path, pattern):
    if not (paths := sorted(folder.glob(pattern))):
        raise FileNotFoundError(f"{folder} has no {pattern}")
    return paths


def records(path, separator=","):
    lines = path.read_text("utf-8-sig").splitlines()
    return list(csv.DictReader(lines, delimiter=separator))
