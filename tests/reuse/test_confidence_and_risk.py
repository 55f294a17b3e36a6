import numpy as np
import pytest

from casebase.errors import InputError
from cbr.library import Library
from cbr.reuse.calibration import SURE, calibrated
from cbr.reuse.risk import least_risk


def calibration(shares, right, **columns):
    count = len(shares)
    library = Library.from_matrix(np.arange(count)[:, None], ["a"] * count, ["x"], **columns)
    return calibrated(library, np.arange(count), ["a" if each else "b" for each in right], shares)


def confidence(fitted, share):
    return fitted.confidences("c", np.array([share]))[0]


def test_confidence_follows_how_often_such_votes_were_right():
    random = np.random.default_rng(0)
    shares = random.uniform(0.5, 1, 4000)
    fitted = calibration(shares, random.random(4000) < shares**2)
    assert confidence(fitted, 0.6) == pytest.approx(0.36, abs=0.06)
    assert confidence(fitted, 0.95) == pytest.approx(0.9, abs=0.05)


def test_a_few_right_answers_are_not_certainty():
    assert confidence(calibration(np.ones(5), [True] * 5), 1) < SURE
    assert confidence(calibration(np.ones(30), [True] * 30), 1) > SURE


def test_repeats_on_a_few_machines_count_as_few():
    machines = np.arange(60) % 4
    fitted = calibration(0.9 + 0.03 * machines, [True] * 60, machine=list(map(str, machines)))
    assert confidence(fitted, 1) < SURE


COSTS = {"healthy": {"healthy": 0, "fault": 1}, "Fault": {"healthy": 10, "fault": 0}}


def test_least_risk():
    decision = least_risk({"healthy": 0.8, "fault": 0.2}, COSTS)
    assert (decision.action, decision.expected_loss) == ("fault", {"healthy": 2, "fault": 0.8})
    assert least_risk({"healthy": 10 / 11, "fault": 1 / 11}, COSTS).action == "healthy"
    assert least_risk({"healthy": 0.908, "fault": 0.092}, COSTS).action == "fault"


def test_costs_must_cover_the_diagnoses():
    with pytest.raises(InputError, match="no row for leak"):
        least_risk({"leak": 1.0}, COSTS)


def test_a_table_of_costs_gives_a_decision(cli, tmp_path):
    rows = "".join(f"{name},{at}\n" for at in range(6) for name in ("healthy", "fault"))
    (tmp_path / "cases.csv").write_text("diagnosis,heat\n" + rows)
    (tmp_path / "costs.csv").write_text("truth,run on,inspect\nhealthy,0,1\nfault,10,1\n")
    cli("import", "b.db", "cases.csv")
    [answer] = cli("diagnose", "b.db", "--set", "heat=3", "--costs", "costs.csv", "--json").json
    assert answer["decision"]["action"] == "inspect"
    assert answer["decision"]["expected_loss"]["run on"] == pytest.approx(5, abs=1.5)
