"""A machine's present condition and timeline, on simulated fans."""

import shutil
from dataclasses import replace
from datetime import UTC, datetime

import pytest

import cbr
from casebase.model import Attachment, Case, Evidence, Repair
from casebase.store import alerts, streams
from casebase.store.readings import add_reading
from cbr.engine import plant as overview
from cbr.engine.answering import QueryOptions
from cbr.engine.investigations import close, reopen
from cbr.engine.machine_removal import remove_machines
from cbr.engine.machine_renaming import move
from cbr.engine.plant import plant_of, status_of
from cbr.engine.queries import purge_queries
from cbr.engine.registering import import_machines
from cbr.engine.route import diagnose_route
from cbr.engine.timeline import timeline_of
from cbr.monitor.alerts import acknowledge
from cbr.plant.machine_table import MachineTable
from cbr.simulate.plant import MACHINES
from cbr.simulate.vibration import RATE, simulate

FAN = MACHINES[2]
JANUARY, FEBRUARY, MARCH = "2025-01-15", "2025-02-15", "2025-03-15"


def recorded(fault, seed=20, machine="F-201", point="DE", date=None):
    evidence = FAN.evidence(f"{fault}-{seed}", RATE, simulate(FAN, fault, seed=seed))
    return replace(evidence, machine=machine, point=point, date=date)


def register(base, *rows):
    table = "\n".join(["machine,machine_type,alarm,trip", *rows]).encode()
    import_machines(base, MachineTable(Attachment.from_bytes("machines.csv", table), {}))


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    path = tmp_path_factory.mktemp("plant") / "plant.db"
    with cbr.open(path, create=True) as base:
        register(base, "F-201,fan,4.5,30", "F-202,fan,4.5,30")
        cases = [
            Case(recorded(fault, seed, f"library {seed % 4}"), fault, simulated=True)
            for fault in ("healthy", "unbalance", "outer race")
            for seed in range(8)
        ]
        cases += [Case(Evidence(text="oil drips"), "seal leak") for _ in range(2)]
        base.import_cases(cases, "library")
        base.refresh()
    return path


@pytest.fixture
def base(template, tmp_path):
    with cbr.open(shutil.copy(template, tmp_path)) as base:
        plant_of(base)  # so that each test also shows that the overview follows
        yield base


def hear(base, fault, date, **where):
    query = base.query(recorded(fault, date=date, **where))
    return base.answer(query, QueryOptions()).query_id


def read(base, level, date, machine="F-201", point="DE", **fields):
    fields |= {"velocity (mm/s)": level, "date": date, "machine": machine, "point": point}
    return base.diagnose(**fields).query_id


def status(base, machine="F-201"):
    [found] = [each for each in plant_of(base).machines if each.machine == machine]
    assert found == status_of(base, machine)
    return found


def state(base, machine="F-201"):
    found = status(base, machine)
    return found.condition, [each.diagnosis for each in found.findings]


def test_a_machine_that_was_never_measured_is_not_ok(base):
    assert [(each.machine, each.condition) for each in plant_of(base).machines] == [
        ("F-201", "unmeasured"),
        ("F-202", "unmeasured"),
    ]


def test_the_plant_is_in_the_order_and_the_priorities_of_its_route(base, tmp_path):
    faults = {"F-201": "healthy", "F-202": "unbalance", "F-203": "outer race"}
    (folder := tmp_path / JANUARY).mkdir()
    for name, fault in faults.items():
        (folder / f"{name}_DE.wav").write_bytes(recorded(fault).attachments[0].read())
    fields = {"unit": "m/s2", "rpm": FAN.rpm, **recorded("healthy").orders}
    route, plant = diagnose_route(base, folder, fields), plant_of(base)
    assert [(each.machine, each.condition) for each in plant.machines] == [
        (each.name, each.priority) for each in route.machines
    ]
    first = plant.machines[0]
    assert (first.machine, first.condition, first.last_reading) == ("F-202", "alarm", JANUARY)
    assert [each.id for each in first.open_work] == [route.machines[0].query_id]
    assert (plant.counts["alarm"], first.is_stale) == (1, True)


