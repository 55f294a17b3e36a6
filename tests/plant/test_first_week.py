import csv
import re
import shlex
from itertools import product
from pathlib import Path

from cbr.simulate.inspection import Damage, simulate_visit
from cbr.simulate.vibration import SimulatedMachine

PAGE = (Path(__file__).parents[2] / "docs" / "first-week.md").read_text("utf-8")
FAULTS = {"P-101": [Damage("misalignment", "PDE", 7), Damage("outer race", "PDE")], "P-102": []}
PLACES = list(product(("MDE", "PDE"), ("horizontal", "axial")))


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


def test_the_page_leads_from_a_machine_list_to_a_route_report(cli, record):
    for name, table in zip(("machines.csv", "baseline.csv"), blocks("csv"), strict=True):
        Path(name).write_text(table)
    for name, damage in FAULTS.items():
        machine = SimulatedMachine(name, "pump", 1480, 9, 0.203, vanes=5)
        for seed, (folder, state) in enumerate([("baseline", []), ("2025-04-07", damage)]):
            for (point, way), samples in simulate_visit(machine, state, PLACES, seed=seed).items():
                record(f"{folder}/{name}_{point}_{way[0].upper()}.wav", samples=samples / 9.80665)

    for line in "".join(blocks("sh")).splitlines():
        cli(*shlex.split(line)[1:])

    with Path("month.csv").open(encoding="utf-8-sig") as file:
        bad, sound = csv.DictReader(file)
    assert (bad["Priority"], bad["Machine"], bad["Query"]) == ("trip", "P-101", "q1")
    assert re.search("misalignment.*outer race at PDE", bad["Finding"])
    assert sound["Priority"] == "ok"
    [case] = cli(
        "list", "plant.db", "--where", "machine=P-101", "--where", "diagnosis=outer race", "--json"
    ).json
    assert [each["diagnosis"] for each in case["findings"]] == ["misalignment", "outer race"]
    assert Path("trend-P-101.png").exists()
    assert cli("starter", "plant.db", "--json").json == [{"added": 0}]
