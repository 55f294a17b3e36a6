"""Clients that diagnose and add through `cbr serve` on loopback, against many simulated cases.

--ratio measures only the answers a second of a crowd, against those of one client. With --folder,
the base is kept there and used again.
"""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import httpx
import numpy as np

import cbr
from benchmarks.timing import milliseconds, print_header, print_row
from casebase.tables import write_csv

COMMAND = str(Path(sys.executable).with_name("cbr"))
FAULTS, MACHINES = 20, 200
NAMES = [f"sensor {number}" for number in range(20)]
CENTRES = np.random.default_rng(0).normal(size=(FAULTS, len(NAMES)))
ADD_EVERY = 5  # requests
LONGEST_WAIT = 300  # seconds, for one reply


@dataclass
class Tally:
    seconds: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    errors: list[str] = field(default_factory=list)
    added: dict[int, str] = field(default_factory=dict)  # each acknowledged case, and its key
    right: list[bool] = field(default_factory=list)
    elapsed: float = 0


def write_table(path: Path, size: int, seed: int) -> Path:
    random = np.random.default_rng(seed)
    faults, machines = random.integers(0, (FAULTS, MACHINES), (size, 2)).T
    values = random.normal(CENTRES[faults]).round(4).tolist()
    rows = (
        [f"fault {fault}", f"repair {fault}", f"M-{machine}", *row]
        for fault, machine, row in zip(faults, machines, values, strict=True)
    )
    write_csv(path, ["diagnosis", "repair", "machine", *NAMES], rows)
    return path


