"""The default engine beside its peers, on simulated cases.

    python -m benchmarks.engine_speed answer    # needs cbrkit, and so Python 3.13
    python -m benchmarks.engine_speed process
    python -m benchmarks.engine_speed scale [CASES ...]

Peers and `cbr` run with the same thread settings. Set OMP_NUM_THREADS=1 to compare on one core.
"""

import argparse
import subprocess
import sys
import tempfile
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from statistics import median
from time import perf_counter

import numpy as np

import cbr
from benchmarks.timing import best_seconds, milliseconds, print_header, print_row, seconds

NAMES = [f"m{number}" for number in range(32)]
DIAGNOSES = 20
BIN = Path(sys.executable).parent


def measurements(count, seed):
    """Diagnoses that overlap a little."""
    centres = np.random.default_rng(0).normal(size=(DIAGNOSES, len(NAMES)))
    random = np.random.default_rng(seed)
    labels = random.integers(DIAGNOSES, size=count)
    return centres[labels] + 1.2 * random.normal(size=(count, len(NAMES))), labels


def write_table(path, count):
    values, labels = measurements(count, seed=1)
    formats = ["%.4f"] * len(NAMES) + ["fault %d"]
    header = ",".join([*NAMES, "diagnosis"])
    np.savetxt(path, np.c_[values, labels], formats, ",", header=header, comments="")
    return values


def queries(count):
    values, labels = measurements(count, seed=2)
    return [dict(zip(NAMES, row, strict=True)) for row in values.round(4).tolist()], labels


def run(*command):
    """Seconds and peak megabytes of a whole process."""
    start = perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    # Through a small go-between, because a forked child starts with its parent's peak memory.
    measure = "import resource as r, subprocess as s, sys; s.run(sys.argv[2:], check=True);"
    measure += "open(sys.argv[1], 'w').write(str(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss))"
    with tempfile.NamedTemporaryFile("r") as peak:
        subprocess.run(
            [sys.executable, "-S", "-c", measure, peak.name, *command], check=True, **quiet
        )
        return perf_counter() - start, int(peak.read()) / 1024


def warm_answer(folder, _):
    import cbrkit

    values = write_table(folder / "cases.csv", 10_000)
    asked, truths = queries(200)
    casebase = {at: dict(zip(NAMES, row, strict=True)) for at, row in enumerate(values.tolist())}
    spans = zip(NAMES, np.ptp(values, axis=0).tolist(), strict=True)
    similarity = cbrkit.sim.attribute_value(
        {name: cbrkit.sim.numbers.linear(max=span) for name, span in spans},
        aggregator=cbrkit.sim.aggregator("mean"),
    )
    peer = cbrkit.retrieval.dropout(cbrkit.retrieval.build(similarity), limit=10)
    with cbr.open(folder / "base.db", create=True) as base:
        base.import_table(folder / "cases.csv")
        answers = [base.diagnose(keep=False, **query) for query in asked]
        times = best_seconds(
            {
                "cbrkit": lambda: [
                    cbrkit.retrieval.apply_query(casebase, q, peer) for q in asked[:3]
                ],
                "cbr": lambda: [base.diagnose(keep=False, **query) for query in asked],
            }
        )
    right = [a.diagnoses[0].diagnosis == f"fault {t}" for a, t in zip(answers, truths, strict=True)]
    ours, theirs = times["cbr"] / len(asked), times["cbrkit"] / 3
    print_header("cbr", "cbrkit", "Ratio", "Our accuracy")
    print_row([milliseconds(ours), milliseconds(theirs), f"{theirs / ours:.0f}×", np.mean(right)])


