"""The data sets of the wide suite, as examples. None is a headline task."""

import csv
import re
from collections import Counter, defaultdict
from datetime import datetime, timedelta

import numpy as np

from benchmarks.headline_data import Example, hydraulic_cycles, records
from benchmarks.retention_classics import load

MILLING_MODES = ("TWF", "HDF", "PWF", "OSF")
# The first that an action names is its part, or its kind of work.
AIRCRAFT_PARTS = "GASKET|SEAL|BAFFLE|SCREW|RIVET|CLAMP|PLUG|MAG|CYL|TUBE|BOLT|HOSE|CRACK|IDLE"
AIRCRAFT_WORK = "REPLACED|INSTALLED|TIGHTENED|DRILLED|RESECURED|ADJUSTED|FABRICATED|CLEANED|RAN"


def classic(data, name):
    """Identical rows are one group, and so is each speaker of the vowels. An empty row is none."""
    [path] = (data / "uci-reduction-classics").glob(f"{name}.[ad]*")
    values, labels, nominal = load(path)
    examples = []
    for number, (row, label) in enumerate(zip(values.tolist(), labels, strict=True)):
        known = {at: value for at, value in enumerate(row) if value == value}
        cells = {f"x{at}": f"v{v:.0f}" if at in nominal else v for at, v in known.items()}
        speaker = f"speaker {number // 66}" if name == "vowel" else None
        examples.append(Example(f"class {label}", cells, speaker or str(row), speaker))
    return [each for each in examples if each.evidence]


def milling(data, sound_every):
    """Every failure, and some of the sound rows. Blocks of 250 rows are groups."""
    examples = []
    for number, row in enumerate(records(data / "ai4i-2020" / "ai4i2020.csv")):
        mode = next((each for each in MILLING_MODES if row[each] == "1"), "normal")
        if mode != "normal" or number % sound_every == 0:
            cells = {f"x{at}": value for at, value in enumerate([*row.values()][2:8])}
            examples.append(Example(mode, cells, number // 250))
    return examples


def turbofans(data, subset, flights):
    """The stage of life, from one flight or a series of them, at six moments of each engine."""
    examples, random = [], np.random.default_rng(0)
    for path in sorted((data / "nasa-cmapss" / subset).glob("train_*.csv"))[:150]:
        life = np.loadtxt(path, delimiter=",", skiprows=1)[:, 1:]
        for left in random.choice(min(len(life) - flights, 150), 6, replace=False).tolist():
            seen = life[: len(life) - left][-flights:]
            cells = {f"x{at}": value for at, value in enumerate(seen[0])}
            stage = "worn out" if left < 30 else "worn" if left < 80 else "normal"
            evidence = {"series": seen} if flights > 1 else cells
            examples.append(Example(stage, evidence, path.stem, path.stem))
    return examples


def hydraulic(data, condition):
    """Every third cycle."""
    if condition != "settling":
        return hydraulic_cycles(data, condition)[::3]
    flags = np.loadtxt(data / "hydraulic-rig" / "profile.txt")[:, 4]
    return [
        Example("settling" if flag else "settled", each.evidence, each.group, each.machine)
        for each, flag in zip(hydraulic_cycles(data, "pump"), flags, strict=True)
    ][::3]


def transients(data, part):
    with np.load(data / "ucr-trace" / "Trace.npz") as file:
        pairs = enumerate(zip(file[f"X_{part}"], file[f"y_{part}"], strict=True))
    return [Example(f"class {label}", {"series": steps}, at) for at, (steps, label) in pairs]


def fleet_failures(data, days, with_ages=False):
    """The errors of the days before a failure. Failures of two components at once are left out."""
    errors, renewals = defaultdict(list), defaultdict(list)
    for log, name, column in (errors, "errors", "errorID"), (renewals, "maint", "comp"):
        for row in records(data / "azure-pdm" / f"PdM_{name}.csv"):
            log[row["machineID"]].append((datetime.fromisoformat(row["datetime"]), row[column]))
    failures = records(data / "azure-pdm" / "PdM_failures.csv")
    at_once = Counter((row["machineID"], row["datetime"]) for row in failures)
    examples = []
    for row in failures:
        machine, time = row["machineID"], datetime.fromisoformat(row["datetime"])
        codes = [code for at, code in errors[machine] if time - timedelta(days) <= at < time]
        ages = {f"{part} days": (time - at).days for at, part in renewals[machine] if at < time}
        if codes and at_once[machine, row["datetime"]] == 1:
            evidence = {"codes": " ".join(codes)} | (ages if with_ages else {})
            examples.append(Example(row["failure"], evidence, machine, f"machine {machine}"))
    return examples


def turbine_stops(data, minutes):
    """Why a turbine stopped, from the harmless alarms around the first one that stops it."""
    logs, reach = defaultdict(list), timedelta(minutes=minutes)
    for row in records(data / "wind-turbine-alarms" / "event_data.csv"):
        time = datetime.fromisoformat(row["time_on"])
        logs[row["turbine_num"]].append((time, row["stop_cat"], row["code"]))
    examples = []
    for turbine, log in logs.items():
        last = datetime.min
        for time, cause, _ in sorted(each for each in log if each[1] != "ok"):
            codes = [code for at, its, code in log if its == "ok" and abs(at - time) <= reach]
            if codes and time - last > reach:
                group, about = (turbine, str(time.date())), {"turbine": turbine}
                evidence = {"codes": " ".join(f"A{code}" for code in codes)}
                examples.append(Example(cause, evidence, group, f"turbine {turbine}", about))
            last = time
    return examples


def logbook(data, pattern, aircraft=0):
    """Every fourth entry. The log names no aircraft, so stretches of it can stand for some."""
    rows = records(data / "maintnet-aviation" / "maintnet_aviation_dataset_deidentified.csv")[::4]
    examples = []
    for number, row in enumerate(rows):
        if (found := re.search(rf"\b({pattern})", row["ACTION"])) and row["PROBLEM"].strip():
            machine = f"aircraft {number * aircraft // len(rows)}" if aircraft else None
            text = row["PROBLEM"].lower()
            examples.append(Example(found[1].lower(), {"text": text}, machine or text, machine))
    return examples


def labelled_texts(data, folder, column, classes):
    """Those of the commonest few labels in a column."""
    rows = [row for row in _manifest(data / folder) if row[column]]
    common = dict(Counter(row[column] for row in rows).most_common(classes))
    return [
        Example(row[column], {"text": row["text"]}, row["text"])
        for row in rows
        if row[column] in common
    ]


def recordings(data, folder, every):
    return [
        Example(
            row["diagnosis"],
            {"recording": data / folder / row["recording"], "rpm": row["rpm"], "channel": "0"},
            row["machine"],
            row["machine"],
            {"split": row["meta_split"]},
        )
        for row in _manifest(data / folder)[::every]
    ]


def _manifest(folder):
    with (folder / "manifest.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))
