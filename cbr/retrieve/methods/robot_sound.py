"""Diagnosis by sound after Olsson, Funk and Xiong (2004)."""

from dataclasses import dataclass
from typing import ClassVar

import pywt

from casebase.errors import InputError
from cbr.retrieve.parts.features import WaveletPeaks
from cbr.retrieve.parts.similarities import Euclidean
from cbr.retrieve.parts.votes import Majority
from cbr.retrieve.pipeline import Pipeline
from cbr.retrieve.recipe import Recipe, option


@dataclass(frozen=True)
class RobotSound(Recipe):
    """The majority of the nearest cases, by Euclidean distance between normalised wavelet peaks."""

    k: int = option(3, 1)
    wavelet: str = option("db4")
    levels: int = option(6, 2, 20)
    by_sd: bool = option(False)
    name: ClassVar[str] = "robot-sound"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.wavelet not in pywt.wavelist(kind="discrete"):
            raise InputError(f"There is no wavelet {self.wavelet!r}. Try haar, db4, sym8 or coif3.")

    @property
    def pipeline(self) -> Pipeline:
        peaks = WaveletPeaks(self.wavelet, self.levels, self.by_sd)
        return Pipeline(peaks, Euclidean(False), reuse=Majority(), k=self.k, name=self.name)
