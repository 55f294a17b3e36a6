"""`/plant` with many simulated machines and readings, against the demo's, in one run."""

import argparse
import asyncio
import subprocess
import sys
import tempfile
from collections.abc import Awaitable, Callable
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path
from statistics import median
from time import perf_counter, process_time

import httpx
import numpy as np

import cbr
from benchmarks.timing import milliseconds, print_header, print_row
from casebase.store.queries import KeptQuery, get_query, keep_query
from casebase.tables import write_csv
from cbr.engine.base import Base
from cbr.engine.registering import import_machines
from cbr.engine.route import diagnose_route
from cbr.plant.machine_table import MachineTable
from cbr.web.app import create_app

COMMAND = Path(sys.executable).with_name("cbr")
ROUNDS = 40
FIRST_DAY, DAYS_APART = date(2016, 1, 4), 30
UNWELL = 10  # one machine in so many ends with a fault

Took = tuple[float, float]  # seconds by the clock, and of the processor


def demo_readings(base: Base, route: Path) -> tuple[list[KeptQuery], list[KeptQuery]]:
    """The demo's single recordings with their answers: of sound machines, and of the others."""
    visits = diagnose_route(base, route, {"unit": "m/s2"}).visits
    single = [each for each in visits if len(each.readings) == 1]
    return tuple(
        [get_query(base.store, each.query_id) for each in single if (each.priority == "ok") == ok]
        for ok in (True, False)
    )


def add_reading(base: Base, like: KeptQuery, machine: str, day: date, is_work: bool) -> None:
    """A copy of a real answer at another level, as a route keeps it."""
    condition = like.answer["condition"]
    scatter = np.random.default_rng([day.toordinal(), *machine.encode()]).uniform(0.9, 1.1)
    places = [p | {"velocity_rms": p["velocity_rms"] * scatter} for p in condition["places"]]
    answer = like.answer | {"condition": condition | {"places": places}}
    evidence = replace(like.evidence, machine=machine, date=day.isoformat())
    keep_query(base.store, "benchmark", evidence, answer, {}, is_work=is_work)


def enlarge(base: Base, folder: Path, machines: int, readings: int) -> KeptQuery:
    sound, unwell = demo_readings(base, folder / "route")
    names, rounds = [f"X-{number:04}" for number in range(machines)], readings // machines
    rows = ([name, "pump", "drive end", 1480, 4.5, 7.1] for name in names)
    header = ["machine", "machine_type", "point", "rpm", "alarm", "trip"]
    write_csv(table := folder / "more.csv", header, rows)
    import_machines(base, MachineTable(base.attach(str(table)), {}))
    for visit in range(rounds):
        day = FIRST_DAY + timedelta(visit * DAYS_APART)
        with base.store.writing():
            for number, name in enumerate(names):
                is_work = visit == rounds - 1 and number % UNWELL == 0
                like = unwell if is_work else sound
                add_reading(base, like[number // UNWELL % len(like)], name, day, is_work)
    return unwell[0]


async def took(request: Callable[[], Awaitable[httpx.Response]]) -> Took:
    clock, processor = perf_counter(), process_time()
    (await request()).raise_for_status()
    return perf_counter() - clock, process_time() - processor


async def measure(paths: dict[str, Path], like: KeptQuery) -> dict[str, dict[str, list[Took]]]:
    """In this process, without a network and without the work that a server does in advance."""
    bases = {name: cbr.open(path) for name, path in paths.items()}
    clients = {
        name: httpx.AsyncClient(
            transport=httpx.ASGITransport(create_app(base)), base_url="http://127.0.0.1"
        )
        for name, base in bases.items()
    }
    times: dict[str, dict[str, list[Took]]] = {}

    async def time(row: str, address: str) -> None:
        for name, client in clients.items():
            found = await took(lambda client=client: client.get(address))
            times.setdefault(row, {}).setdefault(name, []).append(found)

    await clients["demo"].get("/route")  # loads the templates that all pages share
    await time("/plant, the first request", "/plant")
    for _ in range(ROUNDS):
        await time("/plant", "/plant")
        await time("/plant, searched", "/plant?search=pump")
        await time("/api/plant", "/api/plant")
    for turn in range(ROUNDS // 4):
        for base in bases.values():
            add_reading(base, like, "F-201", date(2026, 1, 1) + timedelta(turn), False)
        await time("/plant, after a new reading", "/plant")
    for turn in range(ROUNDS // 4):
        for base in bases.values():
            base.edit(1, {"notes": f"note {turn}"})
        await time("/plant, after an edit", "/plant")
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--machines", type=int, default=1000)
    parser.add_argument("--readings", type=int, default=100_000)
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "demo")
        subprocess.run([COMMAND, "demo", folder], check=True, capture_output=True)
        paths = {"demo": folder / "plant.db", "large": folder / "large.db"}
        with cbr.open(paths["demo"]) as base:
            base.backup(paths["large"])
        with cbr.open(paths["large"]) as base:
            like = enlarge(base, folder, asked.machines, asked.readings)
            times = asyncio.run(measure(paths, like))
    large = f"{asked.machines:,} machines, {asked.readings:,} readings"
    print_header("Median", "Demo", large, "Ratio", "Ratio of processor time")
    for row, found in times.items():
        (clock, processor), (our_clock, ours) = (
            map(median, zip(*found[name], strict=True)) for name in paths
        )
        ratios = f"{our_clock / clock:.1f}", f"{ours / processor:.1f}"
        print_row([row, milliseconds(clock), milliseconds(our_clock), *ratios])


if __name__ == "__main__":
    main()