def test_the_reading_of_the_latest_date_counts_whenever_it_came_in(base):
    hear(base, "healthy", MARCH)
    hear(base, "unbalance", JANUARY)
    assert state(base) == ("ok", [])
    assert (status(base).trend, status(base).last_reading) == ("falling", MARCH)


def test_neither_another_point_nor_words_hide_an_alarm(base):
    hear(base, "unbalance", JANUARY)
    hear(base, "healthy", FEBRUARY, point="NDE")
    base.diagnose(machine="F-201", text="oil drips")
    assert state(base) == ("alarm", ["unbalance", "seal leak"])
    assert status(base).last_reading == FEBRUARY


def test_another_direction_does_not_hide_an_alarm(base):
    read(base, 9, JANUARY, direction="A")
    read(base, 1, FEBRUARY, direction="H")
    assert state(base)[0] == "alarm"
    read(base, 1, MARCH, direction="A")
    assert state(base)[0] in ("partial", "watch")


def test_an_overall_level_does_not_clear_a_bearing(base):
    hear(base, "outer race", JANUARY)
    read(base, 0.5, FEBRUARY)
    assert state(base)[1] == ["outer race"]
    hear(base, "healthy", MARCH)
    assert state(base) == ("ok", [])


def test_a_dead_sensor_clears_nothing(base):
    hear(base, "unbalance", JANUARY)
    noise = simulate(FAN, "healthy")
    ramp = noise * 0.01 + 50 * 0.9999 ** (noise * 0 + range(len(noise)))
    dead = replace(FAN.evidence("settling", RATE, ramp.astype("float32")), point="DE", date=MARCH)
    base.answer(base.query(dead), QueryOptions())
    assert state(base) == ("alarm", ["unbalance"])
    assert "Measure again." in status(base).actions


def test_a_point_that_was_left_out_keeps_the_machine_from_ok(base):
    hear(base, "healthy", JANUARY, point="NDE")
    hear(base, "healthy", FEBRUARY, seed=21)
    assert (state(base)[0], status(base).notes[-1]) == ("partial", "not read last time: NDE")


def test_what_was_found_overrules_the_answer_until_a_repair_has_worked(base):
    query = hear(base, "unbalance", JANUARY)
    base.confirm(query, "bent shaft")
    assert state(base) == ("alarm", ["bent shaft"])
    base.confirm(query, "bent shaft", repair="Straighten", outcome="not-fixed")
    assert [each.stage for each in status(base).open_work] == ["failed"]
    base.confirm(query, "bent shaft", repair="New shaft", outcome="fixed")
    found = status(base)
    assert (found.condition, found.findings, found.levels) == ("partial", [], [])
    assert found.notes == ["repaired: bent shaft; not measured since"]
    base.undo()
    assert state(base) == ("alarm", ["bent shaft"])
    base.confirm(query, "bent shaft", repair="New shaft", outcome="fixed")
    hear(base, "unbalance", MARCH, seed=21)
    assert state(base)[0] == "alarm"


def test_a_confirmed_fault_stands_although_later_readings_miss_it(base):
    base.confirm(base.diagnose(machine="F-201", text="oil drips").query_id, "seal leak")
    hear(base, "healthy", None)
    assert state(base) == ("fault", ["seal leak"])


@pytest.mark.parametrize(
    ("diagnosis", "date", "expected"),
    [
        ("unbalance", FEBRUARY, ("partial", [])),
        ("unbalance", JANUARY, ("partial", [])),
        ("unbalance", "2024-12-01", ("alarm", ["unbalance"])),
        ("unbalance", None, ("alarm", ["unbalance"])),
        ("seal leak", FEBRUARY, ("alarm", ["unbalance"])),
    ],
)
def test_only_a_later_work_order_on_that_fault_clears_it(base, diagnosis, date, expected):
    hear(base, "unbalance", JANUARY)
    evidence = Evidence(text="done", machine="F-201", date=date)
    base.add_case(Case(evidence, diagnosis, (Repair("Mend", "fixed"),)))
    assert state(base) == expected


