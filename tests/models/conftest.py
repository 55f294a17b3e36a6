import csv

import numpy as np
import pytest

FAULTS = ["imbalance", "loose <b>foot</b>", "worn bearing"]


@pytest.fixture
def write_table(tmp_path):
    def write(name, rows):
        with (tmp_path / name).open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)
        return name

    return write


@pytest.fixture
def pump_rows():
    """Simulated: heat and shake tell three faults apart on six machines. One fault is rare."""
    generator = np.random.default_rng(0)
    rows = [
        {
            "machine": f"P-{number // 3 % 6}",
            "heat": 60 + 10 * (number % 3 == 2) + generator.normal(),
            "shake": 2 + 8 * (number % 3 == 0) + generator.normal(),
            "noise": generator.normal(),
            "shift": "night" if number % 2 else "day",
            "diagnosis": FAULTS[number % 3],
        }
        for number in range(90)
    ]
    return [*rows, rows[0] | {"heat": 20, "diagnosis": "frozen"}]


@pytest.fixture
def pumps(cli, write_table, pump_rows):
    cli("import", "pumps.db", write_table("pumps.csv", pump_rows))
    cli("settings", "pumps.db", "--method", "knn")
    return "pumps.db"
