"""A route's time against that of its recordings' features, and its memory at two sizes."""

import shutil
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from scipy.io import wavfile

import cbr
from benchmarks.timing import best_seconds, print_header, print_row
from casebase.model import DIRECTIONS, Evidence, Recording
from cbr.engine.route import diagnose_route
from cbr.features.recording import recording_features
from cbr.simulate.inspection import POINTS, Damage, simulate_visit
from cbr.simulate.vibration import RATE, SimulatedMachine

MACHINES = 60
PLACES = [(point, way) for point in POINTS for way in DIRECTIONS]
PUMP = SimulatedMachine(machine_type="pump", rpm=1480, balls=9, ball_ratio=0.2, vanes=6)
DAMAGE = {  # of every fifteen machines
    0: [Damage("unbalance", "PNDE", 6.0)],
    5: [Damage("inner race", "MNDE")],
    10: [Damage("misalignment", "MDE", 5.0), Damage("outer race", "PDE")],
}
# A process of its own for each size, since a peak never falls.
PEAK = """
import re, sys, cbr
from cbr.engine.route import diagnose_route
with cbr.open(sys.argv[1]) as base:
    diagnose_route(base, sys.argv[2], {"unit": "m/s2"}, keep=sys.argv[3] == "keep")
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


def walk(folder: Path, machines: int, seed: int) -> None:
    folder.mkdir()
    for number in range(machines):
        machine = replace(PUMP, name=f"P-{101 + number}")
        damage = DAMAGE.get(number % 15, []) if seed else []
        for (point, way), samples in simulate_visit(machine, damage, PLACES, seed=seed).items():
            wavfile.write(folder / f"{machine.name}_{point}_{way}.wav", RATE, samples)


def plant(folder: Path) -> Path:
    """The starter library, the register, and a healthy inspection of every machine."""
    base, register, baseline = (folder / n for n in ("plant.db", "machines.csv", "baseline.csv"))
    names = [f"P-{101 + number}" for number in range(MACHINES)]
    rows = [f"{name},pump,{point},1480,9,8,40,6" for name in names for point in POINTS]
    header = "machine,machine_type,point,rpm,balls,ball_diameter,pitch_diameter,vanes"
    register.write_text("\n".join([header, *rows]))
    walk(folder / "baseline", MACHINES, 0)
    rows = [
        f"baseline/{name}_{point}_{way}.wav,{name},{name},{point},{way},2025-03-03,m/s2,healthy"
        for name in names
        for point, way in PLACES
    ]
    header = "recording,inspection,machine,point,direction,date,unit,diagnosis"
    baseline.write_text("\n".join([header, *rows]))
    command = [sys.executable, "-c", "from cbr.cli.app import main; main()"]
    for step in (
        ["starter", base],
        ["machines", "import", base, register],
        ["import", base, baseline],
    ):
        subprocess.run([*command, *step], check=True, capture_output=True)
    return base


def features(route: Path) -> None:
    evidence = Evidence(rpm=PUMP.rpm, orders=PUMP.orders)
    for file in route.iterdir():
        rate, samples = wavfile.read(file)
        recording_features(Recording(samples[:, None], rate, "vibration", "m/s²"), evidence)


def diagnose(base: Path, route: Path) -> None:
    """On a copy, so that every round has to keep the readings."""
    with cbr.open(shutil.copy(base, base.with_name("copy.db"))) as copy:
        done = diagnose_route(copy, route, {"unit": "m/s2"})
    assert len(done.machines) == MACHINES and not done.problems


def main(folder: Path) -> None:
    base, route, small = plant(folder), folder / "2025-04-07", folder / "2025-04-08"
    walk(route, MACHINES, 1)
    walk(small, MACHINES // 4, 1)
    taken = best_seconds(
        {"features": lambda: features(route), "route": lambda: diagnose(base, route)}
    )
    print_header("Recordings", "Their features", "The route, kept", "Ratio")
    ratio = taken["route"] / taken["features"]
    print_row(
        [MACHINES * len(PLACES), *(f"{each:.1f} s" for each in taken.values()), f"{ratio:.2f}"]
    )
    print_header(
        "Recordings", "Their files", "Peak memory", "Kept: with SQLite's cache of up to 200 MB"
    )
    for each in (small, route):
        copy = shutil.copy(base, base.with_name("copy.db"))
        command = [sys.executable, "-c", PEAK, copy, each]
        peaks = [int(subprocess.check_output([*command, keep])) for keep in ("drop", "keep")]
        sizes = [file.stat().st_size for file in each.iterdir()]
        print_row([len(sizes), f"{sum(sizes) / 1e6:.0f} MB", *(f"{p / 1e3:.0f} MB" for p in peaks)])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
