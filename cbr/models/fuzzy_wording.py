"""Fuzzy rules in a technician's words."""

from dataclasses import dataclass

import numpy as np

from cbr.models.fuzzy.classifier import FuzzyClassifier
from cbr.models.importance import input_name
from cbr.models.trained import TrainedModel
from cbr.wording import number

LEVELS = ("very low", "low", "medium", "high", "very high")
EDGES = (-1.5, -0.5, 0.5, 1.5)  # in standard deviations from the mean of the cases


@dataclass(frozen=True)
class Premise:
    feature: str
    level: str
    centre: float  # in the feature's own unit
    width: float


@dataclass(frozen=True)
class WordedRule:
    premises: list[Premise]  # the most unusual first
    diagnosis: str  # what the rule concludes at its centre

    def sentence(self, most: int = 4) -> str:
        """The premises that are merely medium are left out, unless there are no others."""
        telling = [each for each in self.premises if each.level != "medium"] or self.premises
        said = [f"{p.feature} is {p.level} (about {number(p.centre)})" for p in telling[:most]]
        return f"IF {' AND '.join(said)} THEN {self.diagnosis}"


def worded_rules(model: TrainedModel, fuzzy: FuzzyClassifier) -> list[WordedRule]:
    scaler = model.pipeline.scaler
    names = [input_name(model, scaler.medians.shape, at, at) for at in fuzzy.columns]
    medians, ranges = (each.ravel()[fuzzy.columns] for each in (scaler.medians, scaler.ranges))
    centres = (fuzzy.centres * fuzzy.spreads + fuzzy.means) * ranges + medians
    widths = fuzzy.widths * fuzzy.spreads * ranges
    conclusions = fuzzy.rules.outputs(fuzzy.centres).argmax(axis=1)
    diagnoses = model.pipeline.classes.argmax(axis=1)[conclusions]
    levels = np.digitize(fuzzy.centres, EDGES)
    return [
        WordedRule(
            [
                Premise(
                    names[at],
                    LEVELS[levels[rule, at]],
                    float(centres[rule, at]),
                    float(widths[rule, at]),
                )
                for at in np.argsort(-np.abs(fuzzy.centres[rule]), kind="stable")
            ],
            model.diagnoses[diagnosis],
        )
        for rule, diagnosis in enumerate(diagnoses)
    ]
