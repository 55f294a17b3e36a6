"""What the experiments on models share: train one pair on arrays, and score it."""

import argparse
import os
import warnings
from importlib import import_module
from pathlib import Path
from time import process_time

import numpy as np

from benchmarks.timing import best_seconds
from cbr.models.catalogue import Catalogue
from cbr.models.criteria import scores
from cbr.models.pipeline import ModelChain

CATALOGUE = Catalogue.load()
warnings.filterwarnings("ignore", "Stochastic Optimizer")


def parser(description: str | None) -> argparse.ArgumentParser:
    options = argparse.ArgumentParser(description=description)
    folder = os.environ.get("CBR_DATA")
    options.add_argument("--data", type=Path, default=folder, required=not folder)
    return options


def mean_scores(preprocessing, model, options, x, labels, tests, positive=None):
    """Over the runs, each of which holds out one mask of `tests`."""
    pair = CATALOGUE.preprocessings[preprocessing], CATALOGUE.models[model]
    for module in pair[1].imports:
        import_module(module)

    def run(seed, held):
        start, classes = process_time(), labels.max() + 1
        pipeline = ModelChain.fit(*pair, x[~held], labels[~held], classes, seed, options=options)
        trained = process_time() - start
        found = scores(labels[held], pipeline.probabilities(x[held]).argmax(axis=1), positive)
        one = best_seconds({"predict_time": lambda: pipeline.probabilities(x[:1])}, rounds=9)
        return found | {"train_time": trained} | one

    runs = [run(seed, held) for seed, held in enumerate(tests)]
    return {name: float(np.mean([each[name] for each in runs])) for name in runs[0]}


def random_tests(groups: np.ndarray, runs: int) -> list[np.ndarray]:
    """Masks that each hold out 30% of the groups."""
    names = np.unique(groups)
    drawn = (np.random.default_rng(seed).permutation(names) for seed in range(runs))
    return [np.isin(groups, each[: round(0.3 * len(names))]) for each in drawn]
