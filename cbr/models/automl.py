"""Compare the candidates, tune and rank them, test the finalists, and adopt one that helps."""

import time
from dataclasses import replace
from functools import partial

from casebase.counting import counted
from casebase.errors import InputError
from casebase.store.changes import now
from casebase.store.models import forget_model, load_model, save_model, save_ranking
from casebase.store.snapshots import from_bytes, to_bytes
from cbr.engine.base import Base
from cbr.models import trials
from cbr.models.catalogue import ENGINE, check_names
from cbr.models.contest import Contest, prepare_contest
from cbr.models.judge import Rater
from cbr.models.parts import Candidate
from cbr.models.plan import Plan, Priorities
from cbr.models.ranking import YARDSTICK, RankedModel, Ranking, best_model, last_ranking
from cbr.models.runner import Runner, Setback, TrialJob, running
from cbr.models.trained import DAMAGE
from cbr.models.trials import Trial
from cbr.models.tuning import tune, worth_tuning

# The shares of the budget by which comparing and tuning end. The rest is for the finalists.
COMPARED_BY, TUNED_BY = 0.7, 0.9
FINALISTS = 3
BEST = "best"  # in place of a name: the best model of the last ranking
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
        Whether the base adopts the best model for second opinions, if it beats the engine.
    """
    plan, priorities, start = plan or Plan(), priorities or Priorities(), time.time()
    contest = prepare_contest(base, plan)
    judge = Rater(contest, priorities)
    with running(base, contest, plan) as runner:
        entries = judge.ranked(_validated(contest, plan, judge, runner, start))
        chosen, adopted, outcome = best_model(entries), None, ""
        entries, notes = _tested(entries, chosen, judge, runner)
        if resumed := len(runner.resumed):
            notes.append(
                f"{counted(resumed, 'trial was', 'trials were')} taken from an earlier run."
                " --fresh repeats all."
            )
        if base.store.read_only:
            notes.append(f"{base.store.path.name} is read-only, so nothing was kept in it.")
        elif use:
            adopted, outcome = _adopt(base, chosen, entries, runner)
    ranking = Ranking(
        entries,
        contest.library.diagnoses,
        judge.weights,
        judge.costs,
        contest.description,
        contest.notes + notes,
        now(),
        {name: getattr(plan, name) for name in _TRAINING},
        bool(priorities.weights or priorities.positive),
        adopted,
        outcome,
        contest.scope(contest.validated),
        contest.scope(contest.test[1]),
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


def use_model(base: Base, name: str = BEST, plan: Plan | None = None) -> str:
    """Train a candidate on today's cases to give second opinions, and return its name.

    It need not beat the engine, and no later ranking withdraws it for failing to.

    Parameters
    ----------
    base
        An open case base.
    name
        Such as "features/forest"; by default, the best model of the last ranking.
    plan
        For its plug-ins.
    """
    base.require_writable()
    name = best_name(base) if name == BEST else name
    saved = from_bytes(train_candidate(base, name, plan))
    save_model(base.store, to_bytes(saved | {"by_hand": True}))
    return name


def best_name(base: Base) -> str:
    ranking = last_ranking(base)
    if not ranking or (best := best_model(ranking.entries)) is None:
        raise InputError(
            f"{base.path} has no ranking with a usable model. Run `cbr models rank`, or name one,"
            " as in `cbr models use BASE features/forest`."
        )
    return best.name


def _validated(
    contest: Contest, plan: Plan, judge: Rater, runner: Runner, start: float
) -> list[RankedModel]:
    def validate(candidates: list[Candidate], label: str, share: float) -> list[Trial | Setback]:
        jobs = [TrialJob(trials.validate, candidate) for candidate in candidates]
        return runner.run(jobs, label, start + share * plan.budget)

    def tuned(candidates: list[Candidate]) -> list[RankedModel]:
        return list(map(rate, candidates, validate(candidates, "Tuning", TUNED_BY)))

    def score(candidates: list[Candidate]) -> list[float | None]:
        return [_merit(entry) if entry.scores else None for entry in tuned(candidates)]

    catalogue = contest.catalogue
    pairs = catalogue.candidates(plan.preprocessings, plan.models, contest.reader is not None)
    # The engine is the yardstick, named or not. It goes first, so that the budget reaches it.
    first = [ENGINE, *(pair for pair in pairs if pair != ENGINE)]
    results = validate(first, "Comparing models", COMPARED_BY if plan.trials else TUNED_BY)
    rate = partial(judge.entry, engine=results[0])
    compared = list(map(rate, first, results))
    if compared[0].scores and ENGINE not in pairs:
        compared[0] = replace(compared[0], reason=YARDSTICK)
    finished = sorted((entry for entry in compared if entry.scores), key=_merit, reverse=True)
    if not plan.trials or not finished:
        return compared
    searches = worth_tuning([entry.candidate for entry in finished], catalogue.models)
    best = tune(searches, score, plan.trials, plan.seed, start + TUNED_BY * plan.budget)
    return compared + tuned(best)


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


def _adopt(
    base: Base, chosen: RankedModel | None, entries: list[RankedModel], runner: Runner
) -> tuple[str | None, str]:
    """The model that was adopted, and what became of second opinions."""
    if chosen is None or not chosen.beats_engine:
        return None, f"No model was adopted for second opinions.{_review_earlier(base, entries)}"
    saved = _fitted(chosen, runner)
    if isinstance(saved, Setback):
        return None, f"{chosen.name} could not be trained for second opinions: {saved.reason}."
    save_model(base.store, saved)
    return chosen.name, f"{chosen.name} was trained on all the cases to give second opinions."


def _review_earlier(base: Base, entries: list[RankedModel]) -> str:
    """A model that an earlier ranking adopted goes, if this one tried it and found no gain."""
    try:
        earlier = from_bytes(load_model(base.store) or b"")
        name = str(earlier["name"])
    except DAMAGE:  # or there is none
        return ""
    pair = name.removesuffix("-tuned")
    tried = [e for e in entries if e.gain_interval and e.name.removesuffix("-tuned") == pair]
    if earlier.get("by_hand") or not tried or any(entry.beats_engine for entry in tried):
        return f" {name}, which was chosen earlier, was left in place."
    forget_model(base.store)
    return f" {name}, which an earlier ranking adopted, was withdrawn."


def _fitted(entry: RankedModel, runner: Runner) -> bytes | Setback:
    job = TrialJob(trials.fit_on_all, entry.candidate, entry.temperature)
    return runner.run([job], f"Training {entry.name}", leeway=FINAL_LEEWAY)[0]
