import pytest

from cbr.answer import Answer, Diagnosis, FoundFault
from cbr.condition import Condition
from cbr.engine.priority import pressure, priority_of
from cbr.healthy import Healthy


def answer(status, *urgencies, zone="ok"):
    return Answer(
        *(None, status, "learned", "other machines"),
        diagnoses=[Diagnosis("unbalance", 0.9, [])],
        findings=[FoundFault("unbalance", 0.9, urgency=each) for each in urgencies],
        condition=Condition(3.0, 2.8, 4.5, zone),
    )


@pytest.mark.parametrize(
    ("found", "expected"),
    [
        (answer("match", "watch"), "watch"),
        (answer("match", "watch", "plan"), "fault"),
        (answer("match", None), "fault"),
        (answer("uncertain", "plan"), "watch"),
        (answer("uncertain", "soon"), "fault"),
        (answer("match", "watch", zone="alarm"), "alarm"),
        (answer("unknown"), "watch"),
    ],
)
def test_priority_follows_the_zone_and_the_most_urgent_finding(found, expected):
    assert priority_of(found, Healthy()) == expected


def test_within_a_priority_the_more_urgent_is_worse():
    now, plan = (pressure(answer("match", each), Healthy()) for each in ("now", "plan"))
    assert now > plan
