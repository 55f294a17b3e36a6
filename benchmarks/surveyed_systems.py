"""The named methods on the data nearest to that of their papers. See docs/methods.md."""

import csv
import json
import time
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import cbr
from benchmarks import headline_data
from benchmarks.retention_common import cwru, parser, transformers
from casebase.fields import parse_severity
from casebase.logs.faults import FaultLog
from casebase.logs.log import Log
from casebase.logs.schema import Parameter
from casebase.model import Attachment, Case, Evidence, Series
from casebase.tables import read_table
from cbr.evaluate import evaluate
from cbr.kinds import extract
from cbr.retrieve.methods.icarus import CodeMatcher, Icarus
from cbr.retrieve.methods.motor import MotorArt, MotorSom
from cbr.retrieve.methods.telemetry import Telemetry
from cbr.retrieve.methods.thresholds import Thresholds
from cbr.retrieve.methods.trends import scaled, segment_distances, trend
from cbr.retrieve.registry import DEFAULT
from cbr.reuse.vote import count_votes
from cbr.simulate.circuit import circuit_cases

PUBLISHED = {"novel_below": 0.8, "known_from": 0.9}


def row(*cells):
    texts = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print(f"| {' | '.join(texts)} |", flush=True)


def header(*titles):
    print(f"\n| {' | '.join(titles)} |\n{'|---' * len(titles)}|")


def filled(folder, name, cases):
    base = cbr.open(folder / f"{name}.db", create=True)
    base.import_cases(cases, name)
    return base


def answers(base, method, cases):
    diagnoser = base.memory.diagnoser(base.method(method) if isinstance(method, str) else method)
    return [diagnoser.answer(extract(case.evidence), explain=False) for case in cases]


def are_right(found, cases):
    names = [answer.diagnoses[0].diagnosis if answer.diagnoses else None for answer in found]
    return np.array([name == case.diagnosis for name, case in zip(names, cases, strict=True)])


def cycle(values, diagnosis):
    lines = [[f"sensor {n}" for n in range(values.shape[1])], *values.tolist()]
    text = "\n".join(",".join(map(str, line)) for line in lines)
    return Case(Evidence(series=Attachment.from_bytes("series.csv", text.encode())), diagnosis)


def icarus(data, folder):
    trains = [
        Case(Evidence(codes=tuple(each.evidence["codes"].split())), each.diagnosis)
        for each in headline_data.train_incidents(data)
    ]
    errors, failures = (
        Log(read_table(Attachment.from_path(data / "azure-pdm" / f"PdM_{name}.csv")), {})
        for name in ("errors", "failures")
    )
    joined = FaultLog(errors, chatter=600).joined(failures, look_back=48 * 3600).cases
    header(
        "Data", "max_size", "Cases", "Nearest", "3 cases", "3 diagnoses", "3 commonest", "Mining, s"
    )
    for name, cases, sizes in ("trains", trains, (1, 2, 3)), ("azure", joined, (3,)):
        commonest = Counter(case.diagnosis for case in cases).most_common(3)
        with filled(folder, name, cases) as base:
            library = base.library()
        for size in sizes:
            start = time.process_time()
            matcher = CodeMatcher(Icarus(max_size=size), library)
            seconds = time.process_time() - start
            blind = sum(count for _, count in commonest) / len(cases)
            row(name, size, *vars(matcher.leave_one_out()).values(), blind, seconds)


def circuit(data, folder):
    header("Seeds", "Group accuracy", "Deviation error, adapted", "Copied from the nearest")
    for seed in 0, 2, 4:
        queries = circuit_cases(800, seed + 1)
        with filled(folder, f"circuit {seed}", circuit_cases(1200, seed)) as base:
            found = answers(base, "circuit", queries)
        right, errors = are_right(found, queries), []
        for at in np.flatnonzero(right):
            query, answer = queries[at], found[at]
            nearest = next(case for case in answer.cases if case.diagnosis == query.diagnosis)
            true, copied = (parse_severity(case.severity)[0] for case in (query, nearest))
            errors.append([answer.diagnoses[0].severity.value - true, copied - true])
        row(f"{seed}, {seed + 1}", right.mean(), *np.abs(errors).mean(axis=0))


def telemetry(data, folder):
    """Bounds lie six standard deviations either side of the normal training run's mean."""
    stored, asked = (headline_data.chemical_plant(data, testing) for testing in (False, True))
    normal = np.vstack([e.evidence["series"] for e in stored if e.diagnosis == "fault 0"])
    schema = {
        f"sensor {n}": {"look_back": 40, "interval": 5, "lower": mean - gap, "upper": mean + gap}
        for n, (mean, gap) in enumerate(
            zip(normal.mean(axis=0), 6 * normal.std(axis=0), strict=True)
        )
    }
    cases, queries = (
        [cycle(e.evidence["series"], e.diagnosis) for e in s] for s in (stored, asked)
    )
    healthy = np.array([query.diagnosis == "fault 0" for query in queries])
    header("Thresholds", "Queries", "Accuracy", "Verdicts on faults", "Verdicts on normal running")
    with filled(folder, "plant", cases) as base:
        for name, given in ("from the base", {}), ("published", PUBLISHED):
            method = Telemetry(**given, schema=schema, healthy=["fault 0"])
            found = answers(base, method, queries)
            verdicts = np.array([answer.verdict for answer in found])
            counts = (dict(Counter(verdicts[part].tolist())) for part in (~healthy, healthy))
            row(name, len(queries), are_right(found, queries).mean(), *counts)


