import csv
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from casebase.cells.text import tidy
from casebase.changed import changed
from casebase.errors import InputError
from casebase.export import export_cases
from casebase.fields import files_in
from casebase.findings import identity
from casebase.inspection import joined
from casebase.model import (
    SIGNALS,
    VELOCITY,
    Attachment,
    Case,
    Evidence,
    Finding,
    Observation,
    RecordingFile,
    Repair,
)
from casebase.store.case_cells import CaseCells
from casebase.store.merging import merged
from casebase.store.rows import case_row
from casebase.tables import CaseTable

AWKWARD = [
    "=1+1",
    "+x",
    "-",
    "@a",
    "'",
    "'=b",
    "n/a",
    "0042",
    "3",
    "1,234",
    "a;b",
    '3" pipe',
    "a\nb",
]
AWKWARD += ["Total", "diagnosis", "[1]", "none", "故障 👩‍🔬 ℃"]
characters = st.characters(exclude_categories=["Cs"], exclude_characters="\0")
texts = st.sampled_from(AWKWARD) | st.text(characters, min_size=1, max_size=8).map(tidy).filter(
    bool
)
maybe = st.none() | texts
numbers = st.floats(allow_nan=False, allow_infinity=False)
file_names = st.sampled_from(["a.wav", "A.wav", "../up.wav", "con.wav", "=x.wav", "é" * 200, "-"])
files = st.builds(Attachment.from_bytes, file_names, st.binary(min_size=1, max_size=2))
text_tuples = st.lists(texts, max_size=3).map(tuple)
measurements = st.fixed_dictionaries(
    {},
    optional={
        **dict.fromkeys(["state", "row", "=x", "rpm", "meta_a", "meta:b"], numbers),
        **dict.fromkeys(["size", "date", "Product ID", "'q"], texts),
    },
)
evidence = st.builds(
    Evidence,
    recording=st.none()
    | st.builds(RecordingFile, files, maybe, st.none() | st.just(12e3), maybe, maybe, text_tuples),
    series=st.none() | files,
    codes=text_tuples,
    text=maybe,
    measurements=measurements,
    rpm=st.none() | st.floats(1, 1e5),
    orders=st.dictionaries(st.sampled_from(["bpfo", "order_gear_mesh"]), st.floats(0.1, 25)),
    poles=st.sampled_from([None, 4]),
    machine=maybe,
    date=st.sampled_from([None, "2025-03-04", "2025-03-04T14:05:00"]),
)
cases = st.builds(
    Case,
    evidence,
    texts,
    st.lists(st.builds(Repair, texts, st.sampled_from([None, "fixed", "not-fixed"]))).map(tuple),
    severity=maybe,
    key=maybe,
    notes=maybe,
    meta=st.dictionaries(
        st.sampled_from(["meta_shift", "UDI", "udi", "rpm", "unit", "size"]), texts
    ),
    state=st.sampled_from(["active", "retired", "review"]),
    state_reason=maybe,
    pinned=st.booleans(),
    simulated=st.booleans(),
    uuid=st.uuids().map(str),
)


@given(cases, st.booleans())
def test_a_case_is_the_same_after_a_merge_has_taken_it_apart(case, by_place):
    row = case_row(case)
    assert CaseCells.of(row, by_place).row() == row
    assert merged({}, row, row) == (row, [])


def imported(folder):
    table = CaseTable(Attachment.from_path(folder / "cases.csv"), files_in(folder), {})
    return [case for _, case in table.cases()]


@settings(max_examples=100)
@given(st.lists(cases, min_size=1, max_size=4))
def test_an_export_imports_as_equal_cases(written):
    with TemporaryDirectory() as scratch:
        folder = Path(scratch, "out")
        assert export_cases(written, folder) == len(written)
        assert imported(folder) == written
        assert [path.name for path in Path(scratch).iterdir()] == ["out"]


sensors = st.builds(
    Observation,
    st.sampled_from(SIGNALS),
    st.builds(RecordingFile, files, unit=st.sampled_from([None, "g"])),
    bearing=maybe,
) | st.builds(Observation, st.just("measurements"), st.just({"x": 1.5}) | st.just({VELOCITY: 2.0}))
rows = st.builds(
    Evidence,
    observations=st.lists(
        st.builds(replace, sensors, direction=st.sampled_from([None, "axial"])), max_size=3
    ),
    text=maybe,
    point=st.sampled_from([None, "DE", "-"]),
    rpm=st.sampled_from([None, 900.0, 1480.0]),
    orders=st.sampled_from([{}, {"bpfo": 3.6}, {"bpfo": 4.1, "bpfi": 5.9}]),
)
findings = st.builds(
    Finding, texts, maybe, maybe, maybe, st.lists(st.builds(Repair, texts), max_size=3).map(tuple)
)
inspections = st.builds(
    Case,
    st.lists(rows, min_size=1, max_size=4).map(joined),
    findings=st.lists(findings, min_size=1, max_size=3, unique_by=identity),
    meta=st.dictionaries(st.just("inspection"), st.sampled_from(["April", "-"])),
    uuid=st.uuids().map(str),
)


@settings(max_examples=150)
@given(st.lists(inspections, min_size=1, max_size=3))
def test_inspections_with_several_findings_survive_an_export_and_an_edit(written):
    with TemporaryDirectory() as scratch:
        assert export_cases(written, Path(scratch)) == len(written)
        assert imported(Path(scratch)) == written
    for case in written:
        known = {"x": "number"}
        assert changed(case, {"notes": "a"}, files_in(Path()), known) == replace(case, notes="a")


def test_line_breaks_and_semicolons_in_cells_do_not_change_the_separator(tmp_path):
    evidence = Evidence(measurements={"state": 0.0, "seen": "a\nb"})
    repairs = Repair("a;b"), Repair("c")
    written = [Case(evidence, "wear", repairs, "a;b", notes="a\nb", meta={"meta_shift": "a;b"})]
    export_cases(written, tmp_path)
    assert imported(tmp_path) == written


def test_a_measurement_that_counts_up_stays_a_measurement(tmp_path):
    written = [Case(Evidence(measurements={"index": float(n)}), "wear") for n in range(50)]
    export_cases(written, tmp_path)
    assert imported(tmp_path) == written


def test_no_text_begins_like_a_formula(tmp_path):
    export_cases([Case(Evidence(text=text), text) for text in AWKWARD], tmp_path)
    with (tmp_path / "cases.csv").open(encoding="utf-8-sig", newline="") as file:
        cells = [cell for row in csv.reader(file) for cell in row]
    assert "'=1+1" in cells
    assert not [cell for cell in cells if cell.startswith(tuple("=+-@"))]


def test_a_folder_with_content_is_left_alone(tmp_path):
    (tmp_path / "cases.csv").write_text("mine")
    with pytest.raises(InputError, match="not an empty folder"):
        export_cases([], tmp_path)
    assert (tmp_path / "cases.csv").read_text() == "mine"


def test_a_failed_export_leaves_nothing(tmp_path):
    def failing():
        yield Case(Evidence(series=Attachment.from_bytes("a.csv", b"1")), "wear")
        raise OSError(28, "No space left on device")

    with pytest.raises(InputError, match="No space left"):
        export_cases(failing(), tmp_path / "out")
    assert not list(tmp_path.iterdir())
