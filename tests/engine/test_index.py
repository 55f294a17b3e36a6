"""Answers by the stored index, beside those from comparing every case."""

import os
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest

import cbr
from casebase.tables import write_csv
from cbr.engine import case_index, excerpts, index_memory, memory
from cbr.engine.answering import Answerer, QueryOptions
from cbr.engine.case_index import CaseIndex
from cbr.retrieve import candidates
from cbr.reuse import repairs

SIZE, FAULTS = 4000, 6
NAMES = [f"sensor {number}" for number in range(8)]
CENTRES = 1.5 * np.random.default_rng(0).normal(size=(FAULTS, len(NAMES)))


def readings(count, seed):
    random = np.random.default_rng(seed)
    faults = random.integers(FAULTS, size=count).tolist()
    values = random.normal(CENTRES[faults]).round(3).tolist()
    return [dict(zip(NAMES, row, strict=True)) for row in values], faults


ASKED, _ = readings(30, seed=2)
FAR = dict.fromkeys(NAMES, 9.0)


@pytest.fixture(scope="module", autouse=True)
def small_is_large():
    """A query meets about an eighth of the cases."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(case_index, "INDEX_FROM", 1000)
        patch.setattr(case_index, "SAMPLE", 200)
        patch.setattr(index_memory, "COPY_AFTER", 5)
        patch.setattr(candidates, "SEARCHED_BYTES", 0)
        patch.setattr(candidates, "LEAST_SEARCHED", 1000)
        patch.setattr(candidates, "LEAST_ALLOWED", 300)
        yield


@pytest.fixture(scope="module")
def original(tmp_path_factory, small_is_large):
    folder = tmp_path_factory.mktemp("large")
    header = ["diagnosis", "repair", "outcome", "machine", "machine_type", "codes", *NAMES]
    rows = [
        [
            *(f"fault {fault}", f"repair {at % 3}", "not-fixed" if at % 7 == 0 else "fixed"),
            *(f"M-{at % 8}", "pump" if at % 2 else "fan", f"E{fault}" if at % 100 == 0 else ""),
            *row.values(),
        ]
        for at, (row, fault) in enumerate(zip(*readings(SIZE, seed=1), strict=True))
    ]
    write_csv(folder / "cases.csv", header, rows)
    with cbr.open(folder / "base.db", create=True) as base:
        base.import_table(folder / "cases.csv")
        base.refresh()
    return folder / "base.db"


@pytest.fixture
def path(original, tmp_path):
    return shutil.copy(original, tmp_path / "base.db")


def ask(base, fields, **options):
    return base.diagnose(keep=False, measurements=fields, **options)


def scanned(path, queries, **options):
    with pytest.MonkeyPatch.context() as patch, cbr.open(path) as base:
        patch.setattr(case_index, "INDEX_FROM", 10 * SIZE)
        return [ask(base, fields, **options) for fields in queries]


def shown(answer):
    return [case.id for case in answer.cases]


def refuse(*_):
    raise AssertionError("All the cases were read.")


@pytest.mark.parametrize(
    ("names", "where"),
    [
        (NAMES, {}),
        (NAMES[:3], {}),
        (NAMES, {"machine": "M-3"}),
        (NAMES, {"machine": "M-3", "diagnosis": "fault 2"}),
    ],
)
def test_it_answers_as_a_scan_does_without_reading_all_cases(path, monkeypatch, names, where):
    queries = [{name: each[name] for name in names} for each in ASKED]
    slow = scanned(path, queries, where=where)
    monkeypatch.setattr(memory, "load_library", refuse)
    with cbr.open(path) as base:
        fast = [ask(base, fields, where=where) for fields in queries]
    pairs = list(zip(fast, slow, strict=True))
    assert np.mean([a.diagnoses[0].diagnosis == b.diagnoses[0].diagnosis for a, b in pairs]) >= 0.9
    assert np.mean([a.status == b.status for a, b in pairs]) >= 0.8
    # Not the largest vote: a lone voter's also stands for its diagnosis's further cases.
    assert np.mean([b.cases[0].id in shown(a) for a, b in pairs]) >= 0.9
    assert not where or {case.machine for each in fast for case in each.cases} == {"M-3"}


@pytest.mark.parametrize("where", [{}, {"machine_type": "pump"}])
@pytest.mark.parametrize("latest", [100, 2000])
def test_repairs_are_counted_in_the_whole_base(path, monkeypatch, where, latest):
    for module in (repairs, excerpts):
        monkeypatch.setattr(module, "COUNTED", latest)
    centre = dict(zip(NAMES, CENTRES[1].tolist(), strict=True)) | {"machine": "m-1"}
    [slow] = scanned(path, [centre], where=where)
    with cbr.open(path) as base:
        fast = ask(base, centre, where=where)

    def counts(answer):
        return {r.repair: (r.fixed, r.not_fixed) for r in answer.diagnoses[0].repairs}

    # Beyond the latest cases, each answer adds this machine's and its own voters.
    apart = len(set(shown(fast)) ^ set(shown(slow))) * (latest < 2000)
    assert (
        sum(
            np.abs(np.subtract(its, counts(slow)[name])).sum() for name, its in counts(fast).items()
        )
        <= apart
    )
    assert sum(map(sum, counts(fast).values())) > min(latest, 300)
    assert all(case.other_machine_type == (case.machine_type == "fan") for case in fast.cases)


def test_every_change_counts_at_once_also_in_another_process(path, monkeypatch):
    monkeypatch.setattr(memory, "load_library", refuse)
    with cbr.open(path) as base, cbr.open(path) as other:

        def first(fields):
            with cbr.open(path) as new:
                answers = [ask(each, fields) for each in (base, other, new)]
            assert answers[0] == answers[1] == answers[2]
            return answers[0].cases[0].id, answers[0].diagnoses[0].diagnosis

        before = first(FAR)
        added = base.add(diagnosis="meltdown", **FAR).id
        assert first(FAR) == (added, "meltdown")
        base.edit(added, {"diagnosis": "fault 0"})
        assert first(FAR) == (added, "fault 0")
        base.edit(added, ASKED[0])
        assert (first(FAR), first(ASKED[0])) == (before, (added, "fault 0"))
        base.remove(added)
        assert first(ASKED[0])[0] != added
        base.undo()
        assert first(ASKED[0]) == (added, "fault 0")

        old = dict(base.case(1234).evidence.measurements)
        assert first(old)[0] == 1234
        base.remove(1234)
        assert 1234 not in shown(ask(other, old))


def test_answers_are_the_same_before_and_after_changes_join_the_cells(path, monkeypatch):
    with cbr.open(path) as base:
        monkeypatch.setattr(index_memory, "COPY_AFTER", 1000)
        for fields in ASKED[:4]:
            base.add(diagnosis="fault 1", **fields)
        base.remove(*shown(ask(base, ASKED[5]))[:3])
        before = [ask(base, fields) for fields in ASKED[:8]]
        assert len(base.memory.index(base.method()).outdated) == 7
    monkeypatch.setattr(index_memory, "COPY_AFTER", 5)
    with cbr.open(path) as base:
        base.refresh()
    with cbr.open(path) as base:
        assert [ask(base, fields) for fields in ASKED[:8]] == before
        assert not len(base.memory.index(base.method()).outdated)


@pytest.mark.parametrize(
    "harm",
    [
        "DELETE FROM snapshots",
        "UPDATE snapshots SET arrays = x'0102030405' WHERE name LIKE 'index%/%'",
        "UPDATE snapshots SET arrays = x'0102030405' WHERE name LIKE 'index%'",
    ],
)
def test_a_lost_index_is_made_again(path, monkeypatch, harm):
    with cbr.open(path) as base:
        before, answerer = ask(base, ASKED[0]), Answerer(base, QueryOptions())
        with closing(sqlite3.connect(path)) as file, file:
            file.execute(harm)
        assert answerer.answer(base.query(base.evidence(ASKED[0]))) == before
    monkeypatch.setattr(CaseIndex, "build", refuse)
    with cbr.open(path) as base:
        assert ask(base, ASKED[0]) == before


def test_a_read_only_base_without_its_index_answers_the_same(path, monkeypatch):
    with cbr.open(path) as base:
        before = ask(base, ASKED[0])
        base.store.execute("DELETE FROM snapshots WHERE name LIKE 'index%'")
    content = path.read_bytes()
    monkeypatch.setattr(os, "access", lambda *_, **__: False)
    with cbr.open(path) as base:
        assert base.read_only
        assert ask(base, ASKED[0]) == before
    assert path.read_bytes() == content


def test_a_new_measurement_is_compared_at_once(path):
    with cbr.open(path) as base:
        ask(base, ASKED[0])
        added = base.add(diagnosis="fault 2", oil=3.5)
        assert shown(ask(base, {"oil": 3.5})) == [added.id]


def test_a_purged_case_leaves_the_cells(path):
    with cbr.open(path) as base:
        gone = shown(ask(base, ASKED[0]))[0]
        base.purge(gone)
        assert gone not in shown(ask(base, ASKED[0]))


def test_evidence_without_cells_is_compared_with_every_case(path):
    queries = [{"codes": "E2"}, ASKED[0] | {"codes": "E2"}]
    with cbr.open(path) as base:
        assert [ask(base, fields) for fields in queries] == scanned(path, queries)


def test_a_filter_that_nothing_passes_says_so(path):
    with cbr.open(path) as base:
        answer = ask(base, ASKED[0], where={"machine": "M-99"})
    assert (answer.status, answer.warnings[0]) == ("unknown", "No case passes the filter.")


def test_the_diagnoses_are_known_without_reading_all_cases(path, monkeypatch):
    with cbr.open(path) as base:
        base.add(diagnosis=["rub", "fault 1"], **FAR)
        expected = base.library().diagnoses
    monkeypatch.setattr(memory, "load_library", refuse)
    with cbr.open(path) as base:
        assert base.memory.diagnoses(base.method()) == expected
    assert expected[:3] == ["fault 0", "fault 1", "fault 1 + rub"]


def test_a_series_and_a_level_meet_their_candidates_and_their_machines_past(tmp_path, monkeypatch):
    random, rows = np.random.default_rng(0), []

    def cycle(name, fault):
        write_csv(tmp_path / name, ["force"], random.normal(3 * fault, 1, (8, 1)).tolist())
        return name

    for at in range(240):
        level = random.normal(2 + 3 * (fault := at % 3), 0.3)
        named = ["normal", "wear", "jam"][fault]
        rows.append([named, f"M-{at % 4}", level, cycle(f"{at}.csv", fault)])
    write_csv(tmp_path / "cases.csv", ["diagnosis", "machine", "velocity (mm/s)", "series"], rows)
    query = {"machine": "M-1", "velocity (mm/s)": 8.0}
    query |= {"series": str(tmp_path / cycle("asked.csv", 2))}
    monkeypatch.setattr(case_index, "INDEX_FROM", 200)
    monkeypatch.setattr(case_index, "SAMPLE", 30)
    with cbr.open(tmp_path / "base.db", create=True) as base:
        base.import_table(tmp_path / "cases.csv")
        base.refresh()
    [slow] = scanned(tmp_path / "base.db", [query])
    monkeypatch.setattr(memory, "load_library", refuse)
    with cbr.open(tmp_path / "base.db") as base:
        fast = Answerer(base, QueryOptions()).answer(base.query(base.evidence(query)))
    assert fast.diagnoses[0].diagnosis == slow.diagnoses[0].diagnosis == "jam"
    assert fast.condition == slow.condition
    assert fast.condition.rises


def test_a_corrected_repair_is_counted_at_once(path):
    centre = dict(zip(NAMES, CENTRES[1].tolist(), strict=True))
    with cbr.open(path) as base:
        added = base.add(diagnosis="fault 1", repair="weld", outcome="fixed", **FAR).id

        def welds():
            records = ask(base, centre).diagnoses[0].repairs
            return [(each.fixed, each.not_fixed) for each in records if each.repair == "weld"]

        assert welds() == welds() == [(1, 0)]
        base.edit(added, {"outcome": "not-fixed"})
        assert welds() == [(0, 1)]
        base.remove(added)
        assert welds() == []
