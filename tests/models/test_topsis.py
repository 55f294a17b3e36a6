import csv

import numpy as np
import pytest

from casebase.errors import InputError
from cbr.models.topsis import SWEEP_SHARES, closeness, ranks, sweep


def published(data):
    with (data / "reference/afdm_table3.csv").open() as file:
        return list(csv.DictReader(file))


def test_worked_example_at_any_scale():
    values = np.array([[0.9, 4], [0.8, 1], [0.7, 2]])
    for scale in 1, 1e300, 1e-300:
        found = closeness(values * scale, [1, 1], [False, True])
        assert found == pytest.approx([0.179884, 0.901700, 0.625572], abs=1e-6)


def test_equal_rows_tie_in_order_and_a_zero_column_counts_for_nothing():
    assert closeness([[1, 0], [1, 0]], [1, 1], [False, True]).tolist() == [0.5, 0.5]
    assert ranks(closeness([[1, 0], [2, 0], [2, 0]], [1, 1], [False, True])).tolist() == [3, 1, 2]


@pytest.mark.parametrize("weights", [[0, 0], [-1, 2], [np.nan, 1], [np.inf, 1]])
def test_bad_weights_are_refused(weights):
    with pytest.raises(InputError, match="weights"):
        closeness([[1, 2]], weights, [False, True])


def test_command_reproduces_the_published_table(cli, data):
    options = "--cost train_time --cost test_time --ignore rc --ignore rank --json"
    run = cli("models", "topsis", data / "reference/afdm_table3.csv", *options.split())
    assert {each["name"]: (each["closeness"], each["rank"]) for each in run.json} == {
        row["model"]: (pytest.approx(float(row["rc"]), abs=1e-5), int(row["rank"]))
        for row in published(data)
    }


def test_sweep_reproduces_the_published_figure(data):
    top = [[float(row["accuracy"]), float(row["train_time"])] for row in published(data)[:6]]
    swept = dict(zip(SWEEP_SHARES, sweep(top, [1, 1], [False, True]), strict=True))
    assert swept[1.0] == pytest.approx([0.2215, 1, 0.6572, 0, 0.8458, 0.9415], abs=1e-4)
    assert swept[0.5] == pytest.approx([0.8359, 1, 0.1427, 0.7894, 0.9351, 0.1913], abs=1e-4)
    assert swept[0.2] == pytest.approx([0.9529, 1, 0.0411, 0.9258, 0.9443, 0.0558], abs=1e-4)


def test_command_weighs_a_european_table_and_names_what_is_wrong(cli, tmp_path):
    (tmp_path / "t.csv").write_text("Pump;Flow;Price\nA;0,9;4\nB;0,8;1\n")
    assert cli("models", "topsis", "t.csv", "--cost", "price", "--json").json[0]["name"] == "B"
    run = cli("models", "topsis", "t.csv", "--cost", "price", "--weight", "flow=50", "--json")
    assert run.json[0]["name"] == "A"
    assert "no column" in cli("models", "topsis", "t.csv", "--cost", "prise", fails=True).err
    (tmp_path / "t.csv").write_text("Pump,Flow,Price\nA,0.9,4\nB,,1\n")
    assert "row 3, column Flow" in cli("models", "topsis", "t.csv", fails=True).err