def test_an_old_work_order_without_a_repair_is_no_present_fault(base):
    base.add(machine="F-201", date=JANUARY, text="oil drips", diagnosis="seal leak")
    assert state(base) == ("unmeasured", [])


@pytest.mark.parametrize(
    ("level", "outcome", "expected"),
    [(6, None, "alarm"), (6, "fixed", "partial"), (2, None, "partial")],
)
def test_only_a_repair_known_to_have_worked_lowers_an_imported_alarm(
    base, level, outcome, expected
):
    fields = {"machine": "F-201", "point": "DE", "date": JANUARY, "velocity (mm/s)": level}
    base.add(**fields, diagnosis="unbalance", repair="Balance", outcome=outcome)
    assert state(base)[0] == expected


def test_closed_work_leaves_only_a_level_that_is_over_its_limit(base):
    query, other = (
        hear(base, "unbalance", JANUARY),
        hear(base, "outer race", MARCH, machine="F-202"),
    )
    assert state(base)[0] == "alarm"
    close(base, [query, other], "known")
    assert (state(base), state(base, "F-202")) == (("alarm", []), ("partial", []))
    assert status(base).notes == ["over the alarm limit, but the work was closed"]
    reopen(base, query)
    assert state(base) == ("alarm", ["unbalance"])


def test_todays_limits_apply(base):
    read(base, 6, JANUARY)
    assert state(base)[0] == "alarm"
    register(base, "F-201,fan,2,5")
    assert (state(base)[0], status(base).levels[0].trip) == ("trip", 5)
    register(base, "F-201,fan,8,12")
    assert state(base)[0] not in ("alarm", "trip", "ok")
    base.undo()
    assert state(base)[0] == "trip"


def test_a_follow_up_that_corrects_the_machine_moves_the_alarm(base):
    query = read(base, 6, JANUARY)
    assert state(base)[0] == "alarm"
    base.diagnose(after=query, correct=True, machine="F-202")
    assert (state(base)[0], state(base, "F-202")[0]) == ("unmeasured", "alarm")


def test_the_overview_follows_renaming_merging_removing_and_purging(base):
    def conditions():
        return {each.machine: each.condition for each in plant_of(base).machines}

    read(base, 6, JANUARY)
    read(base, 40, JANUARY, machine="X-1")
    assert conditions() == {"X-1": "trip", "F-201": "alarm", "F-202": "unmeasured"}
    move(base, "F-201", None, "F-9")
    assert conditions() == {"X-1": "trip", "F-9": "alarm", "F-202": "unmeasured"}
    move(base, "F-9", "DE", "MDE")
    assert status(base, "F-9").levels[0].point == "MDE"
    move(base, "F-9", None, "F-202", merge=True)
    assert conditions() == {"X-1": "trip", "F-202": "alarm"}
    base.undo()
    remove_machines(base, ["F-202"])
    assert conditions() == {"X-1": "trip", "F-9": "alarm"}
    purge_queries(base, 0, readings=True)
    assert conditions() == {"F-9": "unmeasured"}


def test_a_reading_without_a_query_counts_until_it_is_undone(base):
    evidence = Evidence(measurements={"velocity (mm/s)": 9.0}, machine="X-1", date=JANUARY)
    with base.changing("import", "a reading") as change:
        add_reading(change, evidence)
    assert state(base, "X-1") == ("trip", [])
    assert [each.summary for each in timeline_of(base, "X-1").events] == ["imported"]
    base.undo()
    assert "X-1" not in [each.machine for each in plant_of(base).machines]


def raise_alert(base, evidence):
    store, answer = base.store, base.answer(base.query(evidence), QueryOptions(), keep=False)
    with store.writing():
        details = alerts.AlertDetails("novel anomaly", ["ch1"])
        episode = alerts.open_alert(store, streams.new_pass(store, "fan"), "print", 1, details)
        alerts.keep_evidence(store, episode, "monitor", evidence, answer.to_dict())
    return episode


