"""Turning numpy code into an ONNX graph, by running it on a stand-in for an array.

Each model and preprocessing is therefore written once, and what is exported is what was tested.
"""

from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from onnx import ModelProto, compose, helper, load_from_string, numpy_helper

OPSET, IR_VERSION = 18, 8
_OPERATORS: dict[np.ufunc, str] = {
    **{np.add: "Add", np.subtract: "Sub", np.multiply: "Mul", np.divide: "Div", np.power: "Pow"},
    **{np.negative: "Neg", np.absolute: "Abs", np.sqrt: "Sqrt", np.exp: "Exp", np.log: "Log"},
    **{np.tanh: "Tanh", np.maximum: "Max", np.minimum: "Min", np.matmul: "MatMul"},
    **{np.less: "Less", np.greater: "Greater"},
}


class UntraceableError(TypeError):
    """The code does something that has no ONNX form here."""


class Graph:
    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self.opsets = {"": OPSET}
        # The arrays are held, so that their ids stay theirs.
        self._names: dict[int, tuple[str, object]] = {}

    def add(self, operator: str, inputs: Sequence[Any], sample: Any, **attributes: Any) -> "Traced":
        name = f"n{len(self.nodes)}"
        outputs = [f"{name}_sorted", name] if operator == "TopK" else [name]
        names = [self.name_of(each) for each in inputs]
        self.nodes.append(helper.make_node(operator, names, outputs, **attributes))
        return Traced(self, name, np.asarray(sample))

    def name_of(self, value: Any) -> str:
        if isinstance(value, Traced):
            return value.name
        if id(value) not in self._names:
            self._names[id(value)] = f"c{len(self.constants)}", value
            self.constants.append(
                numpy_helper.from_array(np.asarray(value), f"c{len(self.constants)}")
            )
        return self._names[id(value)][0]


class Traced(NDArrayOperatorsMixin):
    """A tensor of the graph, with a sample of its values from which shapes and types follow."""

    def __init__(self, graph: Graph, name: str, sample: np.ndarray) -> None:
        self.graph, self.name, self.sample = graph, name, sample
        self.shape, self.ndim, self.dtype = sample.shape, sample.ndim, sample.dtype

    def __array__(self, *_: object, **__: object) -> NoReturn:
        raise UntraceableError("it computes outside numpy")

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if ufunc is np.square:
            return self * self
        if ufunc not in _OPERATORS or method != "__call__" or options:
            raise UntraceableError(f"it uses numpy.{ufunc.__name__}")
        sample = ufunc(*map(_sample, inputs))
        if ufunc is np.absolute and self.dtype.kind == "c":
            return self.graph.add("ReduceL2", [self, _whole(-1)], sample, keepdims=0)
        return self.graph.add(_OPERATORS[ufunc], _alike(inputs), sample)

    def __array_function__(self, function: Any, _: Any, given: Any, options: Any) -> "Traced":
        if function not in _FUNCTIONS:
            raise UntraceableError(f"it uses numpy.{function.__name__}")
        sample = function(*map(_sample, given), **options)
        return _FUNCTIONS[function](self.graph, sample, *given, **options)

    def __getitem__(self, slices: tuple[slice, ...]) -> "Traced":
        if not isinstance(slices, tuple) or any(not isinstance(s, slice) or s.step for s in slices):
            raise UntraceableError("it indexes by something other than plain slices")
        starts = _whole(*(each.start or 0 for each in slices))
        stops = _whole(*(2**62 if each.stop is None else each.stop for each in slices))
        axes = _whole(*range(len(slices)))
        return self.graph.add("Slice", [self, starts, stops, axes], self.sample[slices])

    def astype(self, dtype: Any) -> "Traced":
        if self.dtype == dtype:
            return self
        to = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        return self.graph.add("Cast", [self], self.sample.astype(dtype), to=to)

    def through(self, content: bytes, sample: np.ndarray) -> "Traced":
        """The last output of a model that is ONNX already."""
        graph = self.graph
        model = compose.add_prefix(load_from_string(content), f"m{len(graph.nodes)}_")
        inner = model.graph
        graph.nodes += [helper.make_node("Identity", [self.name], [inner.input[0].name])]
        graph.nodes += inner.node
        graph.constants += inner.initializer
        graph.opsets = {each.domain: each.version for each in model.opset_import} | graph.opsets
        return Traced(graph, inner.output[-1].name, sample)

    def reshape(self, *shape: int) -> "Traced":
        return self.graph.add("Reshape", [self, _whole(*shape)], self.sample.reshape(shape))

    def transpose(self, *axes: int) -> "Traced":
        return self.graph.add("Transpose", [self], self.sample.transpose(axes), perm=axes)

    def sum(self, axis: int, keepdims: bool = False) -> "Traced":
        return self._reduced("sum", axis, keepdims)

    def mean(self, axis: int, keepdims: bool = False) -> "Traced":
        return self._reduced("mean", axis, keepdims)

    def max(self, axis: int, keepdims: bool = False) -> "Traced":
        return self._reduced("max", axis, keepdims)

    def _reduced(self, how: str, axis: int, keepdims: bool) -> "Traced":
        sample = getattr(self.sample, how)(axis=axis, keepdims=keepdims)
        inputs = [self, _whole(axis)]
        return self.graph.add(f"Reduce{how.title()}", inputs, sample, keepdims=int(keepdims))


