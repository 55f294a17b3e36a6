"""The work that is done on one candidate, inside a worker."""

from dataclasses import dataclass, field
from importlib import import_module
from statistics import median
from time import perf_counter
from typing import Any

import numpy as np

from casebase.errors import InputError
from cbr.models.catalogue import ENGINE
from cbr.models.chances import FLOOR, fit_temperature
from cbr.models.contest import Contest
from cbr.models.contestants import (
    Contestant,
    ModelContestant,
    pooled,
    train_contestant,
    train_model,
)
from cbr.models.parts import Candidate

TIMED_CASES, REPEATS = 3, 3
MOST_IMPORTANT = 15
SHARPEST = 0.25


@dataclass(frozen=True)
class Trial:
    """A candidate's answers to the held-out cases, in the order of the folds, and their price."""

    answers: list[int]
    train_time: float
    predict_time: float
    size: int
    savable: bool
    temperature: float = 1.0  # makes its probabilities true to the validation
    importance: dict[str, float] = field(default_factory=dict)


def warm_up(contest: Contest, candidate: Candidate) -> None:
    model = contest.catalogue.models.get(candidate.model)
    for module in model.imports if model else ("sklearn.ensemble",):
        import_module(module)


def validate(contest: Contest, candidate: Candidate, temperature: float) -> Trial:
    answers, seconds, chances, owners = [], [], [], []
    for learning, held in contest.validation:
        contestant = train_contestant(contest, candidate, learning, temperature)
        seconds.append(contestant.train_time)
        if isinstance(contestant, ModelContestant):
            found, whose = contestant.chances(held)
            chances.append(found)
            owners.append(whose)
            answers += pooled(found, whose, held).tolist()
        else:
            answers += contestant.answers(held).tolist()
    if candidate != ENGINE:
        labels = contest.library.labels[np.concatenate(owners)]
        temperature = fit_temperature(np.log(np.vstack(chances) + FLOOR), labels, SHARPEST)
    return Trial(answers, median(seconds), **_price(contestant, held), temperature=temperature)


def final_test(contest: Contest, candidate: Candidate, temperature: float) -> Trial:
    learning, held = contest.test
    contestant = train_contestant(contest, candidate, learning, temperature)
    by_weight = sorted(contestant.importance(held).items(), key=lambda each: -each[1])
    return Trial(
        contestant.answers(held).tolist(),
        contestant.train_time,
        **_price(contestant, held),
        importance={name: weight for name, weight in by_weight[:MOST_IMPORTANT] if weight > 0},
    )


def fit_on_all(contest: Contest, candidate: Candidate, temperature: float) -> bytes:
    model = train_model(contest, candidate, np.arange(len(contest.library)), temperature).model
    if not model.savable:
        raise InputError("it cannot be saved as data: that takes a model which skl2onnx converts")
    return model.to_bytes()


def _price(contestant: Contestant, rows: np.ndarray) -> dict[str, Any]:
    times = []
    for predict in map(contestant.one_prediction, rows[:TIMED_CASES]):
        moments = [perf_counter()]
        for _ in range(REPEATS):
            predict()
            moments.append(perf_counter())
        times.append(float(np.diff(moments).min()))
    savable = isinstance(contestant, ModelContestant) and contestant.model.savable
    return {"predict_time": median(times), "size": contestant.size(), "savable": savable}
