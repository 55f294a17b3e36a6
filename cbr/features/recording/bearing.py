"""Fault lines of a rolling bearing, at its stated orders or at ones found in the signal."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from cbr.features.doubts import Doubt, Rule
from cbr.features.recording import catalogue
from cbr.features.recording.catalogue import (
    CLEAR,
    DEPTH,
    ELEMENT,
    INNER,
    NOTICEABLE,
    OUTER,
    PARTS,
    STRONGEST,
)
from cbr.features.recording.families import CHANCE, Families, Family, above_chance
from cbr.features.recording.spectra import decibels

PART_OF = {"bpfo": OUTER, "bpfi": INNER, "bsf": ELEMENT}
LOWEST_ORDER, HIGHEST_ORDER = 2.5, 14.0
LOWEST_INNER = 4.0  # seven rolling elements, each passing more than half a time a turn
USUAL_INNER = 6.6
CAGE_ORDERS = np.arange(0.35, 0.47, 0.002)
SLIP = 0.02
IN_STEP = 0.01  # the most by which a family may miss a shaft harmonic and still be taken for it
SHALLOWEST = 0.06  # sound bearings and noise give any depth below this
LOUDEST_HUM = 18.0  # dB, in the envelope
KNOCKING = 1.0  # dB, at three in four of the shaft's harmonics
MODULATED = 0.36  # sidebands this high, against their family, mean a defect that moves


@dataclass(frozen=True, eq=False)
class FaultLine:
    """The impacts of one bearing part, with the features and doubts that they alone would give.

    `strength` is in dB, and comparable between sensors of one gain. `stated` says that the line
    is at one of this bearing's own orders.
    """

    part: str
    hz: float
    stated: bool
    features: dict[str, float]
    doubts: list[Doubt]
    strength: float = 0.0
    among_tones: bool = False  # in the plain spectrum, which only a late stage reaches
    orders: Mapping[str, float] = field(default_factory=dict)  # as stated or estimated
    grown: bool = False  # beyond the healthy readings
    point: str | None = None
    heard_at: tuple[str, ...] = ()

    @property
    def height(self) -> float:
        return self.features[STRONGEST]


def stated_orders(orders: Mapping[str, float]) -> dict[str, float]:
    """How often a turn each stated part's defect strikes; an element hits both races in a spin."""
    return {key: orders[key] * (2 if key == "bsf" else 1) for key in PART_OF if key in orders}


def fault_lines(
    families: Families, orders: dict[str, float], speed_error: float
) -> list[FaultLine]:
    """The strongest line, however faint, and the other race's if that rings on its own."""
    first = _strongest_line(families, orders, speed_error)
    if first.height < CLEAR or not first.stated:
        return [first]
    # Its harmonics and their sidebands would pass for any other part's line.
    its = np.add.outer(first.hz / families.shaft * np.arange(1, 9), np.arange(-3, 4)).ravel()
    rest = replace(families, explained=np.r_[families.explained, its[its > 0]])
    races: dict[str, float] = {
        key: orders[key] for key in ("bpfo", "bpfi") if key in orders and PART_OF[key] != first.part
    }
    second = _strongest_line(rest, races, speed_error)
    return [first, second] if second.stated and second.height >= CLEAR else [first]


def likeliest_orders(
    families: Families, candidates: list[dict[str, float]], speed_error: float
) -> dict[str, float]:
    """Of a bearing's estimated orders, those at whose races the impacts are; else the first."""

    def height(orders: dict[str, float]) -> float:
        races = {key: orders[key] for key in ("bpfo", "bpfi")}
        found = _at_stated_orders(families, races, SLIP + speed_error)
        # One count's inner race lies near another's outer race; sidebands tell them apart.
        return max(
            (
                f.height + CHANCE * (_part_at_fault(families, f) == part)
                for part, f in found.items()
                if f.height > CHANCE + NOTICEABLE
            ),
            default=0,
        )

    return max(candidates, key=lambda orders: round(height(orders)))


def _strongest_line(families: Families, orders: dict[str, float], speed_error: float) -> FaultLine:
    """The height and share of each part's fault line and how it is modulated, and doubts."""
    parts = _at_stated_orders(families, orders, SLIP + speed_error)
    hidden = _hidden_races(families, orders)
    families = families.out_of_step
    parts = _without_rivals(families, parts)
    found = _search(families, speed_error)
    doubts = []
    # Stated orders may be those of another bearing; clear impacts must not pass for health.
    if _is_harmonic(found, parts, orders):
        parts = {
            part: Family(each.order, 0.0) if _multiple(each, found) > 1 else each
            for part, each in parts.items()
        }
    if all(found.height > family.height + CHANCE for family in parts.values()):
        part = _part_at_fault(families, found)
        if above_chance(found.height) > NOTICEABLE:
            doubts.append(_unstated_impacts(found, part, stated=part in parts))
        parts[part] = found
    if all(above_chance(family.height) <= NOTICEABLE for family in parts.values()):
        doubts += [
            Doubt(
                Rule.HIDDEN_LINE,
                f"The {part} frequency lies on the mains hum or on a forcing frequency, which hides"
                " a fault there. Record at another speed to rule it out.",
            )
            for part in hidden
        ]

    heights = {part: above_chance(parts[part].height) if part in parts else 0.0 for part in PARTS}
    # Faint lines share little, however they stand to each other.
    clear = {part: max(height - NOTICEABLE, 0.0) for part, height in heights.items()}
    length = math.hypot(*clear.values(), CLEAR)
    strongest = max(parts.values(), key=lambda family: family.height)
    by_shaft, by_cage = _modulation(families, strongest)
    stands_out = heights[ELEMENT] >= CLEAR and strongest is parts[ELEMENT]
    if stands_out and not doubts and _part_at_fault(families, strongest) != ELEMENT:
        reason = (
            "The line at the rolling-element frequency lacks the cage's sidebands, so it may be a"
            " race's. Check this bearing's orders."
        )
        doubts.append(Doubt(Rule.OTHER_ORDERS, reason))
    features = {
        **{catalogue.LINE[part]: heights[part] for part in PARTS},
        **{catalogue.SHARE[part]: 100 * clear[part] / length for part in PARTS},
        STRONGEST: above_chance(strongest.height),
        DEPTH: float(decibels(max(families.depth(strongest), SHALLOWEST))),
        catalogue.SHAFT_SIDEBANDS: above_chance(by_shaft),
        catalogue.CAGE_SIDEBANDS: above_chance(by_cage),
    }
    part = next(part for part, family in parts.items() if family is strongest)
    return FaultLine(
        part, strongest.order * families.shaft, strongest is not found, features, doubts
    )


