"""The starter library: simulated textbook faults for a plant that has no history yet."""

import uuid
from collections.abc import Iterator
from dataclasses import replace

from casebase.model import Case
from casebase.store.loading import simulated_uuids
from cbr.engine.base import Base
from cbr.healthy import USUAL, Healthy
from cbr.simulate.textbook import textbook_cases

_NAMESPACE = uuid.UUID("5d0c1c52-7a0e-4b5e-9a43-0f6f3a8be1c7")


def add_starter_library(base: Base) -> int:
    """How many cases were added. Those that the base has already are left as they are."""
    base.require_writable()
    present = simulated_uuids(base.store)
    cases = base.progress(_starter_cases(_word_for_healthy(base)), "Simulating faults", None)
    new = [case for case in cases if case.uuid not in present]
    return base.import_cases(new, "the starter library").added if new else 0


def _word_for_healthy(base: Base) -> str:
    """The plant's own, so that two words for one thing do not split the vote."""
    healthy = base.register().healthy
    used = (name for name in base.diagnoses() if name in healthy)
    return next(used, "healthy" if healthy.names == USUAL else healthy.names[0])


def _starter_cases(word_for_healthy: str) -> Iterator[Case]:
    for case in textbook_cases():
        name = case.evidence.attachments[0].name
        diagnosis = word_for_healthy if case.diagnosis in Healthy() else case.diagnosis
        yield replace(case, diagnosis=diagnosis, uuid=str(uuid.uuid5(_NAMESPACE, name)))
