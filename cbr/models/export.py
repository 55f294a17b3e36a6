"""A trained model as one ONNX graph, with its preprocessing and scaling."""

from dataclasses import asdict

import numpy as np
import orjson

from casebase.errors import InputError
from cbr.models.features import FeatureRow
from cbr.models.runtime import ONNX_HINT, OnnxModel, has_onnx
from cbr.models.trained import TrainedModel

TRIED_ROWS = 7


def to_onnx(model: TrainedModel) -> bytes:
    """The file's metadata names the diagnoses and describes the inputs."""
    if not has_onnx():
        raise InputError(f"Export needs ONNX: {ONNX_HINT}.")
    from onnx.helper import set_model_props

    from cbr.models.tracing import traced_model

    pipeline, reader = model.pipeline, model.reader
    rows = np.random.default_rng(0).normal(size=(TRIED_ROWS, *model.input_shape)).astype(np.float32)
    try:
        graph = traced_model(pipeline.probabilities, rows[:2])
    except (TypeError, AttributeError) as error:
        raise InputError(f"{model.name} has no ONNX form: {error}. Choose another.") from None
    about = {
        "model": model.name,
        "diagnoses": model.diagnoses,
        "inputs": reader.matrix.names if isinstance(reader, FeatureRow) else asdict(reader),
    }
    set_model_props(graph, {name: orjson.dumps(value).decode() for name, value in about.items()})
    exported = OnnxModel.of(graph)
    if not np.allclose(exported.probabilities(rows), pipeline.probabilities(rows), atol=1e-3):
        raise InputError(f"The ONNX form of {model.name} predicts otherwise, so none is written.")
    return exported.content.tobytes()
