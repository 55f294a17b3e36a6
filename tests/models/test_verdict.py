"""A model is adopted only if validation shows it to beat the engine, and the verdict says so."""

from dataclasses import replace

import pytest

import cbr
from cbr.models import summary
from cbr.models.catalogue import ENGINE
from cbr.models.contest import prepare_contest
from cbr.models.judge import Rater
from cbr.models.opinion import chosen_model
from cbr.models.parts import Candidate
from cbr.models.plan import Plan, Priorities
from cbr.models.ranking import YARDSTICK, FinalTest, RankedModel, Ranking
from cbr.models.report import last_report_html
from cbr.models.trials import Trial

FOREST = "--model=forest", "--trials=0", "--timeout=200"


def chosen(path):
    with cbr.open(path) as base:
        return (model := chosen_model(base)) and model.name


def test_a_model_is_adopted_only_while_it_beats_the_engine(cli, pumps):
    cli("settings", pumps, "--weight=noise=1000")  # which blinds the engine
    [entry] = cli("models", "rank", pumps, *FOREST, "--json").json
    assert next(iter(entry)) == "verdict"
    assert entry["verdict"].startswith("features/forest beat the case engine.")
    assert entry["adopted"] and entry["gain_interval"][0] > 0
    assert chosen(pumps) == "features/forest"

    cli("settings", pumps, "--reset=weights")
    run = cli("models", "rank", pumps, *FOREST)
    assert run.out.startswith("Keep the case engine") and "was withdrawn" in run.out
    assert chosen(pumps) is None and "cbr models use pumps.db best" in run.err
    with cbr.open(pumps) as base:
        page = last_report_html(base)
    assert page.index("Keep the case engine") < page.index("<table")

    assert "features/forest" in cli("models", "export", pumps, "m.onnx").out
    cli("models", "use", pumps, "best")
    assert "left in place" in cli("models", "rank", pumps, *FOREST).out
    assert chosen(pumps) == "features/forest"


def test_one_machine_gives_an_interval_for_that_machine(pumps):
    with cbr.open(pumps) as base:
        contest = prepare_contest(base, Plan())
    held = contest.test[1]
    answers = contest.library.labels[held].tolist()
    test = Rater(contest, Priorities()).final_test(ENGINE, Trial(answers, 1, 1, 1, False))
    assert len(set(contest.groups[held])) == 1 and 0.7 < test.interval[0] < 0.9
    assert "nothing of any other machine" in contest.scope(held)
    assert "same machine" in contest.scope(contest.validated)


def entry(candidate, rank, accuracy, final, **more):
    test = FinalTest({"accuracy": final, "f1": final}, [0, 1], [], {})
    more |= {"sweep": 11 * [1 / rank], "interval": [0.8, 0.95]}
    scores = {"accuracy": accuracy, "f1": more.pop("f1", accuracy)}
    return RankedModel(candidate, "done", None, scores, rank=rank, test=test, **more)


def ranking(low, final):
    gain = {"gain": 0.02, "gain_interval": [low, 0.1], "savable": True}
    entries = [entry(Candidate("fft", "svm"), 1, 0.9, final, **gain), entry(ENGINE, 2, 0.88, 0.955)]
    return Ranking(entries, [], {"accuracy": 1}, [], "", [], "", {})


@pytest.mark.parametrize("final", [0.818, 1.0])
def test_the_final_test_is_told_but_never_decides(final):
    lucky, better = ranking(-0.05, final), ranking(0.01, final)
    assert (lucky.recommended.name, better.recommended.name) == ("features/engine", "fft/svm")
    assert lucky.verdict[0].startswith("Keep the case engine") and "chance" in lucky.verdict[2]
    assert f"{final:.1%} and the engine 95.5%" in lucky.verdict[3]
    assert ("does not bear out" in better.verdict[3]) == (final < 0.955)
    assert "0% to 100%" not in repr(summary.tables(lucky))


def test_own_weights_may_prefer_a_model_that_is_no_better():
    weighed = replace(ranking(-0.05, 0.9), own_weights=True)
    assert weighed.recommended.name == "fft/svm" and "not clearly beat" in weighed.verdict[0]


def test_the_best_of_the_models_named_is_not_recommended_over_the_engine():
    both = ranking(-0.05, 0.9)
    model, engine = both.entries
    named = replace(both, entries=[model, replace(engine, rank=None, reason=YARDSTICK)])
    [line] = named.to_dicts()
    assert (line["rank"], line["recommended"]) == (1, False)
    assert line["verdict"].startswith("Keep the case engine")


def test_it_says_why_the_engine_wins_with_fewer_right_answers():
    model = entry(Candidate("fft", "svm"), 2, 0.9, 0.9, f1=0.8, gain=0.02, gain_interval=[-1, 1])
    entries = [entry(ENGINE, 1, 0.88, 0.9), model]
    said = " ".join(replace(ranking(0, 0.9), entries=entries).verdict)
    assert "the order is the other way: 0.800 and 0.880" in said
    assert "the other way" not in " ".join(ranking(-0.05, 0.9).verdict)
