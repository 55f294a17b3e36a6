import json
import os
import signal
import subprocess
import sys
import time

import numpy as np
import onnxruntime
import pytest

import cbr
from casebase.store.models import save_model
from casebase.store.queries import get_query
from cbr.models.contest import prepare_contest
from cbr.models.plan import Plan
from cbr.models.report import last_report_html

PLUGIN = """
import os, pathlib, time
import numpy as np
from cbr.models.parts import Criterion, Model, Preprocessing

class Commonest:
    def fit(self, x, labels):
        print("chatter")
        self.label = np.bincount(labels).argmax()
    def predict(self, x):
        return np.full(len(x), self.label)

def spin(*_):
    pathlib.Path("spinning").write_text(str(os.getpid()))
    while True:
        time.sleep(0.01)

ADD = [
    Model.of("commonest", Commonest()),
    Model("broken", lambda *_: 1 / 0),
    Model("crashing", lambda *_: os._exit(3)),
    Model("endless", spin),
    Preprocessing("doubled", lambda x: 2 * x, reads="features"),
    Criterion("wrong", lambda o: (o.truth != o.predicted).sum(), cost=True, weight=0),
]
"""


def rank(cli, base, options):
    run = cli("models", "rank", base, "--json", *options.split())
    return {entry["name"]: entry for entry in run.json}, run.err


