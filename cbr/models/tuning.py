"""Tuning with Optuna.

The searches are seeded and ask for a fixed number of trials at a time. They therefore propose the
same trials on any number of workers, and a run that resumes finds its earlier ones already done.
"""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from cbr.models.catalogue import ARCHITECTURE_SEARCH
from cbr.models.parts import Candidate, Model, Space

TUNED = 2  # of the best candidates, besides the architecture search
AT_ONCE = 2  # trials per search
RANDOM_TRIALS = 4

Search = tuple[Candidate, Space]


def worth_tuning(best_first: Sequence[Candidate], models: Mapping[str, Model]) -> list[Search]:
    """The best kinds of model and the search over dense networks, each on its best input."""
    best: dict[str, Search] = {}
    for candidate in best_first:
        if (model := models.get(candidate.model)) and model.space:
            best.setdefault(model.name, (candidate, model.space))
    return [
        search
        for place, (name, search) in enumerate(best.items())
        if place < TUNED or name == ARCHITECTURE_SEARCH
    ]


def tune(
    searches: Sequence[Search],
    score: Callable[[list[Candidate]], Sequence[float | None]],
    trials: int,
    seed: int,
    deadline: float,
) -> list[Candidate]:
    """The best that each search found, if any. A score of None is a trial that did not finish."""
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    samplers = [
        optuna.samplers.TPESampler(n_startup_trials=RANDOM_TRIALS, seed=seed) for _ in searches
    ]
    studies = [optuna.create_study(direction="maximize", sampler=each) for each in samplers]
    found: list[list[tuple[float, Candidate]]] = [[] for _ in searches]
    for done in range(0, trials, AT_ONCE):
        turns = list(range(len(searches))) * min(AT_ONCE, trials - done)
        asked = [studies[at].ask() for at in turns]
        candidates = [
            replace(searches[at][0], options=searches[at][1](trial))
            for at, trial in zip(turns, asked, strict=True)
        ]
        scores = score(candidates)
        for at, trial, candidate, value in zip(turns, asked, candidates, scores, strict=True):
            studies[at].tell(trial, value or 0.0)  # so that it steers away from what fails
            if value is not None:
                found[at].append((value, candidate))
        if time.time() >= deadline and None in scores:
            break
    return [max(each, key=lambda pair: pair[0])[1] for each in found if each]