def traced_model(function: Callable[[Any], Any], sample: np.ndarray) -> ModelProto:
    """From `inputs`, any number of rows like those of `sample`, to `probabilities`."""
    graph = Graph()
    result = function(Traced(graph, "inputs", sample))
    graph.nodes.append(helper.make_node("Identity", [result.name], ["probabilities"]))
    first, last = (
        helper.make_tensor_value_info(
            name, helper.np_dtype_to_tensor_dtype(like.dtype), ["rows", *like.shape[1:]]
        )
        for name, like in (("inputs", sample), ("probabilities", result))
    )
    return helper.make_model(
        helper.make_graph(graph.nodes, "diagnosis", [first], [last], graph.constants),
        opset_imports=[helper.make_opsetid(*each) for each in graph.opsets.items()],
        ir_version=IR_VERSION,
        producer_name="cbr-diagnosis",
    )


def _sample(value: Any) -> Any:
    if isinstance(value, list):
        return [_sample(each) for each in value]
    return value.sample if isinstance(value, Traced) else value


def _whole(*numbers: int) -> np.ndarray:
    return np.array(numbers, np.int64)


def _alike(values: Sequence[Any]) -> list[Any]:
    """ONNX does not promote types; this does it as numpy would."""
    dtype = np.result_type(*map(_sample, values))
    return [v.astype(dtype) if isinstance(v, Traced) else np.asarray(v, dtype) for v in values]


def _rfft(graph: Graph, sample: np.ndarray, x: Traced, axis: int = -1) -> Traced:
    """Real and imaginary parts stand in a last axis, which `abs` takes away again."""
    real = graph.add("Unsqueeze", [x, _whole(-1)], x.sample)
    return graph.add("DFT", [real], sample, axis=axis % x.ndim, onesided=1)


_FUNCTIONS: dict[Any, Callable[..., Traced]] = {
    np.fft.rfft: _rfft,
    np.asarray: lambda graph, sample, x: Traced(graph, graph.name_of(x), sample),
    np.where: lambda graph, sample, mask, *both: graph.add("Where", [mask, *_alike(both)], sample),
    np.concatenate: lambda graph, sample, parts, axis: graph.add(
        "Concat", _alike(parts), sample, axis=axis
    ),
    np.take: lambda graph, sample, x, at, axis: graph.add("Gather", [x, at], sample, axis=axis),
    np.take_along_axis: lambda graph, sample, x, at, axis: graph.add(
        "GatherElements", [x, at], sample, axis=axis
    ),
    np.argsort: lambda graph, sample, x, axis, kind: graph.add(
        "TopK", [x, _whole(x.shape[axis])], sample, axis=axis, largest=0
    ),
}