def whole_process(folder, _):
    """10,000 recording cases. Simulating that many takes long, so the starter library is varied."""
    import soundfile

    from casebase.features import FeatureValues, pack
    from casebase.store.importing import import_cases
    from cbr.features.extract import FEATURE_VERSION
    from cbr.simulate.plant import new_recording
    from cbr.simulate.textbook import textbook_cases

    random = np.random.default_rng(0)
    with cbr.open(folder / "base.db", create=True) as base:
        originals = [(case, base.query(case.evidence)) for case in textbook_cases()]

        def varied():
            for number, (case, query) in zip(range(10_000), cycle(originals), strict=False):
                found = query.features["recording"]
                values = {name: v + random.normal(0, 0.3) for name, v in found.values.items()}
                packs = [
                    pack("measurements", FeatureValues()),
                    pack("recording", replace(found, values=values)),
                ]
                yield number, replace(case, simulated=False, source=str(number)), packs

        details = {"name": "benchmark", "author": "benchmark", "types": {}}
        import_cases(base.store, varied(), feature_version=FEATURE_VERSION, **details)
        base.refresh()
        asked = base.query(new_recording().evidence)
    from scipy.signal import resample

    length = round(len(asked.recording.samples) * 48_000 / asked.recording.rate)
    samples = np.resize(resample(asked.recording.samples[:, 0], length), 10 * 48_000)
    soundfile.write(folder / "query.wav", samples / np.abs(samples).max() / 2, 48_000)
    diagnose = [BIN / "cbr", "diagnose", folder / "base.db", "--recording", folder / "query.wav"]
    diagnose += ["--set", f"rpm={asked.evidence.rpm}"]
    peer = [sys.executable, "-c", "import sklearn.neighbors"]
    times = best_seconds(
        {
            name: lambda command=command: subprocess.run(command, check=True, capture_output=True)
            for name, command in {"cbr": diagnose, "peer": peer}.items()
        },
        rounds=7,
    )
    print_header("`cbr diagnose`", "`import sklearn.neighbors`", "Ratio")
    print_row([*map(milliseconds, times.values()), f"{times['peer'] / times['cbr']:.2f}×"])


def scale(folder, sizes):
    print_header(
        *("Cases", "`cbr import`", "Its memory", "`sqlite-utils insert`", "Ratio", "File"),
        *("`cbr diagnose`", "Its memory", "Warm answer", "Accuracy", "`cbr add`"),
    )
    asked, truths = queries(100)
    fields = [part for pair in asked[0].items() for part in ("--set", "{}={}".format(*pair))]
    for size in sizes or (1000, 10_000, 100_000, 1_000_000):
        table, path, peer = (folder / f"{size}{end}" for end in (".csv", ".db", "-peer.db"))
        write_table(table, size)
        ours, memory = run(BIN / "cbr", "import", path, table)
        theirs, _ = run(BIN / "sqlite-utils", "insert", peer, "cases", table, "--csv", "--silent")
        cold, cold_memory = run(BIN / "cbr", "diagnose", path, *fields)
        with cbr.open(path) as base:
            found = [base.diagnose(keep=False, **query).diagnoses[0].diagnosis for query in asked]
            warm = median(seconds(lambda q=q: base.diagnose(keep=False, **q)) for q in asked[:20])
        adding = min(
            run(BIN / "cbr", "add", path, "--diagnosis", "fault 1", *fields)[0] for _ in range(3)
        )
        right = np.mean([name == f"fault {t}" for name, t in zip(found, truths, strict=True)])
        print_row(
            [
                *(f"{size:,}", f"{ours:.1f} s", f"{memory:,.0f} MB", f"{theirs:.1f} s"),
                *(f"{theirs / ours:.2f}×", f"{path.stat().st_size / 1e6:,.0f} MB"),
                *(f"{cold:.2f} s", f"{cold_memory:,.0f} MB", milliseconds(warm), f"{right:.2f}"),
                f"{adding:.2f} s",
            ]
        )
        for file in (table, path, peer):
            file.unlink()


def main():
    parts = {"answer": warm_answer, "process": whole_process, "scale": scale}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("sizes", nargs="*", type=int)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        parts[options.part](Path(folder), options.sizes)


if __name__ == "__main__":
    main()
