import numpy as np
import openpyxl
import pytest
import soundfile

import cbr
from casebase.store.documents import SETTINGS
from cbr.engine.base import Base
from cbr.engine.starter import add_starter_library
from cbr.simulate.vibration import RATE, SimulatedMachine, simulate

PUMP = SimulatedMachine("P-101", "pump", 1480, 9, 0.2, vanes=6)
MACHINES = """machine,machine_type,point,rpm,balls,ball_diameter,pitch_diameter,vanes,alarm,trip
P-101,pump,,1480,,,,6,4.5,7.1
P-101,,DE,,9,8,40,,,
P-101,,NDE,,8,9,40,,,
P-10,pump,DE,1480,9,8,40,6,4.5,7.1
F-201,fan,,1480,9,8,40,6,1.5,50
"""


@pytest.fixture
def record(tmp_path):
    """Writes a simulated recording of a pump in m/s², or else the samples given."""

    def write(name, fault="healthy", seed=0, samples=None):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        samples = simulate(PUMP, fault, seconds=2.0, seed=seed) if samples is None else samples
        soundfile.write(path, np.asarray(samples, np.float32), RATE, "FLOAT")
        return name

    return write


@pytest.fixture
def plant(cli, tmp_path):
    """plant.db with a register and no recordings."""
    with Base.open("plant.db", create=True) as base, base.changing("settings") as change:
        change.put(SETTINGS, "method", "knn")
    (tmp_path / "machines.csv").write_text(MACHINES)
    cli("machines", "import", "plant.db", "machines.csv")
    return "plant.db"


@pytest.fixture
def history(cli, plant, record, tmp_path):
    """Adds P-101's past at its drive end."""
    rows = ["recording,machine,point,date,unit,diagnosis,repair,outcome"]
    for seed, fault in enumerate(["healthy", "outer race", "unbalance"] * 3):
        repair = "," if fault == "healthy" else f"Mend {fault},fixed"
        name = record(f"past/{seed}.wav", fault, seed)
        rows.append(f"{name},p-101,de,2024-0{seed + 1}-01,m/s2,{fault},{repair}")
    (tmp_path / "past.csv").write_text("\n".join(rows))
    cli("import", plant, "past.csv")
    return plant


@pytest.fixture
def write_spectrum(tmp_path):
    """Writes the pump's spectrum with these RMS levels by order, as a table or a workbook."""

    def write(name, tones, unit="mm/s rms"):
        path, step = tmp_path / name, PUMP.rpm / 60 / 40
        path.parent.mkdir(parents=True, exist_ok=True)
        levels = np.random.default_rng(0).rayleigh(0.003, 1600)
        for order, level in tones.items():
            levels[round(40 * order) + np.arange(-1, 2)] = level / 2, level, level / 2
        rows = [("frequency (Hz)", f"amplitude ({unit})")]
        rows += [(at * step, float(level)) for at, level in enumerate(levels)]
        if path.suffix == ".csv":
            path.write_text("\n".join(f"{hz},{level}" for hz, level in rows))
            return name
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(path)
        return name

    return write


@pytest.fixture
def hum(record):
    """Writes the pump's acceleration with these tones added, in mm/s RMS by order."""

    def write(name, tones, seed=0):
        time = np.arange(2 * RATE) / RATE
        samples = 0.1 * simulate(PUMP, "healthy", seconds=2.0, seed=seed)
        samples += np.random.default_rng(seed).normal(0, 0.3, len(time))
        for order, level in tones.items():
            omega = 2 * np.pi * order * PUMP.rpm / 60
            samples += 2**0.5 * level / 1000 * omega * np.sin(omega * time)
        return record(name, samples=samples)

    return write


@pytest.fixture(scope="session")
def starter_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("starter") / "plant.db"
    with cbr.open(path, create=True) as base:
        add_starter_library(base)
        base.refresh()
    return path