def is_running(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


def test_rank_tune_report_and_use_the_winner(cli, pumps, pump_rows, tmp_path):
    options = "--model engine --model svm --trials 3"
    entries, notes = rank(cli, pumps, f"{options} --report r.html")
    assert set(entries) == {"features/engine", "features/svm", "features/svm-tuned"}
    assert [entry["rank"] for entry in entries.values()] == [1, 2, 3]
    svm = entries["features/svm"]
    assert min(svm["accuracy"], svm["f2"], svm["test"]["accuracy"]) > 0.9
    assert min(svm["train_time"], svm["predict_time"], svm["size"]) > 0
    assert set(list(svm["test"]["importance"])[:2]) == {"heat", "shake"}
    assert "validated: frozen" in notes
    assert cli("models", "show", pumps, "--json").json == list(entries.values())
    cli("models", "use", pumps, "best")

    query = "--set", "heat=70", "--set", "shake=2", "--set", "noise=0", "--json"
    [answer] = cli("diagnose", pumps, *query).json
    assert answer["second_opinion"]["diagnosis"] == "worn bearing"
    with cbr.open(pumps) as base:
        assert get_query(base.store, answer["query_id"]).answer == answer
        page = last_report_html(base)
    assert "Feature importance" in page and "Confusion matrix" in page and "<b>foot" not in page
    assert (tmp_path / "r.html").read_text("utf-8").count("<img") == page.count("<img") == 7
    answers = cli("diagnose", pumps, "--table", "pumps.csv", "--json").json
    opinions = [each["second_opinion"]["diagnosis"] for each in answers]
    assert opinions[:90] == [row["diagnosis"] for row in pump_rows[:90]]

    cli("models", "export", pumps, "m.onnx")
    session = onnxruntime.InferenceSession("m.onnx")
    names = json.loads(session.get_modelmeta().custom_metadata_map["inputs"])
    rows = [[(row | {f"shift={row['shift']}": 1}).get(n, 0) for n in names] for row in pump_rows]
    predicted = cli("models", "predict", pumps, "pumps.csv", "--json").json
    expected = np.array([list(each["probabilities"].values()) for each in predicted])
    assert session.run(None, {"inputs": np.float32(rows)})[0] == pytest.approx(expected, abs=1e-5)

    limited, notes = rank(cli, pumps, f"{options} --trials 0 --max predict_time=1e-9")
    assert "taken from an earlier run" in notes
    assert limited["features/svm"]["train_time"] == svm["train_time"]
    assert not any(entry["recommended"] for entry in limited.values())
    assert "predict_time is above the limit" in limited["features/svm"]["reason"]


def test_plugins_setbacks_and_a_fast_but_useless_model(cli, pumps, tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(PLUGIN)
    models = "--model commonest --model broken --model crashing --model endless --model knn"
    options = "--plugin mine.py --preprocessing doubled --trials 0 --weight train_time=100"
    entries, _ = rank(cli, pumps, f"{models} {options} --timeout 6")
    assert {name: (each["status"], each["rank"]) for name, each in entries.items()} == {
        "doubled/knn": ("done", 1),
        "doubled/commonest": ("done", None),
        "doubled/broken": ("failed", None),
        "doubled/crashing": ("failed", None),
        "doubled/endless": ("overran", None),
    }
    assert "guessing" in entries["doubled/commonest"]["reason"]
    assert "ZeroDivisionError" in entries["doubled/broken"]["reason"]
    assert entries["doubled/commonest"]["wrong"] > entries["doubled/knn"]["wrong"]
    assert not is_running(int((tmp_path / "spinning").read_text()))

    cli("models", "use", pumps, "best", "--plugin", "mine.py")
    query = "diagnose", pumps, "--set", "heat=70", "--set", "shake=2", "--json"
    assert "CBR_PLUGINS" in cli(*query).err
    monkeypatch.setenv("CBR_PLUGINS", "mine.py")
    assert cli(*query).json[0]["second_opinion"]["model"] == "doubled/knn"


def test_an_interrupted_run_stops_its_workers_and_resumes(cli, pumps, tmp_path):
    (tmp_path / "mine.py").write_text(PLUGIN)
    options = "--plugin mine.py --preprocessing features --trials 0 --model knn"
    program = "import signal; signal.signal(2, signal.default_int_handler)"
    program += "; from cbr.cli.app import main; main()"
    command = [sys.executable, "-c", program, "models", "rank", pumps, *options.split()]
    spinning = tmp_path / "spinning"
    with subprocess.Popen([*command, "--model", "endless"]) as process, cbr.open(pumps) as base:
        while process.poll() is None and not (
            base.store.value("SELECT count(*) FROM model_trials") == 2
            and spinning.exists()
            and spinning.read_text()
        ):
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        assert process.wait(30) != 0
    assert not is_running(int(spinning.read_text()))
    assert "2 trials were taken from an earlier run" in rank(cli, pumps, options)[1]


def test_no_machine_is_on_two_sides_and_edits_end_the_resuming(cli, pumps):
    with cbr.open(pumps) as base:
        contest = prepare_contest(base, Plan())
        machines = contest.library["machine"]
        for learning, held in contest.validation:
            sides = [set(machines[rows]) for rows in (learning, held, contest.test[1])]
            assert all(sides) and sum(map(len, sides)) == len(set.union(*sides))
        assert prepare_contest(base, Plan(budget=5)).key == contest.key
        base.edit(1, {"heat": 61})
        assert prepare_contest(base, Plan()).key != contest.key


def test_a_spent_budget_is_reported(cli, pumps):
    entries, notes = rank(cli, pumps, "--budget 0.001")
    assert {entry["status"] for entry in entries.values()} == {"not run"}
    assert "budget ran out" in notes


def test_fuzzy_rules_least_risk_and_an_opinion_that_knows_its_limits(cli, pumps, write_table):
    cli("models", "use", pumps, "features/fuzzy")
    assert "heat is high" in cli("models", "rules", pumps).out
    faults = "frozen", "imbalance", "loose <b>foot</b>", "worn bearing"
    costs = [{"truth": name, "run": 100 * (name == "worn bearing"), "stop": 10} for name in faults]
    run = cli(
        "models", "predict", pumps, "pumps.csv", "--costs", write_table("c.csv", costs), "--json"
    )
    assert [each["decision"]["action"] for each in run.json[:3]] == ["run", "run", "stop"]

    [answer] = cli("diagnose", pumps, "--text", "it hums", "--json").json
    assert "second_opinion" not in answer and "too little of the evidence" in answer["warnings"][-1]
    assert "may be new" in cli("diagnose", pumps, "--set", "heat=900", "--set", "shake=2").err
    with cbr.open(pumps) as base:
        save_model(base.store, b"rubbish")
    assert "damaged" in cli("diagnose", pumps, "--set", "heat=70").err
    cli("models", "use", pumps, "none")
    assert "opinion" not in repr(cli("diagnose", pumps, "--set", "heat=70"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--model tree", "no model called tree"),
        ("--model lstm", "No candidate suits"),
        ("--weight speed=1", "no criterion called speed"),
        ("--weight f1=-1", "weights of 0 or more"),
        ("--budget nan", "--budget"),
        ("--group colour", "colour"),
        ("--positive fine", "no diagnosis called fine"),
        ("--report pumps.db", ".html"),
        ("--plugin pumps.csv", "pumps.csv does not run"),
    ],
)
def test_bad_options_are_named(cli, pumps, options, message):
    assert message in cli("models", "rank", pumps, *options.split(), fails=True).err
