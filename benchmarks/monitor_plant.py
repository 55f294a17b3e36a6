"""The Tennessee Eastman test runs, streamed against cases from the training runs.

python -m benchmarks.monitor_plant [--data FOLDER]
"""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import cbr
from benchmarks.headline import parser_with_data
from benchmarks.headline_data import FAULT_STARTS, PLANT_SENSORS, PLANT_STATES, WINDOW
from benchmarks.monitor_common import as_csv, in_alarm, replayed, series_file
from benchmarks.timing import print_header, print_row
from casebase.model import Case, Evidence
from cbr.monitor.feed import open_feed
from cbr.monitor.options import Watching
from cbr.monitor.stream import Audience
from cbr.monitor.watch import watch

NAMED_WITHIN = 80
COMPARED_RUNS = (0, 1, 11)


def run(data, fault, suffix=""):
    values = np.loadtxt(data / "tennessee-eastman" / f"d{fault:02}{suffix}.dat")
    return values.T if len(values) == PLANT_SENSORS else values


def name_of(fault):
    return f"fault {fault}" if fault else "normal"


def build(path, data):
    cases = [
        Case(Evidence(series=series_file(values[at : at + WINDOW])), name_of(fault))
        for fault in range(PLANT_STATES)
        for values in [run(data, fault)]
        for at in range(0, len(values) - WINDOW + 1, WINDOW)
    ]
    with cbr.open(path, create=True) as base:
        base.import_cases(cases, "training runs")
        base.refresh()


def report_alerts(path, data):
    print_header("Run", "Delay, rows", f"Name {NAMED_WITHIN} rows on", "Alerts", "Sensors")
    delays, right, normal = [], 0, []
    for fault in range(PLANT_STATES):
        values = run(data, fault, "_te")
        episodes = replayed(path, values)
        normal.append(in_alarm(episodes, len(values))[: FAULT_STARTS if fault else None])
        true = [
            lines
            for lines in episodes
            if lines[0]["start_row"] > FAULT_STARTS and lines[0]["kind"] != "silent sensor"
        ]
        cells = ["", "", len(episodes), ""]
        if fault and true:
            start = true[0][0]["start_row"]
            then = [line for line in true[0] if line["row"] <= start + NAMED_WITHIN][-1]
            delays.append(start - FAULT_STARTS)
            right += then["diagnosis"] == name_of(fault)
            cells = [delays[-1], then["headline"], len(episodes), " ".join(then["sensors"])]
        print_row([name_of(fault), *cells])
    print_header("Faults alerted", "Named rightly", "Normal rows in alarm", "Median delay, rows")
    faults, share = PLANT_STATES - 1, np.concatenate(normal).mean()
    print_row(
        [f"{len(delays)}/{faults}", f"{right}/{faults}", f"{share:.2%}", f"{np.median(delays):g}"]
    )


def report_agreement(path, data):
    """Each window is cut from the run afresh, and answered by another opening of the base."""
    equal = []
    stream = path.with_name("stream.csv")
    with cbr.open(path) as live, cbr.open(path) as batch:
        for fault in COMPARED_RUNS:
            values, verdicts = run(data, fault, "_te"), []
            stream.write_bytes(as_csv(values))
            feed = open_feed(live, str(stream), Watching(), print, replay=True)
            quiet = Audience(lambda _: None, print, lambda _: None)
            watch(live, feed, Watching(), replace(quiet, each_window=verdicts.append))
            for verdict in verdicts:
                if (row := verdict.look.window.row) >= WINDOW:
                    window = series_file(values[row - WINDOW : row])
                    equal.append(verdict.answer == batch.diagnose(series=window, keep=False))
    print_header("Windows compared", "Streamed answer equals batch answer")
    print_row([len(equal), sum(equal)])


def main():
    data = parser_with_data(__doc__).parse_args().data
    with TemporaryDirectory() as folder:
        build(path := Path(folder, "plant.db"), data)
        report_alerts(path, data)
        report_agreement(path, data)


if __name__ == "__main__":
    main()
