from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import cbr
from casebase.logs.schema import Parameter
from casebase.model import Series
from cbr.retrieve.methods.telemetry import Telemetry
from cbr.retrieve.methods.trends import overlaps, segment_distances, trend

HEALTHY = [2, 2, 3, 3, 3, 3, 5, 5]
RISING = [1, 3, 2, 4, 5, 7, 8, 10]


def written(name, values, times=range(1, 9)):
    rows = (f"{time},{value}" for time, value in zip(times, values, strict=True))
    Path(name).write_text("\n".join(["time,level", *rows]))
    return name


@pytest.fixture
def ask(cli):
    cli("add", "b.db", "--series", written("healthy.csv", HEALTHY), "--diagnosis", "healthy")
    Path("schema.csv").write_text("parameter,look_back,interval,lower,upper\nLevel,8,2,0,10\n")
    cli("settings", "b.db", "--schema", "schema.csv", "--option", "telemetry.segments=2")

    def answer(*series):
        query = written("query.csv", *series)
        return cli("diagnose", "b.db", "--series", query, "--method=telemetry", "--json").json[0]

    return answer


def test_the_worked_example(ask):
    answer = ask(RISING)
    assert (answer["cases"][0]["similarity"], answer["verdict"]) == (0.8232, "no alert")
    [why] = answer["cases"][0]["why"]
    assert (why["query"], why["case"], why["share"]) == (9, 5, 1)


def test_the_two_thresholds(cli, ask):
    cli(
        "add", "b.db", "--series", written("fall.csv", [9, 9, 9, 9, 3, 3, 1, 1]), "--diagnosis=leak"
    )
    known, review, novel = ask([9] * 4 + [2] * 4), ask([7] * 4 + [2] * 4), ask([10] * 8)
    assert (known["verdict"], known["diagnoses"][0]["diagnosis"]) == ("known anomaly", "leak")
    assert "Fewer than 5 separate healthy trends" in known["warnings"][0]
    assert (review["verdict"], review["status"]) == ("review", "uncertain")
    assert (novel["verdict"], novel["status"]) == ("novel anomaly", "unknown")


def test_a_known_anomaly_is_reported_but_does_not_displace_a_nearer_healthy_case(cli, ask):
    cli("add", "b.db", "--series", written("drift.csv", [*HEALTHY[:6], 6, 6]), "--diagnosis=drift")
    assert ask(HEALTHY)["verdict"] == "no alert"
    published = "--option=telemetry.novel_below=0.8", "--option=telemetry.known_from=0.9"
    cli("settings", "b.db", *published)
    answer = ask(HEALTHY)
    assert (answer["verdict"], answer["diagnoses"][0]["diagnosis"]) == ("known anomaly", "healthy")
    assert "one of drift" in answer["warnings"][0]


def test_gaps_are_skipped_until_over_half_the_windows_are_empty(ask):
    assert ask([3, 3, 5], [3.2, 3.9, 8])["cases"][0]["similarity"] == 1
    assert ask([5, 5], [7.5, 8])["verdict"] == "insufficient data"


def test_an_excursion_is_clipped_and_flagged(ask):
    beyond, at_bound = ask([*HEALTHY[:6], 40, 40]), ask([*HEALTHY[:6], 10, 10])
    assert beyond["cases"][0]["similarity"] == at_bound["cases"][0]["similarity"]
    assert "Outside the bounds" in beyond["warnings"][0]
    assert not at_bound["warnings"]


def test_windows_hold_their_end_despite_rounding():
    series = Series(np.array(RISING, float)[:, None], ("x",), 1.7e9 + 0.1 * np.arange(8))
    assert trend(series, {"x": Parameter(0.8, 0.2, 0, 10)}) == pytest.approx([2, 3, 6, 9])


def test_the_longer_segments_come_first():
    distances = segment_distances(np.zeros(5), np.array([[1.0, 0, 0, 0, 0], [0, 0, 0, 0, 1]]), 4)
    assert distances == pytest.approx([0.5**0.5 / 4, 1 / 4])


def test_the_base_says_which_diagnoses_are_healthy(cli, ask):
    cli("add", "b.db", "--series", written("idle.csv", [10] * 8), "--diagnosis=idle")
    assert ask([10] * 8)["verdict"] == "known anomaly"
    cli("machines", "healthy", "b.db", "healthy", "idle")
    assert ask([10] * 8)["verdict"] == "no alert"


def test_thresholds_from_the_base_spare_noise_and_find_a_faint_fault(tmp_path):
    random = np.random.default_rng(0)

    def window(shift=0.0):
        return random.normal(size=(64, 6)) + np.eye(6)[0] * shift

    schema = {
        f"column {n}": {"look_back": 64, "interval": 8, "lower": -10, "upper": 10}
        for n in range(1, 7)
    }
    with cbr.open(tmp_path / "b.db", create=True) as base:
        for name, shift in 15 * [("healthy", 0), ("drift", 2)]:
            base.add(series=window(shift), diagnosis=name)

        def verdicts(shift, **thresholds):
            method = Telemetry(schema=schema, **thresholds)
            asked = (base.diagnose(series=window(shift), method=method) for _ in range(10))
            return Counter(answer.verdict for answer in asked)

        assert verdicts(0, novel_below=0.8, known_from=0.9) == {"known anomaly": 10}
        assert verdicts(0)["no alert"] >= 9
        assert verdicts(2)["known anomaly"] >= 9
        assert verdicts(-3) == {"novel anomaly": 10}


def test_windows_of_one_stretch_do_not_vouch_for_each_other():
    log = np.random.default_rng(0).normal(size=(100, 1))
    stored = [Series(log[start : start + 30], ("x",)) for start in (0, 10, 20, 50)]
    assert overlaps(stored)(1).tolist() == [True, True, True, False]


def test_a_reading_far_beyond_its_bounds_is_not_clipped_to_health(ask):
    assert ask([2, 2, 3, 3, 3, 3, 5, 5.5])["verdict"] == "no alert"
    assert ask([2, 2, 3, 3, 3, 3, -300, -300])["verdict"] == "novel anomaly"


def test_thresholds_in_the_wrong_order_are_refused():
    with pytest.raises(cbr.InputError, match="must not lie below"):
        Telemetry(novel_below=0.8, known_from=0.5)
