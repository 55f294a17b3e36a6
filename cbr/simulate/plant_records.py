"""The demo plant's other history: fault codes, press cycles, oil samples and work orders."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import date, timedelta

import numpy as np

from casebase.model import Case, Evidence, Measurement, Repair
from cbr.simulate.press import press_cycle

VISITS = 5
FIRST_DAY = date(2023, 1, 23)
ROUTINE_CODES = ("I001", "I002", "W015", "W020", "W031")
SOUND_OIL = {
    "oil temperature [°C]": 62,
    "water [ppm]": 150,
    "iron [ppm]": 25,
    "viscosity [cSt]": 220,
}

DRIVES = (("M-401", "motor"), ("F-201", "fan"), ("P-102", "pump"))
PRESSES = (("H-501", "press"), ("H-502", "press"), ("H-503", "press"))
GEARBOXES = (("G-301", "gearbox"), ("G-302", "gearbox"))
PUMPS = (("P-101", "pump"), ("P-102", "pump"))


@dataclass(frozen=True)
class RecordedFault:
    """`shows_in` is the evidence that every case has; the other kinds come with some."""

    name: str
    shows_in: str
    machines: tuple[tuple[str, str], ...]
    repair: str | None = None
    in_vain: str | None = None
    codes: tuple[str, ...] = ()
    oil: dict[str, int] = field(default_factory=dict)
    words: str = ""  # one report after another, parted by |


FAULTS = (
    RecordedFault(
        *("blocked drive cooling", "codes", DRIVES, "Clean heat sink and filter", "Reset drive"),
        codes=("W210", "E214", "E900"),
        words="drive cabinet very hot|trips on overtemp after an hour|cabinet hot, fan noisy",
    ),
    RecordedFault(
        *("broken encoder cable", "codes", DRIVES, "Replace encoder cable", "Replace encoder"),
        codes=("W305", "E311", "E900"),
        words="speed hunts then trips|jerky at low speed|spd reading jumps about",
    ),
    RecordedFault(
        *("lost supply phase", "codes", DRIVES, "Replace line fuse", "Reset drive"),
        codes=("E101", "E204", "E900"),
        words="hums and will not start|trips as soon as loaded|humming, no torque",
    ),
    RecordedFault("healthy", "series", PRESSES),
    RecordedFault(
        *("sticking valve", "series", PRESSES, "Clean valve spool", "Replace solenoid"),
        codes=("W410",),
        words="ram hesitates then bangs|late start of stroke|ram hesitating at start",
    ),
    RecordedFault(
        *("cylinder leak", "series", PRESSES, "Replace piston seals", "Adjust relief valve"),
        codes=("W422",),
        words="wont hold pressure|press. drops during hold|ram creeps back in hold",
    ),
    RecordedFault(
        *("flat accumulator", "series", PRESSES, "Recharge accumulator", "Change oil filter"),
        codes=("W410", "W422"),
        words="slow to build pressure|long cycle, pump labouring|pressure comes up slowly",
    ),
    RecordedFault(
        *("water in oil", "measurements", GEARBOXES, "Replace breather and oil", "Change oil"),
        oil={"water [ppm]": 1400, "iron [ppm]": 45, "viscosity [cSt]": 200},
        words="oil looks milky|cloudy oil in sight glass|milky oil after washdown",
    ),
    RecordedFault(
        *("fouled oil cooler", "measurements", GEARBOXES, "Flush oil cooler", "Top up oil"),
        oil={"oil temperature [°C]": 88, "viscosity [cSt]": 255},
        words="gearbox runs hot|gbx casing too hot to touch|oil smells burnt",
    ),
    RecordedFault(
        *("gear wear", "measurements", GEARBOXES, "Replace gear pair", "Change oil"),
        oil={"oil temperature [°C]": 68, "iron [ppm]": 190},
        words="metal on drain plug|gbx whines under load|glitter in the oil",
    ),
    RecordedFault(
        *("leaking shaft seal", "text", PUMPS, "Replace mechanical seal", "Tighten gland"),
        words="seal leaking, puddle under pump|mech seal dripping at shaft|water leak at shaft seal"
        "|seal leeking badly, floor wet|drips from mech. seal when running"
        "|shaft seal drips, puddle on floor",
    ),
    RecordedFault(
        *("air lock", "text", PUMPS, "Vent casing and prime pump", "Open discharge valve"),
        words="pump runs but no flow|lost prime, no flow after restart|no flw, gurgling in casing"
        "|running dry, no flow at outlet|gurgles and wont prime|no flow, pump gurgling",
    ),
)


def plant_records() -> Iterator[Case]:
    """Sixty solved cases, the same on every call. Some mix two or three kinds of evidence."""
    for visit in range(VISITS):
        for at in range(len(FAULTS)):
            yield _case(at, visit, mixed=(visit + at) % 2 == 0)


def new_records() -> list[Case]:
    """A later case for each of codes, series, measurements and text, with nothing but that."""
    wanted = ("lost supply phase", "cylinder leak", "water in oil", "leaking shaft seal")
    return [_case(at, VISITS, False) for at, fault in enumerate(FAULTS) if fault.name in wanted]


def _case(at: int, visit: int, mixed: bool) -> Case:
    fault, rng = FAULTS[at], np.random.default_rng([at, visit])
    machine, machine_type = fault.machines[(visit + at) % len(fault.machines)]
    day = (FIRST_DAY + timedelta(days=144 * visit + 11 * at)).isoformat()
    evidence = Evidence(machine=machine, machine_type=machine_type, date=day)
    if fault.shows_in == "series":
        evidence = replace(evidence, series=press_cycle(f"{machine}-{day}", fault.name, rng))
    if fault.oil:
        evidence = replace(evidence, measurements=_oil_sample(fault, rng))
    if fault.codes and (mixed or fault.shows_in == "codes"):
        routine = rng.choice(ROUTINE_CODES, rng.integers(1, 4), replace=False).tolist()
        evidence = replace(evidence, codes=(*routine, *fault.codes))
    if fault.words and (mixed or fault.shows_in == "text"):
        reports = fault.words.split("|")
        evidence = replace(evidence, text=reports[visit % len(reports)])
    repairs = [Repair(fault.repair, "fixed")] if fault.repair else []
    if fault.in_vain and (visit + at) % 3 == 0:
        repairs.insert(0, Repair(fault.in_vain, "not-fixed"))
    return Case(evidence, fault.name, tuple(repairs), simulated=True)


def _oil_sample(fault: RecordedFault, rng: np.random.Generator) -> dict[str, Measurement]:
    return {
        name: round(usual * rng.lognormal(0, 0.15 if "ppm" in name else 0.03), 1)
        for name, usual in (SOUND_OIL | fault.oil).items()
    }
