"""Health and pruning of a base that is judged in parts and batches."""

import numpy as np
import pytest

import cbr
from casebase.tables import write_csv
from cbr.engine import judging
from cbr.engine.health import health_report
from cbr.engine.maintenance import preview_pruning
from cbr.retain import graph, trial
from cbr.retrieve.learned.method import AlreadyValidated

SIZE, WRONG = 900, range(10, 900, 45)


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    """Three faults. A third of the cases have measurements, a third codes, and a third both."""
    folder, random = tmp_path_factory.mktemp("many"), np.random.default_rng(0)
    rows = []
    for number, fault in enumerate(random.integers(3, size=SIZE).tolist(), 1):
        values = random.normal(6 * np.eye(3)[fault]).round(3).tolist()
        codes = f"E{fault}{random.integers(5)} W{random.integers(40)}"
        evidence = [[*values, ""], ["", "", "", codes], [*values, codes]][random.integers(3)]
        rows.append([f"fault {(fault + (number in WRONG)) % 3}", *evidence])
    write_csv(folder / "cases.csv", ["diagnosis", "a", "b", "c", "codes"], rows)
    with pytest.MonkeyPatch.context() as patch, cbr.open(folder / "base.db", create=True) as opened:
        for module in (graph, trial, judging):
            patch.setattr(module, "PART_SIZE", 500)
        patch.setattr(trial, "ENOUGH_TESTED", 50)
        opened.import_table(folder / "cases.csv")
        yield opened


def test_wrong_labels_are_found_whatever_the_evidence(base):
    flagged = {each.id for each in health_report(base).mislabelled}
    assert len(flagged & set(WRONG)) >= 0.85 * len(WRONG)
    assert len(flagged - set(WRONG)) <= 5


def test_pruning_is_tested_on_cases_that_no_fit_saw(base, monkeypatch):
    seen, fit = set(), AlreadyValidated.fit

    def spying(method, library):
        seen.update(library["id"].tolist())
        return fit(method, library)

    monkeypatch.setattr(AlreadyValidated, "fit", spying)
    pruning = preview_pruning(base, "drop4")
    assert pruning.held_out.tested == SIZE - len(seen) > 50
    assert pruning.kept < SIZE / 2
    assert pruning.held_out.before > 0.9
    assert pruning.held_out.after > 0.85
