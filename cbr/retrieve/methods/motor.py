"""Motor diagnosis after Yang, Han and Kim (2004): an index, then modified cosine matching."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

from casebase.cells.text import listed
from casebase.errors import InputError
from casebase.model import MEASUREMENTS, RECORDING
from cbr.features.feature import Role
from cbr.kinds import describe
from cbr.library import Library
from cbr.retrieve.parts.features import Stored
from cbr.retrieve.parts.indexes import ArtIndex, SomIndex
from cbr.retrieve.parts.protocols import Index
from cbr.retrieve.parts.similarities import ModifiedCosine, is_named
from cbr.retrieve.pipeline import Pipeline
from cbr.retrieve.recipe import Recipe, option


@dataclass(frozen=True)
class MotorFeatures(Stored):
    """Shaft orders, bearing and electrical lines, the waveform's shape, and all measurements."""

    kinds: tuple[str, ...] = (RECORDING, MEASUREMENTS)

    def wants(self, kind: str, name: str) -> bool:
        feature = describe(kind, name)
        return feature.portable or feature.role is not Role.OTHER


@dataclass(frozen=True)
class _Motor(Recipe):
    k: int = option(3, 1)
    searched: int = option(1, 1)
    importance: Mapping[str, float] = option({})

    @property
    def index(self) -> Index:
        raise NotImplementedError

    @property
    def pipeline(self) -> Pipeline:
        return Pipeline(
            MotorFeatures(),
            ModifiedCosine(self.importance),
            self.index,
            k=self.k,
            searched=self.searched,
            name=self.name,
        )

    def check(self, library: Library) -> None:
        names = MotorFeatures().learn(library)["names"]
        for pattern in self.importance:
            if not any(is_named(name, pattern) for name in names):
                raise InputError(f"No feature is called {pattern}. There are {listed(names)}.")


@dataclass(frozen=True)
class MotorArt(_Motor):
    vigilance: float = option(0.85, 0, 1)
    name: ClassVar[str] = "motor-art"

    @property
    def index(self) -> Index:
        return ArtIndex(self.vigilance)


@dataclass(frozen=True)
class MotorSom(_Motor):
    side: int | None = option(None, 1, 64)
    name: ClassVar[str] = "motor-som"

    @property
    def index(self) -> Index:
        return SomIndex(self.side)
