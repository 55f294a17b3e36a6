"""One monitor on many simulated machines of ten sensors at 1 Hz: its share of a core, and memory.

The peer, in the same run, only receives the same messages. Linux only; needs mosquitto.

python -m benchmarks.monitor_fleet [--machines N] [--seconds N] [--json]
"""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

import numpy as np
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

import cbr
from benchmarks.broker import Broker
from benchmarks.monitor_common import series_file
from benchmarks.monitor_speed import megabytes
from benchmarks.timing import print_header, print_row
from casebase.model import Case, Evidence
from casebase.store.streams import list_streams

SENSORS, WINDOW, FAULTY_MACHINES = 10, 64, 3
FAULTS = {"leak": 0, "wear": 1}  # the sensor that each raises
PEER = (
    "import sys; from paho.mqtt.subscribe import callback;"
    "callback(lambda *_: None, 'plant/+/#', 1, hostname='127.0.0.1', port=int(sys.argv[1]))"
)


def rows(noise, count, fault=None):
    values = noise.normal(size=(count, SENSORS)).round(3)
    if fault:
        values[:, FAULTS[fault]] += 8
    return values


def build(path, noise):
    states = [None] * 30 + list(FAULTS) * 12
    cases = [
        Case(Evidence(series=series_file(rows(noise, WINDOW, each))), each or "normal")
        for each in states
    ]
    with cbr.open(path, create=True) as base:
        base.import_cases(cases, "simulated history")
        base.refresh()


def cpu_seconds(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().split()
    return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")


def messages(machine, row, as_json):
    named = {f"s{at}": value for at, value in enumerate(row.tolist())}
    if as_json:
        return [(f"plant/M-{machine}/data", json.dumps(named))]
    return [(f"plant/M-{machine}/{sensor}", value) for sensor, value in named.items()]


def publish(broker, noise, arguments, each_second):
    """Evenly over each second. A few machines leak in the last third."""
    client = Client(CallbackAPIVersion.VERSION2)
    client.max_inflight_messages_set(0)
    client.connect("127.0.0.1", broker.port)
    client.loop_start()
    began = time.monotonic()
    for second in range(arguments.seconds):
        for machine in range(arguments.machines):
            leaks = machine < FAULTY_MACHINES and 3 * second >= 2 * arguments.seconds
            row = rows(noise, 1, "leak" if leaks else None)[0]
            time.sleep(max(0, began + second + machine / arguments.machines - time.monotonic()))
            for topic, payload in messages(machine, row, arguments.json):
                client.publish(topic, payload, 1)
        each_second()
    time.sleep(3)
    client.disconnect()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--machines", type=int, default=100)
    parser.add_argument("--seconds", type=int, default=300)
    parser.add_argument("--json", action="store_true", help="a message per row, not per sensor")
    arguments, noise, used = parser.parse_args(), np.random.default_rng(0), []
    with TemporaryDirectory() as folder, Broker(Path(folder)) as broker, TemporaryFile() as printed:
        build(path := Path(folder, "plant.db"), noise)
        command = Path(sys.executable).with_name("cbr"), "monitor", path
        monitor = subprocess.Popen(
            [*command, f"{broker.address}/plant/#", "--json"], stdout=printed
        )
        peer = subprocess.Popen([sys.executable, "-c", PEER, str(broker.port)])

        def measure():
            used.append((cpu_seconds(monitor), cpu_seconds(peer), megabytes(monitor, "VmRSS")))

        try:
            broker.await_log(" plant/", 2)
            publish(broker, noise, arguments, measure)
        finally:
            for process in (monitor, peer):
                process.terminate()
                process.wait()
        with cbr.open(path) as base:
            read = sum(each.row for each in list_streams(base.store))
        printed.seek(0)
        names = {line["machine"]: line["diagnosis"] for line in map(json.loads, printed)}
    own, peers, _ = np.subtract(used[-1], used[0]) / (len(used) - 1)
    print_header("Machines", "Rows read", "Of a core", "Beside receiving alone", "Alerted", "Named")
    print_row(
        [
            *(arguments.machines, f"{read:,} of {arguments.machines * arguments.seconds:,}"),
            *(f"{own:.0%}", f"{own / peers:.1f}×", f"{len(names)} of {FAULTY_MACHINES} leaking"),
            list(names.values()).count("leak"),
        ]
    )
    print_header("Memory after a quarter", "Half", "Three quarters", "All")
    print_row(f"{used[len(used) * part // 4 - 1][2]:.0f} MB" for part in range(1, 5))


if __name__ == "__main__":
    main()
