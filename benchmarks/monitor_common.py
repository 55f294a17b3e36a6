"""Streams and bases for the monitor's benchmarks."""

import io
import json
from contextlib import redirect_stdout

import numpy as np

from casebase.model import Attachment
from cbr.cli.app import main


def as_csv(values):
    text = io.StringIO()
    header = ",".join(f"s{at}" for at in range(values.shape[1]))
    np.savetxt(text, values, "%.8g", ",", header=header, comments="")
    return text.getvalue().encode()


def series_file(values):
    return Attachment.from_bytes("series.csv", as_csv(values))


def replayed(base_path, values, *options):
    """The lines of each alert of `cbr monitor BASE FILE --replay --json`."""
    stream = base_path.with_name("stream.csv")
    stream.write_bytes(as_csv(values))
    with redirect_stdout(io.TextIOWrapper(printed := io.BytesIO())):
        try:
            main(["monitor", str(base_path), str(stream), "--replay", "--json", *options])
        except SystemExit as stop:
            if stop.code:
                raise
        lines = [json.loads(line) for line in printed.getvalue().splitlines()]
    episodes = {}
    for line in lines:
        episodes.setdefault(line["episode"], []).append(line)
    return list(episodes.values())


def span(lines, rows):
    """The rows in alarm, counted from 0: from the one that opened an alert until it closed."""
    return slice(lines[0]["row"] - 1, lines[-1]["row"] if lines[-1]["event"] == "closed" else rows)


def in_alarm(episodes, rows):
    mask = np.zeros(rows, bool)
    for lines in episodes:
        mask[span(lines, rows)] = True
    return mask