@contextmanager
def serving(base: Path) -> Iterator[str]:
    command = [COMMAND, "serve", str(base), "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        echo = ThreadPoolExecutor(1)
        try:
            address = re.search(r"http://\S+", server.stderr.readline())[0]
            echo.submit(sys.stderr.writelines, server.stderr)
            yield address
        finally:
            server.terminate()
            echo.shutdown()


def work(address: str, name: str, go_on, adds: bool, tally: Tally) -> None:
    """One client, which sends its next request as soon as it has the reply."""
    random = np.random.default_rng(list(name.encode()))
    # Loading certificates, which loopback needs none of, would take longer than many answers.
    with httpx.Client(
        base_url=address, timeout=LONGEST_WAIT, trust_env=False, verify=False
    ) as client:
        turn = int(random.integers(ADD_EVERY))
        while go_on():
            turn += 1
            fault = random.integers(FAULTS)
            fields = dict(zip(NAMES, random.normal(CENTRES[fault]).round(4).tolist(), strict=True))
            kind = "add" if adds and turn % ADD_EVERY == 0 else "diagnose"
            if kind == "add":
                fields |= {"diagnosis": f"fault {fault}", "id": f"{name}-{turn}"}
            start = time.perf_counter()
            try:
                path = "/api/cases" if kind == "add" else "/api/diagnose"
                reply = client.post(path, json=fields).raise_for_status().json()
            except httpx.HTTPError as error:
                tally.errors.append(repr(error))
                continue
            tally.seconds[kind].append(time.perf_counter() - start)
            if kind == "add":
                tally.added[reply["id"]] = fields["id"]
            elif reply["query_id"] is None:
                tally.errors.append(f"A query was not kept: {reply['warnings']}")
            else:
                tally.right.append(reply["diagnoses"][0]["diagnosis"] == f"fault {fault}")


def crowd(address: str, clients: int, seconds: float, adds: bool = True) -> Tally:
    tally, start = Tally(), time.perf_counter()

    def client(number: int) -> None:
        name = f"{number} of {clients} at {start}"
        work(address, name, lambda: time.perf_counter() < start + seconds, adds, tally)

    with ThreadPoolExecutor(clients) as pool:
        list(pool.map(client, range(clients)))
    tally.elapsed = time.perf_counter() - start
    return tally


def ratio(base: Path, clients: int, seconds: float) -> None:
    with serving(base) as address:
        crowd(address, clients, seconds / 3)  # warms it up
        print_header("Requests", "Answers a second, one client", f"{clients} clients", "Ratio")
        for name, adds in (("Diagnose and keep", False), ("Every fifth adds a case", True)):
            tallies = [crowd(address, count, seconds / 3, adds) for count in (1, clients)]
            one, many = (len(each.seconds["diagnose"]) / each.elapsed for each in tallies)
            print_row([name, f"{one:.1f}", f"{many:.1f}", f"{many / one:.2f}×"])
            if errors := [error for each in tallies for error in each.errors]:
                raise SystemExit("\n".join(errors[:5]))


def during_import(address: str, table: Path) -> Tally:
    tally, start = Tally(), time.perf_counter()
    client = httpx.Client(base_url=address, timeout=LONGEST_WAIT, trust_env=False)
    with client, ThreadPoolExecutor(1) as pool:
        sent = pool.submit(client.post, "/api/import", files={"table": table.read_bytes()})
        work(address, "beside", lambda: not sent.done(), False, tally)
        rows = sent.result().raise_for_status().json()["added"]
    tally.elapsed = time.perf_counter() - start
    return report(f"1, during an import of {rows:,} ({tally.elapsed:.0f} s)", tally)


def browse(client: httpx.Client, cases: int) -> None:
    tally = Tally()
    pages = {
        "the diagnosis form": "/diagnose",
        "the last page of cases": f"/cases?page={cases // 50}",
        "a search of the cases": "/cases?search=M-17",
    }
    for name, address in [*pages.items()] * 3:
        tally.seconds[name].append(client.get(address).raise_for_status().elapsed.total_seconds())
    for name, seconds in tally.seconds.items():
        print_row([1, name, len(seconds), "", *latencies(seconds)])


def latencies(seconds: list[float]) -> list[str]:
    return list(map(milliseconds, np.percentile(seconds, [50, 95, 100])))


def report(label: str, tally: Tally) -> Tally:
    for kind, seconds in sorted(tally.seconds.items(), reverse=True):
        rate = f"{len(seconds) / tally.elapsed:.1f}"
        print_row([label, kind, len(seconds), rate, *latencies(seconds)])
    return tally


def measure(base: Path, cases: int, clients: int, seconds: float) -> None:
    table = write_table(base.with_name("more.csv"), cases // 2, seed=2)
    with serving(base) as address:
        with httpx.Client(base_url=address, timeout=LONGEST_WAIT, trust_env=False) as client:
            client.post("/api/diagnose", json={NAMES[0]: 0}).raise_for_status()  # warms it up
            print_header("Clients", "Request", "Count", "A second", "Median", "95%", "Slowest")
            browse(client, cases)
        tallies = [
            report("1, no adding", crowd(address, 1, seconds / 4, adds=False)),
            report("1", crowd(address, 1, seconds / 4)),
            report(f"{clients}", crowd(address, clients, seconds)),
            during_import(address, table),
        ]
    with cbr.open(base) as opened:
        keys = {case.id: case.key for case in opened.cases()}
    added = [pair for tally in tallies for pair in tally.added.items()]
    errors = [error for tally in tallies for error in tally.errors]
    lost = sum(keys.get(case_id) != key for case_id, key in added)
    expected = cases + cases // 2 + len(added)
    right = np.mean([each for tally in tallies for each in tally.right])
    print(
        f"\n{len(errors)} errors. {lost} of {len(added)} added cases lost. The base holds"
        f" {len(keys):,} cases, of {expected:,} expected. {right:.1%} of the answers were right."
    )
    if errors or lost or len(keys) != expected:
        raise SystemExit("\n".join(errors[:5]) or "Cases were lost.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=100_000)
    parser.add_argument("--clients", type=int, default=20)
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--ratio", action="store_true")
    parser.add_argument("--folder", type=Path)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        (folder := given.folder or Path(scratch)).mkdir(exist_ok=True)
        if not (built := folder / f"web-{given.cases}.db").exists():
            table = write_table(Path(scratch, "cases.csv"), given.cases, seed=1)
            subprocess.run([COMMAND, "import", built, table], check=True, stdout=subprocess.DEVNULL)
        base = Path(shutil.copy(built, Path(scratch, "load.db")))
        if given.ratio:
            ratio(base, given.clients, given.seconds)
        else:
            measure(base, given.cases, given.clients, given.seconds)


if __name__ == "__main__":
    main()
