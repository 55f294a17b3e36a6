"""Training recurrent networks and the autoencoder. Nothing else imports PyTorch."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from itertools import pairwise

import numpy as np
import torch
from torch import nn

from cbr.models.kinds.dense import DenseNetwork
from cbr.models.kinds.recurrent import RecurrentNetwork, framed, frames_for
from cbr.models.sampling import validation_split

PATIENCE, FEWEST_BATCHES = 5, 20
WIDE = 100  # units; a wider network takes smaller steps, or it diverges
OPTIMISERS = {
    "adam": (torch.optim.Adam, 3e-3),
    "rmsprop": (torch.optim.RMSprop, 1e-3),
    "adadelta": (torch.optim.Adadelta, 1.0),
}
INITIALISERS: dict[str, Callable[[torch.Tensor], object]] = {
    "he": nn.init.kaiming_normal_,
    "glorot": nn.init.xavier_normal_,
}


def train_recurrent(
    x: np.ndarray,
    labels: np.ndarray,
    seed: int,
    lstm: bool,
    units: int = 50,
    steps: int = 64,
    optimiser: str = "adam",
    initialiser: str = "glorot",
    l2: float = 1e-4,
    dropout: float = 0.3,
    batch: int = 32,
    epochs: int = 40,
) -> RecurrentNetwork:
    torch.manual_seed(seed)
    frames = frames_for(x.shape[2], steps)
    inputs, truth = torch.tensor(framed(x, frames)), torch.tensor(labels)
    cell = (nn.LSTM if lstm else nn.RNN)(inputs.shape[2], units, batch_first=True)
    kernel, state_weights, *biases = cell.parameters()
    INITIALISERS[initialiser](kernel)
    drop, head = nn.Dropout(dropout), nn.Linear(units, int(labels.max()) + 1)

    def loss(rows: np.ndarray) -> torch.Tensor:
        scores = head(drop(cell(inputs[rows])[0].mean(dim=1)))
        penalty = l2 * kernel.square().sum() if cell.training else 0
        return nn.functional.cross_entropy(scores, truth[rows]) + penalty

    network = nn.ModuleList([cell, drop, head])
    _minimise(loss, network, units, labels, seed, epochs, batch, optimiser)
    parts = kernel.T, state_weights.T, biases[0] + biases[1], head.weight.T, head.bias
    return RecurrentNetwork(frames, *map(_array, parts))


def train_autoencoder(
    x: np.ndarray,
    labels: np.ndarray,
    seed: int,
    layers: Sequence[int] = (128, 32),
    batch: int = 64,
    epochs: int = 40,
) -> DenseNetwork:
    """First to rebuild its input, then with a softmax on the code to tell the diagnosis."""
    torch.manual_seed(seed)
    inputs, truth = torch.tensor(x), torch.tensor(labels)
    sizes = [x.shape[1], *layers]
    encoder, decoder = _stack(sizes), _stack(sizes[::-1])
    classifier = nn.Sequential(*encoder, nn.Linear(sizes[-1], int(labels.max()) + 1))

    def rebuilding(rows: np.ndarray) -> torch.Tensor:
        return nn.functional.huber_loss(decoder(encoder(inputs[rows])), inputs[rows])

    def telling(rows: np.ndarray) -> torch.Tensor:
        return nn.functional.cross_entropy(classifier(inputs[rows]), truth[rows])

    _minimise(rebuilding, encoder + decoder, max(layers), labels, seed, max(1, epochs // 4), batch)
    _minimise(telling, classifier, max(layers), labels, seed, epochs, batch)
    *hidden, code, head = (layer for layer in classifier if isinstance(layer, nn.Linear))
    weights = [*(layer.weight.T for layer in hidden), code.weight.T @ head.weight.T]
    biases = [*(layer.bias for layer in hidden), head(code.bias)]
    return DenseNetwork(list(map(_array, weights)), list(map(_array, biases)))


def _stack(sizes: Sequence[int]) -> nn.Sequential:
    """The last layer is linear: a narrow code of ReLUs dies in training."""
    parts = [part for io in pairwise(sizes) for part in (nn.Linear(*io), nn.ReLU())]
    return nn.Sequential(*parts[:-1])


def _minimise(
    loss: Callable[[np.ndarray], torch.Tensor],
    network: nn.Module,
    width: int,
    labels: np.ndarray,
    seed: int,
    epochs: int,
    batch: int,
    optimiser: str = "adam",
) -> None:
    """Stop when the validation loss no longer falls, and go back to where it was lowest."""
    fit, check = validation_split(labels, 0.15, seed)
    generator = np.random.default_rng(seed)
    kind, rate = OPTIMISERS[optimiser]
    stepper = kind(network.parameters(), lr=rate * min(1, WIDE / width))
    # An epoch over a handful of cases would be too short to judge progress by.
    passes = -(-FEWEST_BATCHES * min(batch, len(fit)) // len(fit))
    least, best, best_epoch = np.inf, deepcopy(network.state_dict()), 0
    for epoch in range(epochs):
        network.train()
        order = np.concatenate([generator.permutation(fit) for _ in range(passes)])
        for rows in np.array_split(order, -(-len(order) // min(batch, len(fit)))):
            stepper.zero_grad()
            loss(rows).backward()
            nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            stepper.step()
        network.eval()
        with torch.no_grad():
            reached = float(loss(check))
        if reached < least - 1e-3:
            least, best, best_epoch = reached, deepcopy(network.state_dict()), epoch
        elif epoch - best_epoch >= PATIENCE:
            break
    network.load_state_dict(best)


def _array(tensor: torch.Tensor) -> np.ndarray:
    return np.ascontiguousarray(tensor.detach().numpy())
