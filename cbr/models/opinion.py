"""The chosen model's second opinion. Until a model is chosen, nothing heavy is imported."""

from dataclasses import replace
from typing import TYPE_CHECKING

from casebase.errors import InputError
from casebase.model import diagnosis_key
from casebase.store.models import load_model, model_digest
from cbr.answer import Answer, SecondOpinion
from cbr.engine.base import Base
from cbr.features.extract import Query
from cbr.library import combination

if TYPE_CHECKING:
    from cbr.models.trained import TrainedModel

_last_loaded: tuple[object, "TrainedModel"] | None = None


def chosen_model(base: Base) -> "TrainedModel | None":
    """None if no model is chosen. An InputError says why a saved one cannot be used.

    Parameters
    ----------
    base
        An open case base.
    """
    global _last_loaded
    if (digest := model_digest(base.store)) is None:
        return None
    key, loaded = (base.store.path, digest), _last_loaded
    if loaded is None or loaded[0] != key:
        from cbr.models.catalogue import Catalogue, read_plugins
        from cbr.models.trained import TrainedModel

        catalogue = Catalogue.load(read_plugins())
        model = TrainedModel.from_bytes(load_model(base.store) or b"", catalogue)
        loaded = _last_loaded = key, model
    return loaded[1]


def with_second_opinion(base: Base, query: Query, answer: Answer) -> Answer:
    """A model that cannot judge the query adds a warning instead."""
    try:
        if (model := chosen_model(base)) is None:
            return answer
        chances = model.probabilities(query)
    except (InputError, OSError) as error:  # a plug-in's file may have gone
        return _warned(answer, f"No second opinion from the chosen model: {error}")
    diagnoses = base.memory.diagnoses(base.method())
    current = {diagnosis_key(name): name for name in diagnoses}
    named = model.diagnoses[chances.argmax()]
    if diagnosis_key(named) not in current:
        return _warned(
            answer,
            f"No second opinion: {model.name} names {named}, which no case has any more."
            " Train it again with `cbr models use`",
        )
    opinion = SecondOpinion(
        model.name, current[diagnosis_key(named)], round(float(chances.max()), 4)
    )
    answer = replace(answer, second_opinion=opinion)
    if answer.status == "unknown" or model.far_from_every_rule(query):
        doubt = "The second opinion can only name a known diagnosis, and this query may be new"
        return _warned(answer, doubt)
    # A model names only the combinations that it was trained on.
    found = combination(each.diagnosis for each in answer.findings or answer.diagnoses[:1])
    if found and diagnosis_key(found) not in map(diagnosis_key, model.diagnoses):
        mend = (
            "Train it again with `cbr models use`"
            if found in diagnoses
            else "No case has just these"
        )
        return _warned(answer, f"The second opinion was trained without {found}. {mend}")
    return answer


def _warned(answer: Answer, warning: str) -> Answer:
    return replace(answer, warnings=[*answer.warnings, f"{warning.rstrip('.')}."])