def _multiple(family: Family, slower: Family) -> int:
    """Which harmonic of the slower family this one is; 0 if none."""
    ratio = family.order / slower.order
    return round(ratio) if abs(ratio - round(ratio)) < ratio * IN_STEP / 2 else 0


def _is_harmonic(found: Family, parts: dict[str, Family], orders: dict[str, float]) -> bool:
    """Whether the tallest stated line is only a harmonic of the family that was found."""
    tallest = max(parts.values(), key=lambda family: family.height, default=found)
    is_spin = abs(found.order - orders.get("bsf", 0)) < SLIP * found.order
    return _multiple(tallest, found) > 1 and found.height > tallest.height - CHANCE and not is_spin


def _unstated_impacts(found: Family, part: str, stated: bool) -> Doubt:
    impacts = f"Impacts repeat at {found.order:.2f}× shaft speed"
    if stated:
        return Doubt(
            Rule.OTHER_ORDERS,
            f"{impacts}, which is none of this bearing's orders. They were taken for the {part}"
            " frequency, but may come from a nearby machine; check the rpm and the orders.",
        )
    return Doubt(
        Rule.PART_UNCLEAR,
        f"{impacts}, as from a bearing, but no order was given for that part. From their sidebands"
        f" they were taken for the {part} frequency; give bpfo, bpfi and bsf to be sure.",
    )


def _hidden_races(families: Families, orders: dict[str, float]) -> list[str]:
    """Those at whose frequency there is a line, which another source may or may not explain."""
    return [
        PART_OF[key]
        for key in ("bpfo", "bpfi")
        if key in orders
        and np.isnan(families.heights(np.array([orders[key]]))[0])
        and families.lines.peak(hz := orders[key] * families.shaft, SLIP * hz) > CHANCE + NOTICEABLE
    ]


def _at_stated_orders(
    families: Families, orders: dict[str, float], reach: float
) -> dict[str, Family]:
    # A stated order may lie on a harmonic of the shaft. That hides it only if the shaft knocks.
    if np.quantile(families.shaft_heights(), 0.25) > KNOCKING:
        families = families.out_of_step
    return {
        PART_OF[key]: families.strongest(order * (1 - reach), order * (1 + reach))
        for key, order in stated_orders(orders).items()
        if 0 < order * families.shaft < families.lines.top
    }


def _without_rivals(families: Families, parts: dict[str, Family]) -> dict[str, Family]:
    """Twice the ball spin is often close to a race's order; sidebands tell whose line it is."""
    for race in (OUTER, INNER):
        if race in parts and ELEMENT in parts:
            family = parts[ELEMENT]
            if abs(parts[race].order - family.order) * families.shaft < families.lines.width:
                loser = race if _part_at_fault(families, family) == ELEMENT else ELEMENT
                parts = parts | {loser: Family(family.order, 0.0)}
            # A race's sideband may lie there too.
            beside = abs(abs(parts[race].order - family.order) - 1) * families.shaft
            rings = parts[race].height > CHANCE + NOTICEABLE
            if (
                rings
                and beside < families.lines.width
                and _part_at_fault(families, family) != ELEMENT
            ):
                parts = parts | {ELEMENT: Family(family.order, 0.0)}
    return parts


def _search(families: Families, speed_error: float) -> Family:
    """The strongest family at a bearing's orders, unless the shaft or a slow part explains it."""
    found = families.strongest(LOWEST_ORDER, HIGHEST_ORDER, needs_first=True)
    found = families.fundamental(found)
    in_step = abs(round(found.order) / found.order - 1) < min(speed_error, IN_STEP)
    # A drive hums at even multiples of the field's speed, which the shaft trails by its slip.
    above_even = found.order / max(2 * (found.order // 2), 2) - 1
    by_drive = 0 < above_even < SLIP and found.height < LOUDEST_HUM
    explained = in_step or by_drive or found.order < LOWEST_ORDER
    return Family(found.order, 0.0) if explained else found


def _modulation(families: Families, family: Family) -> tuple[float, float]:
    """The heights of a family's sidebands at shaft speed and at cage speed."""
    by_shaft = families.sidebands(family, np.array([1.0]))[0]
    by_cage = families.sidebands(family, CAGE_ORDERS).max()
    return min(float(by_shaft), family.height), min(float(by_cage), family.height)


def _part_at_fault(families: Families, family: Family) -> str:
    """An inner-race defect passes the load once a turn, and a rolling element once a cage turn."""
    by_shaft, by_cage = _modulation(families, family)
    if by_cage > max(1.5 * by_shaft, MODULATED * family.height):
        return ELEMENT
    # Most bearings have 7 to 11 balls, so at those orders an inner race is the likelier part.
    needed = MODULATED * (2 / 3 if family.order < USUAL_INNER else 1)
    if by_shaft > needed * family.height and family.order >= LOWEST_INNER:
        return INNER
    return OUTER
