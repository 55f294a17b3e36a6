import pytest

from cbr.plant.register import Machine
from cbr.plant.zones import limits_at


def limits(**facts):
    return limits_at(Machine("M", facts=facts), None)


@pytest.mark.parametrize(
    ("power", "foundation", "boundaries"),
    [
        (15, "rigid", (1.4, 2.8, 4.5)),
        (300, "flexible", (2.3, 4.5, 7.1)),
        (301, "rigid", (2.3, 4.5, 7.1)),
        (2000, "flexible", (3.5, 7.1, 11)),
    ],
)
def test_the_standard(power, foundation, boundaries):
    found = limits(power=power, foundation=foundation)
    assert (found.boundaries, (found.alarm, found.trip)) == (boundaries, boundaries[1:])
    assert found.source == f"ISO 20816-3 for a {power} kW machine on a {foundation} foundation"


def test_what_is_assumed_is_said():
    found = limits_at(None, None)
    assert "".join(map(found.iso_zone, (0, 1.39, 1.4, 2.8, 4.49, 4.5, 22))) == "AABCCDD"
    assert "medium machine on a rigid foundation (assumed" in found.source
    assert "its power and foundation" in found.source
    assert "its foundation" in limits(power=55).source
    assert "does not cover 7.5 kW" in limits(power=7.5, foundation="rigid").source


@pytest.mark.parametrize(
    "registered",
    [{"alarm": a} for a in (0.5, 2.8, 4.5, 20)]
    + [{"trip": t} for t in (1, 2.8, 50)]
    + [{"alarm": 1, "trip": 1.2}, {"alarm": 9, "trip": 18}],
)
def test_letters_follow_registered_limits(registered):
    found = limits(**registered)
    assert {name: getattr(found, name) for name in registered} == registered
    levels = [share * limit for limit in (found.alarm, found.trip) for share in (0.99, 1)]
    assert "".join(map(found.iso_zone, levels)) == "BCCD"
    assert (found.source is None) == (len(registered) == 2)


def test_a_point_may_have_its_own():
    machine = Machine("M", None, {"power": 55}, {"A1": {"foundation": "flexible"}, "B1": {}})
    assert [limits_at(machine, point).alarm for point in ("A1_H", "B1", None)] == [4.5, 2.8, 2.8]
