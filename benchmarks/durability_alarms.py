"""Kill a monitor while a broker hands it a simulated fault. Needs mosquitto and the mqtt extra."""

import json
import random
import subprocess
import sys
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import numpy as np

import cbr
from benchmarks.broker import Broker
from benchmarks.monitor_common import series_file
from casebase.model import Case, Evidence
from casebase.store.alerts import list_alerts
from casebase.store.streams import list_streams

HEALTHY, FAULTY = 80, 60  # rows
PATIENCE = 20  # seconds


@contextmanager
def monitor(path, broker, topic, starts):
    """From the moment that it subscribes for this time, until it is killed."""
    command = [Path(sys.executable).with_name("cbr"), "monitor", path, f"{broker.address}/{topic}"]
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, stdout=quiet, stderr=quiet) as process:
        try:
            broker.await_log(f" {topic}\n", starts)
            yield
        finally:
            process.kill()


def kill_monitors(folder: Path, kills: int) -> Counter[str]:
    path, noise, seen = folder / "monitored.db", np.random.default_rng(0), Counter[str]()
    with cbr.open(path, create=True) as base, Broker(folder) as broker:
        base.import_cases(
            [Case(Evidence(series=series_file(noise.normal(size=(900, 3)))), "normal")], ""
        )
        for number in range(kills):
            topic = f"pump{number}"

            def rows_read(name=f"{broker.address}/{topic}"):
                return sum(each.row for each in list_streams(base.store) if each.name == name)

            with monitor(path, broker, topic, 1):
                pass
            rows = noise.normal(size=(HEALTHY + FAULTY, 3))
            rows[HEALTHY:, 0] += 12
            broker.publish(
                (topic, json.dumps({f"s{at}": value for at, value in enumerate(row)}))
                for row in rows.tolist()
            )
            with monitor(path, broker, topic, 2):
                time.sleep(random.Random(number).uniform(0, 1.5))
            seen["kills"] += 1
            seen["before it was stored"] += not rows_read()
            with monitor(path, broker, topic, 3):
                deadline = time.monotonic() + PATIENCE
                while rows_read() < len(rows) and time.monotonic() < deadline:
                    time.sleep(0.1)
                time.sleep(1.5)  # for any that come twice
            alerts = sum(each.stream.endswith(f"/{topic}") for each in list_alerts(base.store))
            seen["lost"] += not alerts or rows_read() < len(rows)
            seen["repeated"] += alerts > 1 or rows_read() > len(rows)
    return seen
