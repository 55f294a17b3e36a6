import pytest

from casebase.fields import parse_severity
from cbr.simulate.circuit import GROUP, INSEPARABLE, circuit_cases, measure

SLOWER = (-1, 3.398, 24.356, 79.776)


@pytest.mark.parametrize(
    ("deviations", "expected"),
    [
        ({}, (-1, 4.383, 15.742, 75.718)),
        ({"R1": 0.5}, (-0.667, 4.383, 15.742, 75.718)),
        ({"R2": 0.5}, SLOWER),
        ({"R3": 0.5}, SLOWER),
        ({"C2": 0.5}, SLOWER),
        ({"R5": -1 / 3}, SLOWER),
        ({"R4": 0.5}, (-1, 6.805, 10.166, 71.305)),
        ({"R6": 0.5}, (-1.5, *SLOWER[1:])),
        ({"C1": 0.5}, (-1, 7.738, 17.613, 71.510)),
    ],
)
def test_the_response_agrees_with_the_closed_form(deviations, expected):
    assert list(measure(deviations).values()) == pytest.approx(expected, abs=1e-3)


def test_a_repeated_pole_lies_between_its_neighbours():
    below, repeated, above = (list(measure({"R4": d}).values()) for d in (-0.501, -0.5, -0.499))
    middle = [(low + high) / 2 for low, high in zip(below, above, strict=True)]
    assert repeated == pytest.approx(middle, abs=1e-3)


def test_inseparable_parts_are_one_diagnosis_with_r5_converted():
    pairs = list(zip(circuit_cases(60, 1), circuit_cases(60, 1, by_part=True), strict=True))
    assert any(part.diagnosis == "R5" for _, part in pairs)
    for grouped, part in pairs:
        assert grouped.diagnosis == (GROUP if part.diagnosis in INSEPARABLE else part.diagnosis)
        seen, true = (parse_severity(case.severity)[0] / 100 for case in (grouped, part))
        expected = 1 / (1 + true) - 1 if part.diagnosis == "R5" else true
        assert seen == pytest.approx(expected, abs=0.01)
