"""Running ONNX models."""

from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from typing import Any

import numpy as np

from casebase.errors import InputError

ONNX_HINT = "pip install 'cbr-diagnosis[onnx]'"


def has_onnx() -> bool:
    return all(map(find_spec, ("onnx", "onnxruntime")))


@dataclass(frozen=True, eq=False)
class OnnxModel:
    """Its last output is the probabilities."""

    content: np.ndarray  # the file's bytes

    @classmethod
    def of(cls, model: Any) -> "OnnxModel":
        return cls(np.frombuffer(model.SerializeToString(), np.uint8))

    def probabilities(self, x: Any) -> np.ndarray:
        if not isinstance(x, np.ndarray):  # it is being traced into a larger graph
            return x.through(self.content.tobytes(), self.probabilities(x.sample))
        session = self._session
        try:
            return session.run(None, {session.get_inputs()[0].name: x})[-1]
        except _refusals() as error:
            raise InputError(f"ONNX Runtime cannot run the model: {error}") from None

    @cached_property
    def _session(self) -> Any:
        if not has_onnx():
            raise InputError(f"This model needs ONNX Runtime: {ONNX_HINT}.")
        import onnxruntime

        content = self.content.tobytes()
        if b"\x0a\x08location" in content:  # the key of a tensor that is kept in another file
            raise InputError("The model refers to files outside it, so it is not run.")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        try:
            return onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
        except _refusals() as error:
            raise InputError(f"ONNX Runtime cannot load the model: {error}") from None


def _refusals() -> tuple[type[Exception], ...]:
    """ONNX Runtime's errors have no base class of their own."""
    from onnxruntime.capi import onnxruntime_pybind11_state as errors

    names = "Fail InvalidArgument InvalidGraph InvalidProtobuf NotImplemented RuntimeException"
    return tuple(getattr(errors, name) for name in names.split())
