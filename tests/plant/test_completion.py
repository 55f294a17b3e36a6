from dataclasses import replace

import pytest

from casebase.bearing.catalogue import Catalogue
from casebase.model import VELOCITY, Attachment, Evidence, Observation, RecordingFile
from cbr.plant.register import Machine, Register, side_of, split_direction

FILE = RecordingFile(Attachment.from_bytes("a.wav", b""))
FAN = Machine(
    "F-1",
    "fan",
    {"rpm": 1500, "poles": 4, "bearing": "6205"},
    {
        "MDE": {},
        "MNDE": {"bearing": "SKF 6203", "bpfo": 3.5, "bpfi": 5.5},
        "FDE": {"rpm": 900, "blades": 8, "bearing": "22212 E", "side": "driven"},
        "FNDE": {"rpm": 900, "bearing": "XK-77"},
    },
)
BY_DIRECTION = Machine("P-2", None, {}, {"DE_H": {"rpm": 990}, "DE_V": {"rpm": 990}, "Pump A": {}})
REGISTER = Register({each.name: each for each in (FAN, BY_DIRECTION)})


def at(point, kind="recording", **own):
    return Observation(kind, FILE, point, **own)


def completed(*observations, machine="f-1", **fields):
    """What holds at each signal. Every completion is checked to be final."""
    done = REGISTER.complete(Evidence(observations=observations, machine=machine, **fields))
    again = REGISTER.complete(done)
    assert (again, again.rpm_is_registered) == (done, done.rpm_is_registered)
    return [done.at(each) for each in done.signals]


def test_each_point_gets_its_own_speed_orders_and_bearing():
    motor, fan = completed(at("mde_h"), at("FDE V", "spectrum"))
    assert (motor.point, motor.rpm, motor.orders["bpfo"]) == ("MDE", 1500, 3.5848)
    assert (fan.point, fan.rpm, fan.orders) == ("FDE", 900, {"order_vane_pass": 8})
    assert [(e.signals[0].direction, e.signals[0].bearing) for e in (motor, fan)] == [
        ("horizontal", "6205"),
        ("vertical", "22212 E"),
    ]
    assert motor.rpm_is_registered


@pytest.mark.parametrize(
    ("observations", "fields", "speeds"),
    [
        ([at("MDE"), at("FDE")], {"rpm": 1200}, [1200, 720]),
        ([at("MDE", rpm=1200), at("FDE")], {}, [1200, 720]),
        ([at("MDE"), at("FDE", rpm=700)], {"rpm": 1200}, [1200, 700]),
        ([at("FDE"), at("FNDE")], {"rpm": 1450}, [870, 870]),
        ([at("FDE"), at("FNDE")], {"rpm": 880}, [880, 880]),
        ([at(None)], {"point": "FDE", "rpm": 1450}, [1450]),
    ],
)
def test_shafts_keep_their_ratio(observations, fields, speeds):
    found = completed(*observations, **fields)
    assert [each.rpm for each in found] == speeds
    assert not found[0].rpm_is_registered


def test_given_orders_win_then_a_given_bearing_then_the_register():
    assert completed(at("MNDE"))[0].orders == {"bpfo": 3.5, "bpfi": 5.5}
    assert completed(at("MNDE", bearing="6204"))[0].orders["bpfo"] == 3.0813
    assert completed(at("MNDE", bearing="6310"))[0].orders == {}
    assert completed(at("MDE", bearing="6204"), orders={"bpfo": 4.1})[0].orders == {"bpfo": 4.1}


def test_a_bearing_needs_no_machine():
    assert completed(at(None, bearing="6205-2RS"), machine=None)[0].orders["bpfi"] == 5.4152


def test_a_direction_is_read_from_the_point_of_the_whole_evidence():
    (found,) = completed(at(None), point="mde-a")
    assert (found.point, found.signals[0].direction) == ("MDE", "axial")


@pytest.mark.parametrize("place", [at("de_v"), at("DE", direction="vertical"), at("DE V")])
def test_a_point_that_is_registered_with_its_direction_keeps_its_facts(place):
    (found,) = completed(place, machine="P-2")
    assert (found.point, found.signals[0].direction, found.rpm) == ("DE_V", "vertical", 990)


def test_a_lone_letter_of_a_registered_name_is_no_direction():
    assert completed(at("pump a"), machine="P-2")[0].signals[0].direction is None


def test_one_direction_adds_to_the_facts_of_its_bearing():
    machine = replace(FAN, points={**FAN.points, "FDE_A": {"alarm": 2}})
    assert machine.at("FDE A") == machine.at("FDE_H") | {"alarm": 2}
    assert machine.word_at("FDE_A", "bearing") == "22212 E"


def test_an_overall_level_gets_its_point_but_no_speed():
    level = Observation("measurements", {VELOCITY: 3.0}, "fde_h")
    done = REGISTER.complete(Evidence(machine="F-1", observations=[level]))
    assert done.observations == (replace(level, point="FDE", direction="horizontal"),)
    assert done.rpm is None


def test_hints_cover_every_point_and_bearing():
    places = [at("MDE", bearing="FAG 6205"), at("FNDE_H"), at("FNDE_V"), at("GB1"), at("GB2")]
    point, stand_in, unknown = REGISTER.hints(Evidence(machine="F-1", observations=places))
    assert "no point 'GB1', 'GB2'" in point
    assert "those of SKF 6205, another maker's" in stand_in
    assert "'XK-77' is in no catalogue" in unknown
    stated = Evidence(observations=[at(None, bearing="XK-77")], orders={"bpfo": 3, "bpfi": 5})
    assert Register(catalogue=Catalogue()).hints(stated) == []


@pytest.mark.parametrize(
    ("name", "stem", "direction"),
    [
        *[(name, "MDE", "horizontal") for name in ("MDE_H", "MDE-h", "MDE H", "MDEH", "MDE (H)")],
        ("1V", "1", "vertical"),
        ("motor DE axial", "motor DE", "axial"),
        ("MOA", "MO", "axial"),
        *[(name, name, None) for name in ("H", "MDE", "Inlet", "bath", "Alpha", "_H")],
    ],
)
def test_split_direction(name, stem, direction):
    assert split_direction(name) == (stem, direction)


@pytest.mark.parametrize(
    ("side", "names"),
    [
        ("driver", "MDE,MNDE_H,MIB,mob,motor DE,Motor fan end,1,2V,M1"),
        ("driven", "PDE,pump NDE,FDE-A,PIB,3H,4,fan"),
        (None, "DE,NDE,5,12,input,mid"),
    ],
)
def test_side_from_the_name(side, names):
    assert {side_of(None, name) for name in names.split(",")} == {side}


def test_a_registered_side_wins():
    assert side_of(Machine("M", points={"2": {"side": "driven"}}), "2H") == "driven"


@pytest.mark.parametrize("register", [Register(), Register({"P-9": Machine("P-9")})])
def test_usual_names_hold_their_direction_though_no_point_is_registered(register):
    seen = tuple(map(at, ("MDE_H", "pump NDE-V", "3A", "Pump A")))
    found = register.complete(Evidence(machine="P-9", observations=seen))
    assert [(each.point, each.direction) for each in found.observations] == [
        *(("MDE", "horizontal"), ("pump NDE", "vertical"), ("3", "axial"), ("Pump A", None))
    ]
    assert register.complete(found) == found
