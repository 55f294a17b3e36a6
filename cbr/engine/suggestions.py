"""What a form offers, from what the base holds."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from casebase.model import MEASUREMENTS, RECORDING, MeasurementType, repairs_from_json
from casebase.store.cases import get_cases
from cbr.engine.base import Base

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
    diagnoses = Counter(library["diagnosis"].tolist()).most_common(MOST)
    records = Counter(filter(None, library["repairs"].tolist())).most_common(MOST)
    repairs = (each.action for text, _ in records for each in repairs_from_json(text))
    return {"diagnosis": [name for name, _ in diagnoses], "repair": list(dict.fromkeys(repairs))}
