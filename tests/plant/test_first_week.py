import csv
import re
import shlex
from pathlib import Path

from cbr.simulate.vibration import SimulatedMachine, simulate

PAGE = (Path(__file__).parents[2] / "docs" / "first-week.md").read_text("utf-8")
POINTS = {
    "P-101_DE": (SimulatedMachine("a", "pump", 1480, 9, 7.94 / 39.04, vanes=6), "outer race"),
    "P-101_NDE": (SimulatedMachine("b", "pump", 1480, 8, 6.75 / 28.5, vanes=6), "healthy"),
    "F-201_DE": (SimulatedMachine("c", "fan", 1130, 13, 12 / 80, gain=0.6), "unbalance"),
    "G-301_input": (SimulatedMachine("d", "gearbox", 985, 17, 10 / 80, teeth=(23, 58)), "healthy"),
}


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


def test_the_page_leads_from_a_machine_list_to_a_route_report(cli, record):
    for name, table in zip(("machines.csv", "baseline.csv"), blocks("csv"), strict=True):
        Path(name).write_text(table)
    for name, (machine, fault) in POINTS.items():
        for seed, (folder, state) in enumerate([("baseline", "healthy"), ("2025-04-07", fault)]):
            record(f"{folder}/{name}.wav", samples=simulate(machine, state, seed=seed) / 9.80665)

    for line in "".join(blocks("sh")).splitlines():
        cli(*shlex.split(line)[1:])

    with Path("route.csv").open(encoding="utf-8-sig") as file:
        fan, pump, *sound = csv.DictReader(file)
    assert (fan["Priority"], fan["Machine"], pump["Query"]) == ("alarm", "F-201", "q3")
    assert "unbalance" in fan["Finding"]
    assert re.search("outer race.*simulated", pump["Finding"])
    assert [row["Priority"] for row in sound] == ["ok", "ok"]
    assert Path("trend-P-101.png").exists()
    assert cli("starter", "plant.db", "--json").json == [{"added": 0}]
