"""Suggesting a cause for each order that has none, from all that is known after the repair."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from casebase.errors import ConflictError, InputError
from casebase.findings import SUGGESTED, is_suggested
from casebase.model import TEXT, Case
from casebase.store.cases import get_cases
from casebase.store.glossary import glossary_of
from casebase.store.renames import remembered
from cbr.diagnoser import Diagnoser
from cbr.engine.base import Base
from cbr.features.extract import Query
from cbr.folds import stratified_sample
from cbr.healthy import Healthy
from cbr.library import Library
from cbr.retain.mentions import Mentions
from cbr.reuse.calibration import SURE

COMPARED = 3000  # cases with a cause; more would only cost time
A_LEAD = 0.5  # the most confidence from closing words alone, which no validation covers
LETTERS_READ = 1000  # of an order's closing words


@dataclass(frozen=True)
class Suggestion:
    """A cause for an order that has none.

    Attributes
    ----------
    case
        The order.
    diagnosis, confidence
        Its likeliest cause, or None if it is unlike any case; and the chance that this is right.
    named
        Whether its closing words name that cause.
    """

    case: Case
    diagnosis: str | None
    confidence: float = 0.0
    named: bool = False

    @property
    def sure(self) -> bool:
        return self.confidence >= SURE


def suggest_causes(base: Base, case_ids: Sequence[int] = ()) -> list[Suggestion]:
    """One for each order without a cause, the surest first. Changes nothing.

    Parameters
    ----------
    base
        The open base.
    case_ids
        Only these orders.
    """
    library = base.library()
    wanted = library.without_cause
    if case_ids:
        for case in map(base.case, case_ids):
            if case.id not in library["id"][wanted]:
                why = f"has the cause {case.diagnosis}" if case.diagnosis else "is not active"
                raise InputError(f"Case {case.id} {why}. `cbr edit` corrects a case.")
        wanted = wanted & np.isin(library["id"], case_ids)
    orders, cases = _with_closing_words(base, library.take(wanted))
    diagnoser = _diagnoser(base, library) if cases else None
    if diagnoser is None:
        return [Suggestion(case, None) for case in cases]
    names = {name: name for name in base.diagnoses()}
    old = {
        name: into for name, into in remembered(base.store, "diagnosis").items() if into in names
    }
    healthy = base.register().healthy
    faults = {name: into for name, into in (old | names).items() if into not in healthy}
    mentions, found = Mentions(faults, glossary_of(base.store)), []
    for row, case in enumerate(base.progress(cases, "Suggesting causes", len(cases))):
        closing = _closing_words(case)
        chances = _chances(diagnoser, orders.query(row), closing, healthy)
        found.append(_suggestion(case, chances, mentions.only_one(closing)))
    return sorted(found, key=lambda each: -each.confidence)


def accept_causes(base: Base, suggestions: Sequence[Suggestion]) -> list[int]:
    """Give each order its suggested cause, in one change. Returns their numbers.

    Parameters
    ----------
    base
        The open base.
    suggestions
        From `suggest_causes`.
    """
    if not suggestions:
        return []
    with base.changing("label", f"accepted suggested causes: {len(suggestions):,}") as change:
        for each in suggestions:
            case = base.case(each.case.id)
            if not each.diagnosis:
                raise InputError(
                    f"Case {case.id} has no suggestion, so none was accepted. Give its cause with"
                    f" `cbr edit BASE {case.id} --diagnosis FAULT`."
                )
            if case.revision != each.case.revision:
                raise ConflictError(f"Case {case.id} was changed meanwhile. Look at it again.")
            meta = case.meta | {SUGGESTED: f"{each.diagnosis} ({min(each.confidence, 0.99):.0%})"}
            change.update(replace(case, diagnosis=each.diagnosis, meta=meta))
    return [each.case.id for each in suggestions]


def page_of_suggestions(base: Base, page: int, size: int) -> tuple[int, list[Suggestion]]:
    """How many orders have no cause, and the suggestions for one page of them."""
    library = base.library()
    ids = library["id"][library.without_cause].tolist()
    shown = ids[(page - 1) * size : page * size]
    return len(ids), suggest_causes(base, shown) if shown else []


def accept_as_shown(base: Base, shown: Mapping[int, str]) -> list[int]:
    """Accept suggestions, given by case number, unless one is no longer what was `shown`."""
    if not shown:
        raise InputError("Choose the suggestions to accept.")
    found = suggest_causes(base, list(shown))
    if any(each.diagnosis != shown[each.case.id] for each in found):
        raise ConflictError("The suggestions have changed, so none was accepted. Load them again.")
    return accept_causes(base, found)


def accept_sure(base: Base) -> list[int]:
    return accept_causes(base, [each for each in suggest_causes(base) if each.sure])


def _diagnoser(base: Base, library: Library) -> Diagnoser | None:
    """Of the cases whose cause somebody found: a suggestion must not vouch for the next."""
    library = library.take(library.trusted)
    library = library.take(stratified_sample(library.labels, COMPARED))
    library, cases = _with_closing_words(base, library)
    found = [not is_suggested(each.diagnosis, each.meta.get(SUGGESTED)) for each in cases]
    return Diagnoser.fit(base.method(), library.take(np.array(found))) if any(found) else None


def _with_closing_words(base: Base, library: Library) -> tuple[Library, list[Case]]:
    cases = get_cases(base.store, library["id"])
    texts = (
        None if case.simulated else f"{case.evidence.text or ''}\n{_closing_words(case)}".strip()
        for case in cases
    )
    said = (text or old for text, old in zip(texts, library[TEXT], strict=True))
    return library.with_column(TEXT, np.fromiter(said, object, len(cases))), cases


def _closing_words(case: Case) -> str:
    said = [*(each.action for each in case.repairs), case.component, case.notes]
    return "\n".join(filter(None, said))[:LETTERS_READ]


def _chances(
    diagnoser: Diagnoser, query: Query, closing: str, healthy: Healthy
) -> dict[str, float]:
    """Best first. If the whole is unlike any case, the closing words alone may give a lead."""
    answer, most = diagnoser.answer(query, explain=False, healthy=healthy), 1.0
    if answer.status == "unknown" and closing:
        alone = replace(query, contents={**query.contents, TEXT: closing})
        answer, most = diagnoser.answer(alone, explain=False, healthy=healthy), A_LEAD
    known = () if answer.status == "unknown" else answer.diagnoses
    return {each.diagnosis: min(each.confidence, most) for each in known}


def _suggestion(case: Case, chances: dict[str, float], named: str | None) -> Suggestion:
    """Closing words that name a cause put it first, and halve the doubt about it."""
    if named:
        return Suggestion(case, named, round((1 + chances.get(named, 0)) / 2, 4), True)
    best = next(iter(chances), None)
    return Suggestion(case, best, chances[best] if best else 0.0)
