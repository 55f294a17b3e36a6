"""Compare every candidate, tune the best, rank them, test the finalists, and keep the winner."""

import time
from dataclasses import replace

from casebase.errors import InputError
from casebase.store.changes import now
from casebase.store.models import save_model, save_ranking
from cbr.engine.base import Base
from cbr.models import trials
from cbr.models.catalogue import ENGINE, check_names
from cbr.models.contest import Contest, prepare_contest
from cbr.models.judge import OUTCLASSED, Rater
from cbr.models.parts import Candidate
from cbr.models.plan import Plan, Priorities
from cbr.models.ranking import RankedModel, Ranking, last_ranking
from cbr.models.runner import Runner, Setback, TrialJob, running
from cbr.models.tuning import tune, worth_tuning

# The shares of the budget by which comparing and tuning end. The rest is for the finalists.
COMPARED_BY, TUNED_BY = 0.7, 0.9
FINALISTS = 3
WORRYING_DROP = 0.15
# A finalist learns from more cases than in its trial, and is not to be lost for that.
FINAL_LEEWAY = 3
_TRAINING = ("sample", "window", "undersample", "seed")


def rank_models(
    base: Base, plan: Plan | None = None, priorities: Priorities | None = None, use: bool = True
) -> Ranking:
    """Compare, tune, rank and test the candidates. The base keeps the ranking.

    Parameters
    ----------
    base
        An open case base.
    plan
        What to try, and for how long.
    priorities
        The weights and limits of the criteria.
    use
        Whether the base also keeps the best model, for second opinions.
    """
    plan, start = plan or Plan(), time.time()
    contest = prepare_contest(base, plan)
    judge = Rater(contest, priorities or Priorities())
    with running(base, contest, plan) as runner:
        entries = judge.ranked(_validated(contest, plan, judge, runner, start))
        # The engine may outclass every model; the best of them still has an opinion.
        chosen = next((e for e in entries if e.savable and e.reason in (None, OUTCLASSED)), None)
        entries, notes = _tested(entries, chosen, judge, runner)
        if resumed := len(runner.resumed):
            notes.append(f"{resumed} trials were taken from an earlier run (--fresh repeats them).")
        if base.store.read_only:
            notes.append(f"{base.store.path.name} is read-only, so nothing was kept in it.")
        elif use:
            notes.append(_adopt(base, chosen, runner))
    ranking = Ranking(
        entries,
        contest.library.diagnoses,
        judge.weights,
        judge.costs,
        contest.description,
        contest.notes + notes,
        now(),
        {name: getattr(plan, name) for name in _TRAINING},
    )
    if not base.store.read_only:
        save_ranking(base.store, ranking)
    return ranking


def train_candidate(base: Base, name: str, plan: Plan | None = None) -> bytes:
    """A saved model of today's cases: an entry of the last ranking, or any untuned pair."""
    ranking = last_ranking(base)
    plan = replace(plan or Plan(), **ranking.training if ranking else {})
    contest = prepare_contest(base, plan)
    pairs = contest.catalogue.candidates((), (), contest.reader is not None)
    entries = {candidate.name: RankedModel(candidate, "not run") for candidate in pairs}
    entries |= {
        entry.name: entry
        for entry in (ranking.entries if ranking else ())
        if replace(entry.candidate, options={}) in pairs
    }
    if name == ENGINE.name:
        raise InputError(f"{name} gives the first opinion already. Choose another.")
    if name not in entries:
        preprocessing, _, model = name.partition("/")
        check_names("preprocessing", [preprocessing], contest.catalogue.preprocessings)
        check_names("model", [model], contest.catalogue.models)
        raise InputError(f"{name} does not suit these cases. `cbr models rank` lists what does.")
    with running(base, contest, plan) as runner:
        entry = entries[name]
        if not entry.scores:  # its probabilities have yet to be checked
            [trial] = runner.run([TrialJob(trials.validate, entry.candidate)], "Validating")
            entry = replace(entry, temperature=getattr(trial, "temperature", 1.0))
        saved = _fitted(entry, runner)
    if isinstance(saved, Setback):
        raise InputError(f"{name} could not be trained: {saved.reason}.")
    return saved


def _validated(
    contest: Contest, plan: Plan, judge: Rater, runner: Runner, start: float
) -> list[RankedModel]:
    def entries(candidates: list[Candidate], label: str, share: float) -> list[RankedModel]:
        jobs = [TrialJob(trials.validate, candidate) for candidate in candidates]
        results = runner.run(jobs, label, start + share * plan.budget)
        return list(map(judge.entry, candidates, results))

    def score(candidates: list[Candidate]) -> list[float | None]:
        tried = entries(candidates, "Tuning", TUNED_BY)
        return [_merit(entry) if entry.scores else None for entry in tried]

    catalogue = contest.catalogue
    pairs = catalogue.candidates(plan.preprocessings, plan.models, contest.reader is not None)
    compared = entries(pairs, "Comparing models", COMPARED_BY if plan.trials else TUNED_BY)
    finished = sorted((entry for entry in compared if entry.scores), key=_merit, reverse=True)
    if not plan.trials or not finished:
        return compared
    searches = worth_tuning([entry.candidate for entry in finished], catalogue.models)
    tuned = tune(searches, score, plan.trials, plan.seed, start + TUNED_BY * plan.budget)
    return compared + entries(tuned, "Tuning", TUNED_BY)


def _merit(entry: RankedModel) -> float:
    """F1, but anything that keeps the limits comes before anything that does not."""
    return entry.scores["f1"] + (entry.reason is None)


def _tested(
    entries: list[RankedModel], chosen: RankedModel | None, judge: Rater, runner: Runner
) -> tuple[list[RankedModel], list[str]]:
    """Only now, with the order settled, is the final test set opened."""
    finalists = [
        at
        for at, entry in enumerate(entries)
        if entry.scores and (at < FINALISTS or entry is chosen or entry.candidate == ENGINE)
    ]
    jobs = [
        TrialJob(trials.final_test, entries[at].candidate, entries[at].temperature)
        for at in finalists
    ]
    entries, notes = list(entries), []
    for at, result in zip(
        finalists, runner.run(jobs, "Final test", leeway=FINAL_LEEWAY), strict=True
    ):
        if isinstance(result, Setback):
            notes.append(f"{entries[at].name} has no final test: {result.reason}.")
            continue
        test = judge.final_test(entries[at].candidate, result)
        entry = entries[at] = replace(entries[at], test=test)
        if entry.scores["accuracy"] - test.scores["accuracy"] > WORRYING_DROP:
            notes.append(
                f"{entry.name} fell to {test.scores['accuracy']:.0%} in the final test. Its"
                " validation score may be luck; more cases or machines would tell."
            )
    return entries, notes


def _adopt(base: Base, chosen: RankedModel | None, runner: Runner) -> str:
    if chosen is None:
        return "No model is fit to give second opinions, so that choice was left as it was."
    saved = _fitted(chosen, runner)
    if isinstance(saved, Setback):
        return f"{chosen.name} could not be trained for second opinions: {saved.reason}."
    save_model(base.store, saved)
    return f"{chosen.name} was trained on all these cases, to give second opinions in `diagnose`."


def _fitted(entry: RankedModel, runner: Runner) -> bytes | Setback:
    job = TrialJob(trials.fit_on_all, entry.candidate, entry.temperature)
    return runner.run([job], f"Training {entry.name}", leeway=FINAL_LEEWAY)[0]
