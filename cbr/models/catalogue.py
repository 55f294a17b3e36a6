"""The preprocessings and models by name: the built-in ones, and those of plug-ins."""

import os
import sys
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, Self

from casebase.errors import InputError
from cbr.models import spaces, transforms
from cbr.models.fuzzy.classifier import train_fuzzy
from cbr.models.kinds.dense import train_dense
from cbr.models.kinds.neighbours import train_neighbours, train_warped
from cbr.models.kinds.svm import train_svm
from cbr.models.kinds.trees import train_boosting, train_forest
from cbr.models.parts import Candidate, Criterion, Model, Predictor, Preprocessing

FEATURES = "features"
ENGINE = Candidate(FEATURES, "engine")
ARCHITECTURE_SEARCH = "dense"
Plugin = tuple[str, bytes]  # a file's name and its content, which can travel to a worker


def _with_torch(function: str, *given: Any, **options: Any) -> Predictor:
    return getattr(import_module("cbr.models.kinds.with_torch"), function)(*given, **options)


_TREES, _DENSE = ("sklearn.ensemble",), ("sklearn.neural_network",)
_TORCH = ("torch", "torch._dynamo")  # the second loads with the first optimiser
_DTW = ("cbr.retrieve.search.nearest",)
_recurrent = partial(_with_torch, "train_recurrent")

# Both lists are in the order of trial: what tends to be quick and good comes first.
PREPROCESSINGS = [
    Preprocessing(FEATURES, transforms.untransformed, reads="features"),
    Preprocessing("statistics", transforms.statistics),
    Preprocessing("fft", transforms.spectrum),
    Preprocessing("untransformed", transforms.untransformed, keeps_time=True),
    *(
        Preprocessing(f"wavelet-{n}", partial(transforms.wavelet_detail, level=n), keeps_time=True)
        for n in (1, 2, 3)
    ),
    Preprocessing("wavelet-approximation", transforms.wavelet_approximation, keeps_time=True),
]
MODELS = [
    Model("extra-trees", partial(train_forest, extra=True), spaces.forest, imports=_TREES),
    Model("forest", train_forest, spaces.forest, imports=_TREES),
    Model("svm", train_svm, spaces.svm, imports=("sklearn.svm",)),
    Model("knn", train_neighbours, spaces.neighbours),
    Model("mlp-1", train_dense, partial(spaces.dense, depth=1), imports=_DENSE),
    Model(
        "mlp-2",
        partial(train_dense, layers=(100, 100)),
        partial(spaces.dense, depth=2),
        imports=_DENSE,
    ),
    Model(ARCHITECTURE_SEARCH, partial(train_dense, layers=(32, 32)), spaces.dense, imports=_DENSE),
    Model("boosting", train_boosting, spaces.boosting, imports=_TREES),
    Model("fuzzy", train_fuzzy, spaces.fuzzy, imports=(*_TREES, "sklearn.cluster")),
    Model("dtw-knn", train_warped, spaces.warped, sequences=True, imports=_DTW),
    Model("lstm", partial(_recurrent, lstm=True), spaces.recurrent, True, _TORCH),
    Model("rnn", partial(_recurrent, lstm=False), spaces.recurrent, True, _TORCH),
    Model(
        "autoencoder", partial(_with_torch, "train_autoencoder"), spaces.autoencoder, imports=_TORCH
    ),
]


@dataclass(frozen=True)
class Catalogue:
    preprocessings: dict[str, Preprocessing]
    models: dict[str, Model]
    criteria: list[Criterion]  # the plug-ins' only

    @classmethod
    def load(cls, plugins: Iterable[Plugin] = ()) -> Self:
        added = [part for plugin in plugins for part in _parts_of(*plugin)]
        preprocessings = PREPROCESSINGS + [p for p in added if isinstance(p, Preprocessing)]
        models = MODELS + [part for part in added if isinstance(part, Model)]
        for names in [p.name for p in preprocessings], [ENGINE.model, *(m.name for m in models)]:
            if twice := [name for name in names if names.count(name) > 1]:
                raise InputError(f"The name {twice[0]} is taken. Rename it in the plug-in.")
        return cls(
            {each.name: each for each in preprocessings},
            {each.name: each for each in models},
            [part for part in added if isinstance(part, Criterion)],
        )

    def candidates(
        self, preprocessings: Collection[str], models: Collection[str], has_signals: bool
    ) -> list[Candidate]:
        """The pairs that fit together and suit the cases. No names means all."""
        check_names("preprocessing", preprocessings, self.preprocessings)
        check_names("model", models, [ENGINE.model, *self.models])
        pairs = [ENGINE] if not models or ENGINE.model in models else []
        pairs += [
            Candidate(preprocessing.name, model.name)
            for preprocessing in _named(self.preprocessings, preprocessings)
            for model in _named(self.models, models)
            if (has_signals or preprocessing.reads == "features")
            and (preprocessing.keeps_time or not model.sequences)
        ]
        if not pairs:
            raise InputError(
                "No candidate suits these cases. Every preprocessing but `features` needs a"
                " recording or a series in half of them, and rnn, lstm and dtw-knn take"
                " `untransformed` or a wavelet. Choose other names, or none."
            )
        return _broadest_first(pairs)


def read_plugins(paths: Iterable[Path] = ()) -> tuple[Plugin, ...]:
    """These files and those in CBR_PLUGINS. A base never names one."""
    listed = [Path(each) for each in os.environ.get("CBR_PLUGINS", "").split(os.pathsep) if each]
    files = dict.fromkeys(Path(path).resolve() for path in (*listed, *paths))
    return tuple((path.name, path.read_bytes()) for path in files)


def check_names(what: str, names: Iterable[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            raise InputError(f"There is no {what} called {name}. Choose from {', '.join(known)}.")


def _broadest_first(pairs: list[Candidate]) -> list[Candidate]:
    """Under a short budget, every model and every preprocessing still gets a turn."""
    firsts = [
        *{pair.model: pair for pair in reversed(pairs)}.values(),
        *{pair.preprocessing: pair for pair in reversed(pairs)}.values(),
    ]
    return sorted(pairs, key=lambda pair: pair not in firsts)


def _named(parts: Mapping[str, Any], names: Collection[str]) -> list[Any]:
    return [parts[name] for name in dict.fromkeys(names or parts) if name in parts]


@cache
def _parts_of(name: str, source: bytes) -> list[object]:
    module = ModuleType(f"cbr_plugin_{Path(name).stem}")
    sys.modules[module.__name__] = module
    try:
        exec(compile(source, name, "exec"), vars(module))
    except (SyntaxError, ImportError, NameError, AttributeError, TypeError, ValueError) as error:
        raise InputError(f"{name} does not run. {type(error).__name__}: {error}") from None
    parts = getattr(module, "ADD", None)
    if not isinstance(parts, list) or not all(
        isinstance(part, Preprocessing | Model | Criterion) for part in parts
    ):
        raise InputError(f"{name} must set ADD to a list of Preprocessing, Model or Criterion.")
    return parts
