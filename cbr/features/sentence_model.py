"""The sentence model all-MiniLM-L6-v2, in ONNX. Only `fetch_model` ever uses the network."""

import os
import shutil
import zlib
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from casebase.drafts import draft_in
from casebase.errors import InputError

REPOSITORY, REVISION = "Xenova/all-MiniLM-L6-v2", "751bff37182d3f1213fa05d7196b954e230abad9"
WEIGHTS, TOKENIZER = "model.onnx", "tokenizer.json"
# Where a folder may have the weights. The first, of 23 MB, is the one that is downloaded.
_SOURCES = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", WEIGHTS)
MOST_TOKENS = 128
INSTALL = "pip install 'cbr-diagnosis[embeddings]'"


class SentenceModel:
    def __init__(self, folder: Path) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        try:
            weights = (folder / WEIGHTS).read_bytes()
            self.digest = f"{zlib.crc32(weights):08x}"
            self._session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
            self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER)).compile()
            self.size = len(self.vector("pump"))
        except Exception as error:  # noqa: BLE001  (both libraries raise bare exceptions)
            raise InputError(f"The sentence model cannot be read: {error}.") from None

    def vector(self, text: str) -> np.ndarray:
        """In 8 bits. Texts go one by one, since a batch changes what a quantised model gives."""
        encoded = self._tokenizer.encode(text)
        ids = [each for each, real in zip(encoded.ids, encoded.attention_mask, strict=True) if real]
        tokens = np.array([[*ids[:-1][: MOST_TOKENS - 1], ids[-1]]], np.int64)
        inputs = {"input_ids": tokens, "attention_mask": tokens**0, "token_type_ids": 0 * tokens}
        mean = self._session.run(None, inputs)[0][0].mean(axis=0)
        vector: np.ndarray = np.round(127 * mean / np.abs(mean).max()).astype(np.int8)
        return vector


def model_folder() -> Path:
    """The user's own: a base never says where a model is."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))  # noqa: PTH111
    return Path(os.environ.get("CBR_MODELS") or cache / "cbr") / "all-MiniLM-L6-v2"


def installed_model() -> SentenceModel:
    """Raises InputError, with the mend, where the extra or the model is absent."""
    _require("onnxruntime", "tokenizers")
    try:
        changed = (model_folder() / WEIGHTS).stat().st_mtime_ns
    except OSError:
        raise InputError("The sentence model is not here. Run `cbr embeddings fetch`.") from None
    return _loaded(model_folder(), changed)


def fetch_model(source: Path | None = None) -> Path:
    """From a folder, or else from Hugging Face. A model that does not work replaces none."""
    _require("onnxruntime", "tokenizers")
    files = _in_folder(source) if source else _downloaded()
    folder = model_folder()
    folder.mkdir(parents=True, exist_ok=True)
    with draft_in(folder) as draft:
        for name, file in files.items():
            shutil.copyfile(file, draft / name)
        SentenceModel(draft)
        for name in files:
            (draft / name).replace(folder / name)
    return folder


@lru_cache(maxsize=1)
def _loaded(folder: Path, changed: int) -> SentenceModel:
    return SentenceModel(folder)


def _require(*modules: str) -> None:
    if not all(map(find_spec, modules)):
        raise InputError(f"Sentence embeddings need an extra: {INSTALL}.")


def _in_folder(source: Path) -> dict[str, Path]:
    weights = next((source / name for name in _SOURCES if (source / name).is_file()), None)
    if not weights or not (source / TOKENIZER).is_file():
        raise InputError(f"{source} must hold {TOKENIZER} and {_SOURCES[0]} of {REPOSITORY}.")
    return {TOKENIZER: source / TOKENIZER, WEIGHTS: weights}


def _downloaded() -> dict[str, Path]:
    _require("huggingface_hub")
    from huggingface_hub import hf_hub_download

    try:
        return {
            name: Path(hf_hub_download(REPOSITORY, file, revision=REVISION))
            for name, file in {TOKENIZER: TOKENIZER, WEIGHTS: _SOURCES[0]}.items()
        }
    except Exception as error:  # noqa: BLE001  (its errors are those of its HTTP client too)
        raise InputError(
            f"{REPOSITORY} could not be downloaded ({type(error).__name__}). Check the connection,"
            " or copy it from another computer and give --from FOLDER."
        ) from None
