"""A simulated pump with three sensors, and ways to stream it."""

import json
import queue
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

import cbr
from casebase.model import Attachment, Case, Evidence, Repair
from casebase.store.documents import SETTINGS

HEADER = "flow,pressure,heat"
FAULTS = {"leak": (0, -12, 0), "hot bearing": (0, 0, 12)}


class Pump:
    header = HEADER

    def __init__(self, seed=1):
        self.random = np.random.default_rng(seed)

    def rows(self, count, fault=(0, 0, 0)):
        shift = FAULTS.get(fault, fault)
        return (np.array([50, 30, 70]) + shift + self.random.normal(size=(count, 3))).round(3)

    def event(self, fault):
        return np.vstack([self.rows(200), self.rows(120, fault), self.rows(200)])

    def lines(self, rows):
        return "".join(",".join(map(str, row)) + "\n" for row in np.asarray(rows).tolist())

    def csv(self, rows, header=HEADER):
        return f"{header}\n{self.lines(rows)}"

    def file(self, rows):
        return Attachment.from_bytes("window.csv", self.csv(rows).encode())


def _build(path, cases, method="knn"):
    with cbr.open(path, create=True) as base:
        with base.changing("settings", "chose the method") as change:
            change.put(SETTINGS, "method", method)
        base.import_cases(cases, "history")
        base.refresh()
    return path


@pytest.fixture(scope="session")
def build():
    return _build


@pytest.fixture
def pump():
    return Pump()


@pytest.fixture(scope="session")
def pump_history(tmp_path_factory):
    pump = Pump(0)
    cases = [Case(Evidence(series=pump.file(pump.rows(32))), "normal") for _ in range(20)]
    cases += [
        Case(Evidence(series=pump.file(pump.rows(32, f))), f, (Repair(f"mend {f}", "fixed"),))
        for f in list(FAULTS) * 12
    ]
    return _build(tmp_path_factory.mktemp("history") / "pump.db", cases, "learned")


@pytest.fixture
def plant(pump_history, tmp_path):
    return Path(shutil.copy(pump_history, tmp_path))


@pytest.fixture
def day_one(pump, tmp_path):
    stretch = Case(Evidence(series=pump.file(pump.rows(1000))), "normal")
    return _build(tmp_path / "new.db", [stretch])


@pytest.fixture
def replay(cli, tmp_path):
    def run(base, text, *options, fails=False):
        (path := tmp_path / "stream.csv").write_bytes(
            text if type(text) is bytes else text.encode()
        )
        return cli("monitor", base, path, "--replay", "--json", *options, fails=fails)

    return run


class Running:
    """The installed command, in a process of its own."""

    def __init__(self, *arguments):
        command = [Path(sys.executable).with_name("cbr"), "monitor", *arguments, "--json"]
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, text=True)
        self._lines, self.log = queue.Queue(), []
        for stream, take in (
            (self.process.stdout, self._lines.put),
            (self.process.stderr, self.log.append),
        ):
            threading.Thread(target=list, args=[map(take, stream)], daemon=True).start()

    def send(self, text):
        self.process.stdin.write(text)
        self.process.stdin.flush()

    def until(self, **wanted):
        """The lines up to the next one with these values."""
        lines = []
        while not lines or not wanted.items() <= lines[-1].items():
            try:
                lines.append(json.loads(self._lines.get(timeout=90)))
            except queue.Empty:
                pytest.fail(f"no line with {wanted} after {lines}: {self.log}")
        return lines

    def stop(self):
        self.process.terminate()
        assert self.process.wait(60) == 0, self.log


@pytest.fixture
def start():
    started = []

    def run(*arguments):
        started.append(Running(*arguments))
        return started[-1]

    yield run
    for each in started:
        each.process.kill()
        each.process.wait()
        assert "Traceback" not in "".join(each.log), each.log