def satellite(data, folder):
    """Each channel's anomaly-free run gives its healthy trends: 128 steps, as 16 means."""
    source, parameter = data / "nasa-smap-msl", Parameter(128, 8, -1, 1)
    anomalies = defaultdict(list)
    with (source / "labeled_anomalies.csv").open() as file:
        for record in csv.DictReader(file):
            anomalies[record["chan_id"]] += json.loads(record["anomaly_sequences"])

    def levels(values, ends):
        windows = (Series(values[end - 128 : end, :1], ("value",)) for end in ends)
        means = np.array([trend(window, {"value": parameter}) for window in windows])
        return scaled(means, parameter).clip(0, 1)

    events, healthy = defaultdict(list), defaultdict(list)
    for channel, spans in anomalies.items():
        with np.load(source / "channels" / f"{channel}.npz") as arrays:
            train, test = arrays["train"], arrays["test"]
        stored, ends = np.arange(128, len(train), 8), np.arange(128, len(test) + 1, 128)
        cases = levels(train, stored)
        held_out = [
            1 - segment_distances(case, cases, 4)[abs(stored - end) >= 128].min(initial=1)
            for case, end in zip(cases, stored, strict=True)
        ]
        none = np.zeros(len(cases), bool)
        own = Thresholds.of(np.array(held_out), none * 0.0, none).novel_below
        best = np.array([1 - segment_distances(q, cases, 4).min() for q in levels(test, ends)])
        touching = [(ends > start) & (ends - 128 <= stop) for start, stop in spans]
        for name, threshold in ("from the base", own), (0.8, 0.8), (0.9, 0.9):
            events[name] += [best[its].min(initial=1) < threshold for its in touching]
            healthy[name] += (best[~np.any(touching, axis=0)] < threshold).tolist()
    header("novel_below", "Anomalies", "Found as novel", "Healthy windows", "Called novel")
    for name, found in events.items():
        row(name, len(found), np.mean(found), len(healthy[name]), np.mean(healthy[name]))


def robot_sound(data, folder):
    manifest = data / "bldc-motor-sound" / "manifest.csv"
    header("Held out", "Method", "Queries", "Accuracy", "95% interval", "Recall by diagnosis")
    with cbr.open(folder / "sound.db", create=True) as base:
        base.import_table(manifest)
        for group in "meta_speed_setting", "machine":
            with manifest.open() as file:
                folds = len({record[group] for record in csv.DictReader(file)})
            done = evaluate(
                base, ["robot-sound", DEFAULT], group=group, folds=folds, baselines=False
            )
            for result in done.results:
                scores, confusion = result.scores, np.array(result.scores.confusion)
                recalls = zip(
                    scores.diagnoses, confusion.diagonal(), confusion.sum(axis=1), strict=False
                )
                listed = ", ".join(f"{name} {hit}/{count}" for name, hit, count in recalls if count)
                interval = "{:.2f}–{:.2f}".format(*scores.accuracy_interval)
                row(group, result.method, scores.n, scores.accuracy, interval, listed)


def motor(data, folder):
    """Recall is the share of the three exactly nearest cases that the index also returns."""
    with cbr.open(folder / "bearings.db", create=True) as base:
        base.import_table(data / "cwru-12k-drive-end" / "manifest.csv")
        recordings = base.library()
        loads = np.unique(recordings.tables["measurements"].values[:, 0], return_inverse=True)[1]
        header("Data", "Index", "searched", "Recall", "Accuracy", "Exact search", "Novel")
        _indexes("bearing recordings, by load", recordings, loads)
    _indexes("bearing statistics", *cwru(data))
    _indexes("transformer gases", *transformers(data))


def _indexes(name, library, folds):
    for method in MotorArt(), MotorSom(), MotorArt(searched=100), MotorSom(searched=100):
        if method.searched > len(library):
            continue
        tallies = []
        for fold in np.unique(folds):
            stored = library.take(folds != fold)
            learned, everyone = method.learn(stored), np.ones(len(stored), bool)
            whole = replace(method, searched=len(stored))
            searches = method.bind(learned, stored), whole.bind(learned, stored)
            for at in np.flatnonzero(folds == fold):
                query = library.query(at)
                found, exact = (each.retrieve(query, everyone, explain=False) for each in searches)
                best = (stored.diagnoses[count_votes(f, stored).labels[0]] for f in (found, exact))
                # By similarity, so that a case tied with the third counts.
                recall = (found.similarities >= exact.similarities.min()).mean()
                right = (diagnosis == library["diagnosis"][at] for diagnosis in best)
                tallies.append([recall, *right, bool(found.verdict)])
        row(name, method.name, method.searched, *np.mean(tallies, axis=0))


def dtw(data, folder):
    with np.load(data / "ucr-trace" / "Trace.npz") as arrays:
        cases, queries = (
            list(map(cycle, arrays[f"X_{part}"], map(str, arrays[f"y_{part}"])))
            for part in ("train", "test")
        )
    header("Data", "Queries", "Accuracy")
    with filled(folder, "trace", cases) as base:
        row("Trace", len(queries), are_right(answers(base, "dtw", queries), queries).mean())


SYSTEMS = {
    each.__name__: each for each in (icarus, circuit, telemetry, satellite, robot_sound, motor, dtw)
}

if __name__ == "__main__":
    options = parser(__doc__, method=False)
    options.add_argument("--only", choices=SYSTEMS, action="append")
    arguments = options.parse_args()
    with TemporaryDirectory() as scratch:
        for system in arguments.only or SYSTEMS:
            SYSTEMS[system](arguments.data.resolve(), Path(scratch))
