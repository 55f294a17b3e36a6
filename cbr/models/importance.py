"""Which inputs a model relies on, and what to call them."""

import numpy as np

from cbr.models import transforms
from cbr.models.features import FeatureRow
from cbr.models.pipeline import preprocessed
from cbr.models.signals import RecordingWindows
from cbr.models.trained import TrainedModel

MOST_ROWS, MOST_GROUPS = 150, 120
STRETCHES = 16  # into which a signal's channels are cut, in all


def permutation_importance(
    model: TrainedModel, inputs: np.ndarray, labels: np.ndarray
) -> dict[str, float]:
    """How much the true diagnosis's probability falls when an input is shuffled among the rows."""
    if not len(inputs):
        return {}
    pipeline, generator = model.pipeline, np.random.default_rng(0)
    some = generator.permutation(len(inputs))[:MOST_ROWS]
    x, labels = preprocessed(pipeline.preprocessing, inputs[some]), labels[some]
    flat, shuffle = x.reshape(len(x), -1), generator.permutation(len(x))

    def belief(shuffled: np.ndarray) -> float:
        changed = flat.copy()
        changed[:, shuffled] = flat[:, shuffled][shuffle]
        chances = pipeline.classified(changed.reshape(x.shape))
        return float(chances[np.arange(len(x)), labels].mean())

    groups = _groups(model, x.shape[1:])
    telling = _separation(pipeline.scaler.scaled(x).reshape(flat.shape), labels)
    tried = sorted(groups, key=lambda name: -telling[groups[name]].max())[:MOST_GROUPS]
    whole = belief(np.zeros(0, int))
    return {name: whole - belief(groups[name]) for name in tried}


def input_name(model: TrainedModel, shape: tuple[int, ...], first: int, last: int) -> str:
    """For one preprocessed input, or for a stretch of one channel. Positions are in a flat row."""
    reader, preprocessing = model.reader, model.pipeline.preprocessing
    if isinstance(reader, FeatureRow) and preprocessing.transform is transforms.untransformed:
        return reader.matrix.names[first]
    if isinstance(reader, FeatureRow) or len(shape) != 2 or shape[0] != len(reader.channels):
        return f"{preprocessing.name} {first + 1}"
    channel, first, last = reader.channels[first // shape[1]], first % shape[1], last % shape[1]
    if preprocessing.transform is transforms.statistics:
        return f"{channel}: {transforms.STATISTICS[first]}"
    if last - first + 1 == shape[1]:
        return channel
    if preprocessing.transform is not transforms.spectrum:
        return f"{channel}: {preprocessing.name} {_span(first + 1, last + 1)} of {shape[1]}"
    if isinstance(reader, RecordingWindows):
        step = reader.rate / reader.length
        return f"{channel}: amplitude at {_span(first * step, last * step)} Hz"
    return f"{channel}: amplitude at {_span(first, last)} cycles per series"


def _groups(model: TrainedModel, shape: tuple[int, ...]) -> dict[str, np.ndarray]:
    """Neighbouring samples stand in for each other, so they are shuffled together."""
    positions = np.arange(np.prod(shape)).reshape(shape)
    if len(shape) != 2 or model.pipeline.preprocessing.transform is transforms.statistics:
        groups = list(positions.reshape(-1, 1))
    else:
        parts = int(np.clip(STRETCHES // shape[0], 1, shape[1]))
        groups = [part for channel in positions for part in np.array_split(channel, parts)]
    if isinstance(model.reader, FeatureRow) and model.pipeline.preprocessing.name == "features":
        return dict(zip(model.reader.matrix.names, groups, strict=True))
    return {input_name(model, shape, group[0], group[-1]): group for group in groups}


def _separation(x: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Per column, the share of its variance that lies between the diagnoses."""
    means = {label: x[labels == label].mean(axis=0) for label in set(labels)}
    return np.var([means[label] for label in labels], axis=0) / (x.var(axis=0) + 1e-12)


def _span(first: float, last: float) -> str:
    return f"{first:.0f}" if first == last else f"{first:.0f}–{last:.0f}"
