"""Recurrent networks, once trained."""

from dataclasses import dataclass

import numpy as np

from cbr.models.chances import sigmoid, softmax


@dataclass(frozen=True, eq=False)
class RecurrentNetwork:
    """A tanh RNN, or an LSTM with its gates in PyTorch's order. The mean state is classified."""

    frames: np.ndarray  # per step, the samples that it reads
    input_weights: np.ndarray
    state_weights: np.ndarray
    biases: np.ndarray
    output_weights: np.ndarray
    output_biases: np.ndarray

    def probabilities(self, x: np.ndarray) -> np.ndarray:
        units, gates = self.state_weights.shape
        driven = framed(x, self.frames) @ self.input_weights + self.biases
        state = cell = total = np.zeros((1, units), np.float32)
        for step in range(len(self.frames)):
            sums = np.take(driven, step, axis=1) + state @ self.state_weights
            if gates == units:
                state = np.tanh(sums)
            else:
                opened = sigmoid(sums)
                new = np.tanh(sums[:, 2 * units : 3 * units])
                cell = opened[:, units : 2 * units] * cell + opened[:, :units] * new
                state = opened[:, 3 * units :] * np.tanh(cell)
            total = total + state
        return softmax(total / len(self.frames) @ self.output_weights + self.output_biases)


def frames_for(length: int, most_steps: int) -> np.ndarray:
    """A long signal is read several samples a step. The last sample fills the last step."""
    size = -(-length // most_steps)
    return np.minimum(np.arange(0, length, size)[:, None] + np.arange(size), length - 1)


def framed(x: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """From row, channel, sample to row, step, input."""
    steps, size = frames.shape
    return np.take(x, frames, axis=2).transpose(0, 2, 1, 3).reshape(-1, steps, x.shape[1] * size)
