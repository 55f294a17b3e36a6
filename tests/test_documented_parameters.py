"""The names that the pages on models, search and research show name all their parameters."""

import inspect
import re
from pkgutil import resolve_name

import pytest

import cbr.retain

NAMES = {
    "cbr": "NearestCases NearestCases.fit NearestCases.add NearestCases.kneighbors"
    " CaseBasedClassifier CaseBasedClassifier.fit CaseBasedClassifier.predict"
    " CaseBasedClassifier.predict_proba CaseBasedClassifier.explain",
    "cbr.evaluate": "evaluate",
    "cbr.evaluate.files": "write_folds write_neighbours write_features",
    "cbr.evaluate.report": "write_report",
    "cbr.evaluate.splits": "Split",
    "cbr.evaluate.validation": "cross_validate",
    "cbr.models.automl": "rank_models",
    "cbr.models.opinion": "chosen_model",
    "cbr.models.parts": "Preprocessing Model Model.of Criterion",
    "cbr.models.plan": "Plan Priorities",
    "cbr.models.trained": "TrainedModel.inputs TrainedModel.probabilities",
    "cbr.retain": " ".join([*cbr.retain.__all__, "Distance.fit", "Distance.between"]),
    "cbr.retrieve.search.art": "ArtNetwork ArtNetwork.learn ArtNetwork.learn_all ArtNetwork.winner"
    " ArtNetwork.is_novel ArtNetwork.candidates ArtNetwork.from_arrays",
    "cbr.retrieve.search.dtw": "dtw_distance dtw_path",
    "cbr.retrieve.search.nearest": "nearest_others",
    "cbr.retrieve.search.som": "SelfOrganisingMap SelfOrganisingMap.train SelfOrganisingMap.cells"
    " SelfOrganisingMap.add SelfOrganisingMap.candidates SelfOrganisingMap.from_arrays",
}


@pytest.mark.parametrize(
    "name", [f"{module}:{name}" for module, names in NAMES.items() for name in names.split()]
)
def test_the_docstring_names_every_parameter(name):
    thing = resolve_name(name)
    section = inspect.getdoc(thing).partition("Parameters\n----------\n")[2].partition("\n\n")[0]
    documented = re.findall(r"\w+", " ".join(re.findall(r"^\S.*", section, re.M)))
    assert sorted(documented) == sorted(set(inspect.signature(thing).parameters) - {"self"})
