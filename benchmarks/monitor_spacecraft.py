"""NASA's SMAP and MSL telemetry, watched from each channel's healthy training part alone.

An anomaly is found if an alert overlaps it, and an alert that overlaps none is false.

python -m benchmarks.monitor_spacecraft [--data FOLDER] [--commands]
"""

import csv
import json
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import cbr
from benchmarks.headline import parser_with_data
from benchmarks.monitor_common import in_alarm, replayed, series_file, span
from benchmarks.timing import print_header, print_row

# Precision and recall of the LSTM of Hundman et al. (KDD 2018).
PUBLISHED = {"SMAP": "85.5% / 85.5%", "MSL": "92.6% / 69.4%"}
HALVES = ("Development half", "Other half")  # every other channel, in order of name


def labelled(folder):
    """By channel: its spacecraft, and its anomalies as first and last rows."""
    channels = {}
    with (folder / "labeled_anomalies.csv").open(newline="") as file:
        for row in csv.DictReader(file):
            _, anomalies = channels.setdefault(row["chan_id"], (row["spacecraft"], []))
            anomalies += json.loads(row["anomaly_sequences"])
    return channels


def counts(episodes, anomalies, train, test):
    rows, outside = len(test), (test[:, 0] < train[:, 0].min()) | (test[:, 0] > train[:, 0].max())
    faulty, alarm = np.zeros(rows, bool), in_alarm(episodes, rows)
    for first, last in anomalies:
        faulty[first : last + 1] = True
    return Counter(
        anomalies=len(anomalies),
        found=sum(alarm[first : last + 1].any() for first, last in anomalies),
        false=sum(not faulty[span(lines, rows)].any() for lines in episodes),
        healthy=(~faulty).sum(),
        healthy_in_alarm=(alarm & ~faulty).sum(),
        outside=(alarm & ~faulty & outside).sum(),
    )


def report(totals):
    print_header(
        *("Spacecraft", "Found", "False alerts", "Precision / recall", "Published LSTM"),
        *("F1", "Healthy time in alarm", "Of it, outside the training range"),
    )
    for name, each in totals.items():
        found = each["found"]
        precision, recall = found / (found + each["false"]), found / each["anomalies"]
        print_row(
            [
                *(name, f"{found}/{each['anomalies']}", each["false"]),
                *(f"{precision:.1%} / {recall:.1%}", PUBLISHED.get(name, "")),
                f"{2 * precision * recall / (precision + recall):.3f}",
                f"{each['healthy_in_alarm'] / each['healthy']:.1%}",
                f"{each['outside'] / max(each['healthy_in_alarm'], 1):.0%}",
            ]
        )


def main():
    parser = parser_with_data(__doc__)
    parser.add_argument("--commands", action="store_true", help="also stream the command columns")
    arguments = parser.parse_args()
    folder, columns = arguments.data / "nasa-smap-msl", slice(None if arguments.commands else 1)
    totals = {name: Counter() for name in (*PUBLISHED, "Both", *HALVES)}
    for at, (channel, (spacecraft, anomalies)) in enumerate(sorted(labelled(folder).items())):
        with np.load(folder / "channels" / f"{channel}.npz") as parts:
            train, test = parts["train"][:, columns], parts["test"][:, columns]
        with TemporaryDirectory() as scratch:
            with cbr.open(path := Path(scratch, "channel.db"), create=True) as base:
                base.add(series=series_file(train), diagnosis="normal")
            found = counts(replayed(path, test), anomalies, train, test)
        for name in (spacecraft, "Both", HALVES[at % 2]):
            totals[name] += found
    report(totals)


if __name__ == "__main__":
    main()
