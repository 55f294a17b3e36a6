"""Every kind learns, survives saving, and predicts the same in ONNX Runtime."""

import io
import json
import pickle
from dataclasses import replace

import numpy as np
import onnx
import onnxruntime
import pytest
from sklearn.linear_model import LogisticRegression

from casebase.errors import InputError
from cbr.models.catalogue import Catalogue
from cbr.models.export import to_onnx
from cbr.models.parts import Model, Preprocessing
from cbr.models.pipeline import ModelChain
from cbr.models.runtime import OnnxModel
from cbr.models.signals import WholeSeries
from cbr.models.trained import TrainedModel

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
CATALOGUE = Catalogue.load()
MODELS = CATALOGUE.models | {"logistic": Model.of("logistic", LogisticRegression())}
QUICK = {"forest": {"n_estimators": 10}, "extra-trees": {"n_estimators": 10}}
QUICK |= {"boosting": {"n_estimators": 10}, "fuzzy": {"inputs": 4}}
QUICK |= {name: {"epochs": 4, "steps": 10} for name in ("lstm", "rnn")} | {
    "autoencoder": {"epochs": 4}
}


def cycles(seed, classes):
    """Simulated: a tone and a chirp that grow with the class, and one constant sensor."""
    labels = np.arange(60) % classes
    x = np.random.default_rng(seed).normal(0, 0.2, (60, 2, 75))
    x[:, 0] += labels[:, None] * (np.sin(np.arange(75) / 9) + np.sin(np.arange(75) ** 2 / 48))
    x[:, 1] = 0.1
    return x.astype(np.float32), labels


def trained(preprocessing, model, classes=3):
    part = CATALOGUE.preprocessings.get(preprocessing, preprocessing)
    pipeline = ModelChain.fit(
        part, MODELS[model], *cycles(0, classes), classes, options=QUICK.get(model)
    )
    reader = WholeSeries(75, ["flow", "level"])
    return TrainedModel(model, list("abc")[:classes], reader, replace(pipeline, temperature=0.7))


@pytest.mark.parametrize(
    ("preprocessing", "model", "classes"),
    [
        ("statistics", "forest", 3),
        ("fft", "extra-trees", 2),
        ("wavelet-1", "boosting", 3),
        ("wavelet-2", "boosting", 2),
        ("wavelet-3", "svm", 3),
        ("fft", "svm", 2),
        ("wavelet-approximation", "knn", 3),
        ("untransformed", "mlp-1", 2),
        ("fft", "mlp-2", 3),
        ("statistics", "fuzzy", 3),
        ("untransformed", "fuzzy", 2),
        ("fft", "logistic", 3),
        pytest.param("untransformed", "lstm", 3, marks=pytest.mark.full),
        pytest.param("wavelet-1", "rnn", 2, marks=pytest.mark.full),
        pytest.param("fft", "autoencoder", 3, marks=pytest.mark.full),
    ],
)
def test_saved_and_exported_models_predict_the_same(preprocessing, model, classes):
    original, (x, labels) = trained(preprocessing, model, classes), cycles(1, classes)
    x[0, 1] = np.nan
    expected = original.pipeline.probabilities(x)
    assert (expected.argmax(axis=1) == labels).mean() > 0.9
    loaded = TrainedModel.from_bytes(original.to_bytes(), CATALOGUE)
    assert (loaded.pipeline.probabilities(x) == expected).all()
    session = onnxruntime.InferenceSession(content := to_onnx(loaded))
    onnx.checker.check_model(content, full_check=True)
    assert session.run(None, {"inputs": x})[0] == pytest.approx(expected, abs=1e-4)
    assert json.loads(session.get_modelmeta().custom_metadata_map["diagnoses"]) == loaded.diagnoses


def test_what_has_no_onnx_form_says_so():
    with pytest.raises(InputError, match="no ONNX form"):
        to_onnx(trained("untransformed", "dtw-knn"))
    with pytest.raises(InputError, match=r"numpy\.cumsum"):
        to_onnx(trained(Preprocessing("total", lambda x: np.cumsum(x, axis=2)), "knn"))


def test_a_pickle_is_never_loaded(tmp_path):
    class Marker:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    np.savez(archive := io.BytesIO(), outline=np.array([Marker()], object))
    for content in pickle.dumps(Marker()), archive.getvalue(), b"":
        with pytest.raises(InputError, match="damaged"):
            TrainedModel.from_bytes(content, CATALOGUE)
    assert not (tmp_path / "ran").exists()


def test_an_onnx_model_may_not_read_other_files(tmp_path):
    model = onnx.load_from_string(to_onnx(trained("fft", "knn")))
    onnx.save(model, tmp_path / "m.onnx", save_as_external_data=True, location="weights")
    with pytest.raises(InputError, match="files outside"):
        OnnxModel.of(model).probabilities(cycles(1, 3)[0])
