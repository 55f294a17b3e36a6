import csv
from pathlib import Path

import pytest


def rows_of(manifest):
    with manifest.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize(
    "name",
    [
        *("cwru-12k-drive-end", "mfpt-bearing", "hit-sm-spectraquest"),
        *("gearbox-broken-tooth", "itsc-motor-current", "bldc-motor-sound"),
    ],
)
def test_a_manifest_imports_as_it_is(shell, data, name):
    manifest = data / name / "manifest.csv"
    shell("import", manifest)
    assert shell.listed(field="diagnosis") == [row["diagnosis"] for row in rows_of(manifest)]
    shell("check")
    shell.path.unlink()  # it holds all the recordings


def test_a_bearing_fault_is_named_at_a_load_that_the_base_lacks(cli, data):
    folder = data / "cwru-12k-drive-end"
    rows = [
        row | {"recording": folder / row["recording"]} for row in rows_of(folder / "manifest.csv")
    ]
    with Path("known.csv").open("w", encoding="utf-8", newline="") as file:
        table = csv.DictWriter(file, rows[0])
        table.writeheader()
        table.writerows(row for row in rows if row["load"] != "1 hp")
    cli("import", "plant.db", "known.csv")
    left_out = [row for row in rows if row["load"] == "1 hp"]
    assert {"inner_race", "outer_race", "ball"} <= {row["diagnosis"] for row in left_out}
    for row in left_out:
        fields = [f"--set={name}={row[name]}" for name in ("rpm", "sample_rate", "channel")]
        run = cli("diagnose", "plant.db", "--recording", row["recording"], *fields, "--json")
        assert run.json[0]["diagnoses"][0]["diagnosis"] == row["diagnosis"], row["recording"]
    Path("plant.db").unlink()