def test_an_alert_counts_until_the_machine_recovers(base):
    hear(base, "healthy", JANUARY)
    episode = raise_alert(base, recorded("unbalance"))
    hear(base, "healthy", None, seed=21)
    assert (state(base), status(base).open_alerts) == (("watch", ["unbalance"]), [episode])
    with base.store.writing():
        alerts.close_alert(base.store, episode)
    assert (state(base), status(base).open_alerts) == (("watch", []), [episode])
    acknowledge(base, episode)
    assert (state(base), status(base).open_alerts) == (("ok", []), [])


@pytest.mark.parametrize(
    ("levels", "word"),
    [
        ([1.0], None),
        ([2.0, 2.2, 1.9, 2.1], "steady"),
        ([0.1, 0.15], "steady"),
        ([2.0, 2.0, 3.0], "rising"),
        ([2.0, 2.2, 2.4, 2.7, 3.0], "rising"),
        ([8.0, 8.0, 8.0, 2.0, 3.5], "rising"),
        ([4.0, 2.0], "falling"),
    ],
)
def test_the_trend_in_a_word(base, levels, word):
    for month, level in enumerate(levels, 1):
        read(base, level, f"2025-{month:02}-01")
    assert (status(base).trend, [each[1] for each in status(base).history]) == (word, levels)


def test_only_the_machine_that_changed_is_worked_out_again(base, monkeypatch):
    looked_at, real = [], overview.sightings_of
    monkeypatch.setattr(
        overview, "sightings_of", lambda *given: looked_at.append(given[1].name) or real(*given)
    )
    read(base, 6, JANUARY)
    base.edit(1, {"notes": "of no machine in the plant"})
    assert plant_of(base) == plant_of(base)
    assert looked_at == ["F-201"]


def test_search_and_conditions_narrow_the_list_but_not_the_counts(base):
    hear(base, "unbalance", JANUARY)
    for asked in ({"search": "f201"}, {"search": "FAN unbal"}, {"conditions": ["alarm", "trip"]}):
        found = plant_of(base, **asked)
        assert ([each.machine for each in found.machines], sum(found.counts.values())) == (
            ["F-201"],
            2,
        )
    with pytest.raises(cbr.InputError, match="is no condition"):
        plant_of(base, conditions=["red"])


def test_the_timeline_has_everything_once_in_date_order(base):
    today = datetime.now(UTC).date().isoformat()
    query = hear(base, "unbalance", MARCH)
    read(base, 1, JANUARY)
    order = {"machine": "F-201", "text": "drips", "diagnosis": "seal leak"}
    base.add(**order, date=FEBRUARY, repair="New seal", outcome="fixed")
    base.add(**order)
    base.confirm(query, "unbalance", repair="Clean", outcome="not-fixed")
    base.confirm(query, "unbalance", repair="Balance", outcome="fixed")
    close(base, [base.diagnose(machine="F-201", text="oil drips").query_id])
    raise_alert(base, recorded("healthy"))
    whole = timeline_of(base, "f-201")
    assert [(each.kind, each.date and each.date[:10]) for each in whole.events] == [
        *((kind, today) for kind in ("alert", "closing", "query", "repair", "repair", "case")),
        *[("reading", MARCH), ("repair", FEBRUARY), ("case", FEBRUARY), ("reading", JANUARY)],
        ("case", None),
    ]
    repairs = [(each.summary, each.outcome) for each in whole.events[3:5]]
    assert repairs == [("Balance", "fixed"), ("Clean", "not-fixed")]
    assert whole.events[6].zone == "alarm"
    part = timeline_of(base, "F-201", limit=3, offset=9)
    assert (part.events, part.total) == (whole.events[9:], 11)


def test_the_command_lists_the_worst_first(base, cli):
    read(base, 6, JANUARY, machine="F-202")
    lines = cli("plant", base.path, "--json").json
    assert [(each["machine"], each["condition"]) for each in lines] == [
        ("F-202", "alarm"),
        ("F-201", "unmeasured"),
    ]
    assert "Machines: 1 alarm, 1 unmeasured." in cli("plant", base.path).out
