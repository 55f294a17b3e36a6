"""What tuning may vary in each kind of model."""

from typing import Any

Options = dict[str, Any]


def dense(trial: Any, depth: int | None = None) -> Options:
    """Without a depth, the architecture is searched too."""
    depth = depth or trial.suggest_int("depth", 1, 4)
    return {
        "layers": [2 ** trial.suggest_int(f"layer {n}", 4, 8) for n in range(depth)],
        "activation": trial.suggest_categorical("activation", ["relu", "tanh"]),
        "l2": trial.suggest_float("l2", 1e-5, 1, log=True),
        "rate": trial.suggest_float("rate", 5e-4, 2e-2, log=True),
    }


def recurrent(trial: Any) -> Options:
    return {
        "units": trial.suggest_categorical("units", [25, 50, 100, 200]),
        "optimiser": trial.suggest_categorical("optimiser", ["adam", "rmsprop", "adadelta"]),
        "initialiser": trial.suggest_categorical("initialiser", ["he", "glorot"]),
        "l2": trial.suggest_categorical("l2", [1e-4, 1e-3, 1e-2, 1e-1]),
        "dropout": trial.suggest_categorical("dropout", [0.2, 0.3, 0.4, 0.5]),
        "batch": trial.suggest_categorical("batch", [32, 64]),
    }


def autoencoder(trial: Any) -> Options:
    return {"layers": [2 ** trial.suggest_int("first", 6, 9), 2 ** trial.suggest_int("code", 3, 5)]}


def forest(trial: Any) -> Options:
    return {
        "n_estimators": trial.suggest_int("trees", 50, 250, step=50),
        "max_features": trial.suggest_float("max_features", 0.05, 0.6, log=True),
        "min_samples_leaf": trial.suggest_int("min_samples_leaf", 1, 5, log=True),
        "class_weight": trial.suggest_categorical("class_weight", [None, "balanced"]),
    }


def boosting(trial: Any) -> Options:
    return {
        "n_estimators": trial.suggest_int("rounds", 50, 200, step=50),
        "learning_rate": trial.suggest_float("learning_rate", 0.03, 0.3, log=True),
        "max_depth": trial.suggest_int("max_depth", 2, 6),
        "min_samples_leaf": trial.suggest_int("min_samples_leaf", 1, 20, log=True),
    }


def svm(trial: Any) -> Options:
    return {
        "c": trial.suggest_float("c", 0.3, 3000, log=True),
        "narrowing": trial.suggest_float("narrowing", 0.01, 10, log=True),
    }


def neighbours(trial: Any) -> Options:
    return {"k": trial.suggest_int("k", 1, 25, log=True)}


def warped(trial: Any) -> Options:
    return neighbours(trial) | {"band": trial.suggest_categorical("band", [0, 0.03, 0.1, 0.3])}


def fuzzy(trial: Any) -> Options:
    return {
        "inputs": trial.suggest_int("inputs", 2, 16),
        "clusters": trial.suggest_int("clusters", 1, 3),
    }
