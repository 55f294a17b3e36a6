"""What a form offers, from what the base holds."""

from collections import defaultdict
from dataclasses import dataclass

from casebase.model import MEASUREMENTS, RECORDING, MeasurementType
from casebase.store.cases import get_cases
from cbr.engine.base import Base
from cbr.retain.findings import names_in

MOST = 2000
CASES_SAMPLED = 300  # for the values of categories


@dataclass(frozen=True)
class Offered:
    cases: int
    kinds: set[str]  # of evidence
    measurements: dict[str, MeasurementType]
    categories: dict[str, list[str]]
    has_speed: bool
    machines: list[str]
    points: list[str]


def evidence_offered(base: Base) -> Offered:
    library, register, types = base.library(), base.register(), base.measurement_types()
    categories = defaultdict[str, set[str]](set)
    if "category" in types.values():
        for case in get_cases(base.store, library["id"][:: len(library) // CASES_SAMPLED + 1]):
            for name, value in case.evidence.measurements.items():
                if isinstance(value, str):
                    categories[name].add(value)
    points = {point for machine in register.machines.values() for point in machine.points}
    return Offered(
        len(library),
        set(library.kinds),
        types,
        {name: sorted(values) for name, values in categories.items()},
        RECORDING in library.kinds or "rpm" in library.tables[MEASUREMENTS].names,
        sorted({*register.machines, *filter(None, library["machine"].tolist())})[:MOST],
        sorted({*points, *filter(None, library["point"].tolist())})[:MOST],
    )


def solutions_offered(base: Base) -> dict[str, list[str]]:
    """The diagnoses and the repairs, commonest first."""
    library = base.library()
    diagnoses, repairs = (counts.most_common(MOST) for counts in names_in(library))
    return {"diagnosis": [name for name, _ in diagnoses], "repair": [name for name, _ in repairs]}
