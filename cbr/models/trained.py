"""A trained model that judges queries, and its saved form: JSON and plain arrays."""

from dataclasses import asdict, dataclass, fields, replace
from functools import cached_property
from typing import Any, Self
from zipfile import BadZipFile

import numpy as np

from casebase.errors import InputError
from casebase.features import Sensors
from casebase.store.snapshots import from_bytes, to_bytes
from cbr.evaluate.matrix import FeatureMatrix
from cbr.features.extract import Query
from cbr.models.catalogue import Catalogue
from cbr.models.features import FeatureRow
from cbr.models.fuzzy.classifier import FuzzyClassifier
from cbr.models.kinds.dense import DenseNetwork
from cbr.models.kinds.neighbours import NeighbourModel, WarpedNeighbours
from cbr.models.kinds.recurrent import RecurrentNetwork
from cbr.models.kinds.svm import SupportVectors
from cbr.models.kinds.trees import Trees
from cbr.models.pipeline import ModelChain, Scaler, preprocessed
from cbr.models.runtime import OnnxModel, has_onnx
from cbr.models.signals import RecordingWindows, SignalReader, WholeSeries

Reader = FeatureRow | SignalReader
_PREDICTORS = (
    *(DenseNetwork, RecurrentNetwork, Trees, SupportVectors),
    *(NeighbourModel, WarpedNeighbours, FuzzyClassifier, OnnxModel),
)
# Loading builds these and nothing else.
_KINDS = {kind.__name__: kind for kind in (*_PREDICTORS, RecordingWindows, WholeSeries)}
_KINDS["Neighbours"] = NeighbourModel  # as format 1 saved it
DAMAGE = (BadZipFile, EOFError, LookupError, TypeError, ValueError, AttributeError)
_DAMAGED = "the saved model is damaged; choose one again with `cbr models use`"


@dataclass(frozen=True, eq=False)
class TrainedModel:
    name: str
    diagnoses: list[str]
    reader: Reader
    pipeline: ModelChain

    def inputs(self, query: Query) -> np.ndarray:
        """As an exported model takes them: one row, or a row for each window of a recording.

        Parameters
        ----------
        query
            What `Base.query` gave.
        """
        if isinstance(self.reader, FeatureRow):
            with np.errstate(over="ignore"):
                return self.reader.read(query).astype(np.float32)
        return self.reader.read(query.evidence, query.recording)

    def probabilities(self, query: Query) -> np.ndarray:
        """One for each of `diagnoses`. An InputError says why a query cannot be judged.

        Parameters
        ----------
        query
            What `Base.query` gave.
        """
        try:
            chances = self._running.probabilities(self.inputs(query)).mean(axis=0)
        except InputError:
            raise
        except DAMAGE:
            raise InputError(_DAMAGED) from None
        if chances.shape != (len(self.diagnoses),) or not np.isfinite(chances).all():
            raise InputError(_DAMAGED)
        return chances

    def far_from_every_rule(self, query: Query) -> bool:
        pipeline = self.pipeline
        if not isinstance(pipeline.predictor, FuzzyClassifier):
            return False
        x = pipeline.scaler.scaled(preprocessed(pipeline.preprocessing, self.inputs(query)))
        return bool(pipeline.predictor.far_from_every_rule(x).all())

    @property
    def input_shape(self) -> tuple[int, ...]:
        if isinstance(self.reader, FeatureRow):
            return (len(self.reader.matrix.names),)
        return len(self.reader.channels), self.reader.length

    @property
    def savable(self) -> bool:
        return isinstance(self.pipeline.predictor, _PREDICTORS)

    def to_bytes(self) -> bytes:
        pipeline, reader = self.pipeline, asdict(self.reader)
        if isinstance(self.reader, FeatureRow):
            reader["sensors"] = list(map(list, self.reader.sensors))
        predictor: Any = pipeline.predictor
        arrays = {each.name: getattr(predictor, each.name) for each in fields(predictor)}
        return to_bytes(
            {
                "name": self.name,
                "diagnoses": self.diagnoses,
                "reader": [type(self.reader).__name__, reader],
                "preprocessing": pipeline.preprocessing.name,
                "scaler": vars(pipeline.scaler),
                "predictor": [type(predictor).__name__, arrays],
                "classes": pipeline.classes,
                "temperature": pipeline.temperature,
            }
        )

    @classmethod
    def from_bytes(cls, data: bytes, catalogue: Catalogue) -> Self:
        try:
            saved = from_bytes(data)
            wanted = saved["preprocessing"]
            if preprocessing := catalogue.preprocessings.get(wanted):
                scaler, predictor = Scaler(**saved["scaler"]), _built(*saved["predictor"])
                rest = saved["classes"], saved["temperature"]
                pipeline = ModelChain(preprocessing, scaler, predictor, *rest)
                diagnoses = list(map(str, saved["diagnoses"]))
                return cls(str(saved["name"]), diagnoses, _built(*saved["reader"]), pipeline)
        except DAMAGE:
            raise InputError(_DAMAGED) from None
        raise InputError(f"it needs the preprocessing {wanted}; put its plug-in in CBR_PLUGINS")

    @cached_property
    def _running(self) -> ModelChain:
        """Networks run in ONNX Runtime where that is installed, and otherwise in numpy."""
        pipeline = self.pipeline
        if not isinstance(pipeline.predictor, DenseNetwork | RecurrentNetwork) or not has_onnx():
            return pipeline
        from cbr.models.tracing import traced_model

        blank = preprocessed(pipeline.preprocessing, np.zeros((1, *self.input_shape)))
        graph = traced_model(pipeline.predictor.probabilities, pipeline.scaler.scaled(blank))
        return replace(pipeline, predictor=OnnxModel.of(graph))


def _built(kind: str, saved: dict[str, Any]) -> Any:
    if kind != FeatureRow.__name__:
        return _KINDS[kind](**saved)
    sensors = list(map(Sensors.from_list, saved["sensors"]))
    return FeatureRow(FeatureMatrix(**saved["matrix"]), sensors, saved["fewest"], saved["version"])
