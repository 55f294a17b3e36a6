"""A real scheduler and two worker processes, on loopback."""

import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest
from distributed import Client, LocalCluster
from scipy.io import wavfile

import cbr
from cbr import cluster
from cbr.engine import extraction
from cbr.evaluate import evaluate, validation
from cbr.retrieve.knn import WeightedNeighbours


@contextmanager
def scheduler_without_workers():
    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0") as local:
        yield local.scheduler_address


@dataclass
class Fleet:
    address: str
    folder: Path
    workers: list

    def fill(self):
        """Workers start in an empty folder, so the tests' relative paths mean nothing to them."""
        command = [sys.executable, "-m", "distributed.cli.dask_worker", self.address]
        command += ["--no-nanny", "--no-dashboard", "--nthreads", "1", "--host", "127.0.0.1"]
        command += ["--dashboard-address", "127.0.0.1:0"]
        while len(self.workers) < 2:
            self.workers.append(subprocess.Popen(command, cwd=self.folder))
        with Client(self.address) as client:
            client.wait_for_workers(2, 120)

    def kill_one(self):
        worker = self.workers.pop()
        worker.kill()
        worker.wait()

    def killing_midway(self, items, label, total):
        for done, item in enumerate(items):
            if done == total // 2 and len(self.workers) == 2:
                self.kill_one()
            yield item


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with scheduler_without_workers() as address:
        fleet = Fleet(address, tmp_path_factory.mktemp("workers"), [])
        yield fleet
        while fleet.workers:
            fleet.kill_one()


@pytest.fixture
def fleet(running):
    running.fill()
    return running


@pytest.fixture(autouse=True)
def table(cli, monkeypatch):
    """Recordings, series and plain rows in turn."""
    monkeypatch.setattr(extraction, "BATCH_BYTES", 1)
    random, lines = np.random.default_rng(0), ["diagnosis,machine,recording,series,heat"]
    for n in range(24):
        signal = (1 + n % 2) * random.normal(size=4000).astype(np.float32)
        wavfile.write(f"{n}.wav", 4000, signal)
        np.savetxt(f"{n}.csv", signal[:60].reshape(30, 2), delimiter=",", header="a,b", comments="")
        files = [f"{n}.wav,", f",{n}.csv", ","][n % 3]
        lines.append(f"{'ab'[n % 2]},m{n // 4},{files},{random.random():.3f}")
    Path("cases.csv").write_text("\n".join(lines))


def features(name):
    with cbr.open(name) as base:
        return base.store.execute("SELECT * FROM features ORDER BY case_id, kind").fetchall()


def test_the_commands_give_the_same_on_a_cluster(cli, fleet):
    remote, scoring = (
        ["--scheduler", fleet.address],
        ["--method", "knn", "--no-baselines", "--json"],
    )
    cli("import", "local.db", "cases.csv")
    cli("import", "remote.db", "cases.csv", *remote)
    assert features("remote.db") == features("local.db")
    local = cli("evaluate", "local.db", *scoring).json
    assert cli("evaluate", "remote.db", *scoring, *remote).json == local


def test_local_processes_give_the_same_as_threads(cli, monkeypatch):
    Path("plain.csv").write_text("diagnosis,oil\n" + "".join(f"{n % 2},o{n}\n" for n in range(9)))
    cli("import", "plain.db", "plain.csv")
    scoring = ["evaluate", "plain.db", "--method", "knn", "--no-baselines", "--json"]
    in_threads = cli(*scoring).json
    cli("import", "threads.db", "cases.csv")
    monkeypatch.setattr(extraction, "LONG_SECONDS", 0)
    monkeypatch.setattr(validation, "LONG_SECONDS", 0)
    cli("import", "processes.db", "cases.csv")
    assert features("processes.db") == features("threads.db")
    assert cli(*scoring).json == in_threads


def test_an_import_survives_a_killed_worker(fleet):
    with cbr.open("local.db", create=True) as base:
        base.import_table("cases.csv")
    with cbr.open("remote.db", create=True) as base:
        risky = replace(base, scheduler=fleet.address, progress=fleet.killing_midway)
        risky.import_table("cases.csv")
    assert len(fleet.workers) == 1
    assert features("remote.db") == features("local.db")


def test_an_evaluation_that_reads_files_survives_a_killed_worker(fleet):
    class ReadsFiles(WeightedNeighbours):
        def learn(self, library):
            time.sleep(0.05)  # so that the worker dies in the middle of a job
            for row in library.kinds["recording"]:
                assert library.evidence(row).recording.attachment.read().startswith(b"RIFF")
            return {}

    with cbr.open("b.db", create=True) as base:
        base.import_table("cases.csv")
        local = evaluate(base, ReadsFiles(), baselines=False)
        risky = replace(base, progress=fleet.killing_midway)
        remote = evaluate(risky, ReadsFiles(), baselines=False, scheduler=fleet.address)
    assert len(fleet.workers) == 1
    assert remote.results == local.results


def test_a_bad_file_is_named_and_nothing_is_added(cli, running):
    if not running.workers:
        running.fill()
    Path("9.wav").write_bytes(b"RIFF but no more")
    run = cli("import", "b.db", "cases.csv", "--scheduler", running.address, fails=True)
    assert "cases.csv, row 11: 9.wav" in run.err
    assert not Path("b.db").exists()


def test_an_unusable_cluster_is_explained(cli, monkeypatch):
    def error(address):
        return cli("import", "b.db", "cases.csv", "--scheduler", address, fails=True).err

    with scheduler_without_workers() as address:
        monkeypatch.setattr(cluster, "PATIENCE_SECONDS", 2)
        assert "has no workers" in error(address)
    monkeypatch.setattr(cluster, "PATIENCE_SECONDS", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        assert "No Dask scheduler answers" in error(address)
        assert "No Dask scheduler answers" in error(address.replace("tcp", "nonsense"))
        monkeypatch.setitem(sys.modules, "distributed", None)
        assert "cbr-diagnosis[dask]" in error(address)
