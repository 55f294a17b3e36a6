"""Machines and points that are renamed, merged and removed, and what follows them."""

from pathlib import Path

import pytest

import cbr
from casebase.errors import ConflictError, InputError, NotFoundError
from casebase.model import Attachment
from casebase.store import alerts, streams
from casebase.store.alerts import AlertDetails
from casebase.store.queries import get_query
from casebase.store.readings import list_readings
from cbr.engine.machine_editing import save_machine
from cbr.engine.machine_entry import entry_of
from cbr.engine.machine_removal import remove_machines, remove_point, restore_machine
from cbr.engine.machine_renaming import forget_name, move
from cbr.engine.machines import known_machine, known_machines
from cbr.engine.registering import import_machines
from cbr.engine.route import diagnose_route
from cbr.engine.trend import trend_of
from cbr.plant.machine_table import MachineTable

MACHINES = """machine,machine_type,point,rpm,bearing,alarm
p101,pump,,1480,,4
p101,,MDE,,6205,
p101,,PDE,,6206,
P-102,pump,,2960,,
P-102,,MDE,,6305,
"""
ORDERS = """id,machine,point,date,diagnosis,finding_point,velocity (mm/s),notes
1,p101,MDE_H,2025-01-05,unbalance,MDE,6.1,
2,P 101,PDE,2025-01-09,cavitation,,3.2,
3,P-102,MDE,2025-01-11,healthy,,1.0,
"""
ROUTE = """machine,point,date,velocity (mm/s)
p101,MDE_H,2025-02-01,5.0
p101,PDE_V,2025-02-01,1.1
F-9,DE,2025-02-01,1.3
"""


