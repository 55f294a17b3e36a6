"""How large a machine's tones are, and where: the evidence of rotor and drive faults."""

import math
from collections.abc import Iterable, Mapping, Sequence

from casebase.model import AXIAL
from cbr.features.place import Place
from cbr.features.recording import catalogue

# Of all the tones. Smaller ones come and go on any machine, and their ratios say nothing.
NEGLIGIBLE = 0.2


def size_features(places: Sequence[Place], added: Mapping[str, float]) -> dict[str, float]:
    """Each at its worst place. `added` is what each tone has gained since healthy, if known."""
    velocities = [each.velocity_rms for each in places if each.velocity_rms is not None]
    found = {catalogue.VELOCITY_RMS: max(velocities)} if velocities else {}
    scaled = [each for each in places if each.tone_unit == "mm/s"]
    if scaled:
        found[catalogue.LARGEST_TONE] = max(_most(scaled, name) for name in catalogue.TONES)
    return found | _pattern(scaled or [each for each in places if each.tones and added], added)


def _pattern(places: Sequence[Place], added: Mapping[str, float]) -> dict[str, float]:
    """Each tone's share, axial against radial, and one side of the coupling against the other."""
    tones = added or {name: _most(places, name) for name in catalogue.TONES if places}
    if not (places and (whole := math.hypot(*tones.values()))):
        return {}
    least = NEGLIGIBLE * whole
    found = {
        key: 100 * max(tones[name], least) / whole for name, key in catalogue.VELOCITY_SHARE.items()
    }
    axial = [each for each in places if each.direction == AXIAL]
    radial = [each for each in places if each.direction not in (None, AXIAL)]
    for name, key in catalogue.AXIAL.items() if axial and radial else ():
        found[key] = _against(_most(axial, name), _most(radial, name), least)
    sides = [[each for each in places if each.side == side] for side in ("driver", "driven")]
    if all(sides):
        loudest = max(tones, key=tones.__getitem__)
        quieter, louder = sorted(_most(side, loudest) for side in sides)
        found[catalogue.COUPLING] = _against(quieter, louder, least)
    return found


def _most(places: Iterable[Place], tone: str) -> float:
    return max(each.all_tones[tone] for each in places)


def _against(level: float, other: float, least: float) -> float:
    return 20 * math.log10(max(level, least) / max(other, least))