@pytest.fixture
def base(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with cbr.open("plant.db", create=True) as base:
        register(base, MACHINES)
        load(base, ORDERS)
        route(base, ROUTE)
        yield base


def register(base, text):
    table = MachineTable(Attachment.from_bytes("machines.csv", text.encode()), {})
    return import_machines(base, table), table.hints


def load(base, text, update=False):
    Path("orders.csv").write_text(text)
    return base.import_table("orders.csv", update)


def route(base, text):
    Path("route.csv").write_text(text)
    return diagnose_route(base, "route.csv")


def everything(base):
    readings = list_readings(base.store)
    return (
        [(case.evidence, case.findings, case.state) for case in base.cases()],
        readings,
        [get_query(base.store, each.query_id).answer for each in readings],
        base.register(),
        known_machines(base),
    )


def names(base):
    return [known.machine.name for known in known_machines(base).values()]


def levels(base, machine):
    return [(each.point, each.velocity_rms) for each in trend_of(base, machine).readings]


def test_a_machine_that_only_a_reading_names_is_known(base):
    assert names(base) == ["F-9", "P-102", "p101"]
    assert known_machine(base, "f-9") == known_machines(base)["f-9"]
    with pytest.raises(NotFoundError, match="Did you mean"):
        known_machine(base, "F-99")


@pytest.mark.parametrize("new", ["P-101", "P101"])
def test_history_follows_a_new_name_and_undo_takes_it_back(base, new):
    before, trend, changes = everything(base), levels(base, "p101"), base.last_change()
    done = move(base, "p101", None, new)
    assert (done.history.cases, done.history.readings, base.last_change()) == (2, 1, changes + 1)
    assert set(names(base)) == {"F-9", "P-102", new}
    assert [case.evidence.machine for case in base.cases()] == [new, new, "P-102"]
    assert levels(base, new) == trend and len(trend) == 4
    assert base.register().require(new).facts["rpm"] == 1480
    assert known_machine(base, "p101").machine.name == new
    base.undo()
    assert everything(base) == before


def test_an_alert_follows_its_machine(base):
    stream = streams.new_pass(base.store, "line")
    episode = alerts.open_alert(base.store, stream, "x", 1, AlertDetails("novel anomaly", []))
    evidence = base.evidence({"machine": "M-1", "text": "hot"})
    alerts.keep_evidence(base.store, episode, "monitor", evidence, {"cases": []})
    assert move(base, "M-1", None, "M-2").history.alerts == 1
    query = get_query(base.store, alerts.get_alert(base.store, episode).query_id)
    assert query.evidence.machine == "M-2"


@pytest.mark.parametrize("with_ids", [True, False])
def test_next_month_s_tables_may_use_the_old_names(base, with_ids):
    orders = ORDERS
    if not with_ids:
        base.undo()
        orders = "\n".join(line.partition(",")[2] for line in ORDERS.splitlines()) + "\n"
        load(base, orders)
    move(base, "p101", None, "P-101")
    move(base, "P-101", "MDE", "motor DE")
    row = "4," * with_ids + "p101,mde-v,2025-03-01,looseness,MDE,7,\n"
    report = load(base, orders + row)
    assert (report.added, report.updated, report.conflicts) == (1, 0, [])
    *_, case = base.cases()
    assert (case.evidence.machine, case.evidence.point) == ("P-101", "motor DE")
    assert (case.evidence.observations[0].direction, case.findings[0].point) == (
        "vertical",
        "motor DE",
    )
    route(base, ROUTE)
    assert len(list_readings(base.store)) == 2
    route(base, ROUTE.replace("02-01", "04-01"))
    assert len(list_readings(base.store, "P-101")) == 2
    assert {point for point, _ in levels(base, "P-101")} == {"motor DE", "PDE"}
    assert register(base, MACHINES)[0].unchanged == 2 and len(names(base)) == 3


def test_a_table_without_ids_may_take_over_the_new_name(base):
    first, later = "Z-1,rub,squeals\n" * 2, "Z-1,whirl,hums\n"
    load(base, f"machine,diagnosis,text\n{first}")
    move(base, "Z-1", None, "Z-2")
    base.edit(4, {"notes": "checked"})
    table = f"machine,diagnosis,text\n{first}{later}"
    assert load(base, table).added == 1
    table += "Z-1,wear,grinds\n"
    assert load(base, table.replace("Z-1", "Z-2")).added == 1
    for name in ("Z-2", "Z-1", "Z-2"):
        report = load(base, table.replace("Z-1", name))
        assert (report.added, report.updated, report.conflicts) == (0, 0, [])


def test_a_query_is_confirmed_at_the_present_point(base):
    query_id = list_readings(base.store, "p101")[0].query_id
    move(base, "p101", "MDE", "north")
    assert base.register().require("p101").points["north"]["side"] == "driver"
    move(base, "p101", None, "P-102", merge=True)
    for evidence in (get_query(base.store, query_id).given, base.confirm(query_id, "rub").evidence):
        points = {each.point for each in base.register().complete(evidence).observations}
        assert (evidence.machine, points) == ("P-102", {"north", "PDE"})


def test_an_update_under_the_old_name_is_no_conflict(base):
    move(base, "p101", "MDE", "motor DE")
    move(base, "p101", None, "P-102", merge=True)
    report = load(base, ORDERS.replace("6.1,", "6.4,checked"), update=True)
    assert (report.added, report.updated, report.conflicts) == (0, 1, [])
    case = base.case(1)
    assert (case.evidence.machine, case.evidence.point, case.notes) == (
        "P-102",
        "motor DE",
        "checked",
    )
    # The other machine's MDE was never renamed.
    assert base.add(diagnosis="rub", machine="P-102", point="MDE", text="x").evidence.point == "MDE"
    _, hints = register(base, MACHINES)
    assert base.register().require("P-102").facts["rpm"] == 2960 and "left out" in hints[0]


def test_a_name_in_use_is_never_merged_unasked(base):
    before = everything(base)
    for point, into in ((None, "p-102"), ("MDE", "pde")):
        with pytest.raises(ConflictError, match="already"):
            move(base, "p101", point, into)
    for into in ("", "p101", "x" * 300):
        with pytest.raises(InputError):
            move(base, "p101", None, into)
    with pytest.raises(NotFoundError):
        move(base, "p101", None, "P-999", merge=True)
    plan = move(base, "p101", None, "P-102", merge=True, preview=True)
    assert [tuple(vars(each).values()) for each in plan.disagreements] == [
        (None, "rpm", 1480, 2960),
        ("MDE", "bearing", "6205", "6305"),
    ]
    assert everything(base) == before


@pytest.mark.parametrize(
    ("own_facts", "rpm", "bearing"), [(False, 2960, "6305"), (True, 1480, "6205")]
)
def test_merged_machines_fill_each_other_s_gaps(base, own_facts, rpm, bearing):
    before = everything(base)
    move(base, "p101", None, "P-102", merge=True, own_facts=own_facts)
    known = known_machine(base, "P-102")
    assert (known.cases, known.machine.facts) == (3, {"rpm": rpm, "alarm": 4})
    assert known.machine.points == {"MDE": {"bearing": bearing}, "PDE": {"bearing": "6206"}}
    base.undo()
    assert everything(base) == before


def test_merged_points_share_one_trend(base):
    before = everything(base)
    move(base, "p101", "MDE", "PDE", merge=True)
    assert {point for point, _ in levels(base, "p101")} == {"PDE"}
    entry = entry_of(base, known_machine(base, "p101"))
    assert ([at.point for at in entry.points], entry.other_points) == (["PDE"], [])
    assert base.case(1).findings[0].point == "PDE"
    base.undo()
    assert everything(base) == before


def test_a_point_s_registered_directions_follow_it(base):
    register(base, "machine,point,alarm\np101,MDE_A,2\n")
    move(base, "p101", "MDE", "M1")
    assert list(base.register().require("p101").points) == ["M1", "PDE", "M1_A"]


def test_undoing_a_renaming_keeps_later_work_with_the_machine(base):
    move(base, "p101", None, "P-101")
    renaming = base.last_change()
    base.edit(1, {"notes": "checked"})
    base.add(diagnosis="rub", machine="P-101", text="squeals")
    route(base, ROUTE.replace("02-01", "04-01"))
    save_machine(base, {"machine": "P-101", "rpm": 1490}, known_machine(base, "P-101").revision)
    base.undo(renaming)
    known = known_machine(base, "p101")
    assert (names(base), known.cases) == (["F-9", "P-102", "p101"], 3)
    assert (base.case(1).notes, known.machine.facts["rpm"]) == ("checked", 1490)
    assert len(list_readings(base.store, "p101")) == 2


def test_a_case_that_comes_back_has_the_present_name(base):
    base.remove(1)
    removal = base.last_change()
    move(base, "p101", None, "P-101")
    base.undo(removal)
    assert base.case(1).evidence.machine == "P-101"


def test_two_machines_can_swap_names(base):
    for old, new in (("p101", "spare"), ("P-102", "p101"), ("spare", "P-102")):
        move(base, old, None, new)
    assert [case.evidence.machine for case in base.cases()] == ["P-102", "P-102", "p101"]
    assert load(base, ORDERS).skipped == 3
    assert base.add(diagnosis="rub", machine="p101", text="x").evidence.machine == "p101"


def test_a_former_name_is_free_once_it_is_forgotten(base):
    move(base, "p101", None, "old pump")
    with pytest.raises(ConflictError, match="former name"):
        save_machine(base, {"machine": "p101"}, None)
    forget_name(base, "p101")
    save_machine(base, {"machine": "p101"}, None)
    assert load(base, ORDERS).skipped == 3
    assert [known_machine(base, name).cases for name in ("p101", "old pump")] == [0, 2]


def test_an_export_carries_the_former_names(base):
    move(base, "p101", None, "P-101")
    base.export("out")
    with cbr.open("other.db", create=True) as other:
        other.import_table("out/cases.csv")
        assert load(other, ORDERS).added == 0
        assert other.add(diagnosis="rub", machine="p101", text="x").evidence.machine == "P-101"


@pytest.mark.parametrize("keep_facts", [True, False])
def test_a_removed_machine_keeps_its_history(base, keep_facts):
    before = everything(base)
    remove_machines(base, ["p101", "F-9"], keep_facts)
    known = known_machine(base, "p101")
    assert (known.removed, known.cases, bool(known.revision)) == (True, 2, keep_facts)
    assert everything(base)[:3] == before[:3]
    route(base, ROUTE)
    assert known_machine(base, "F-9").removed
    base.undo()
    assert known_machines(base) == before[-1]


def test_a_removed_machine_comes_back(base):
    remove_machines(base, ["p101", "F-9", "P-102"])
    route(base, "machine,point,date,velocity (mm/s)\nF-9,DE,2025-06-01,9\n")
    register(base, "machine,rpm\nP-102,990\n")
    restore_machine(base, "p101")
    assert not any(known.removed for known in known_machines(base).values())


def test_a_removed_point_keeps_its_history(base):
    assert remove_point(base, "p101", "mde").history.cases == 1
    assert entry_of(base, known_machine(base, "p101")).other_points == ["MDE"]
    with pytest.raises(InputError, match="not in the register"):
        remove_point(base, "p101", "MDE")


def test_the_commands(base, cli):
    def run(command, *rest, **options):
        return cli("machines", command, "plant.db", *rest, **options)

    assert "2 cases, 1 kept query" in run("rename", "p101", "P-101").out
    assert "merge" in run("rename", "P-101", "P-102", fails=True).err
    run("rename-point", "P-101", "MDE", "M1")
    assert "--apply" in run("merge-points", "P-101", "M1", "PDE").out
    shown = run("merge", "P-101", "P-102").out
    assert "1480" in shown and "2960" in shown and len(names(base)) == 3
    assert run("merge", "P-101", "P-102", "--apply", "--json").json[0]["applied"]
    assert "1 case" in run("remove-point", "P-102", "M1").out
    run("forget", "p101")
    assert "3 cases" in run("remove", "P-102", "--keep-facts").out
    run("restore", "P-102")
    assert names(base) == ["F-9", "P-102"]
