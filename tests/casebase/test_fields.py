from datetime import datetime
from pathlib import Path

import numpy as np
import pytest

from casebase.bearing import bearing_orders
from casebase.errors import InputError
from casebase.fields import case_from, files_in, parse_severity
from casebase.flattened import fields_of
from casebase.model import Attachment, Case, Evidence, Repair
from casebase.tables.files import read_table

KNOWN = {"oil temperature": "number", "size": "category", "vib_x": "number", "C2H4": "number"}


def attach(name):
    return Attachment.from_bytes(name, b"content")


def test_values_of_any_type():
    fields = {
        "Diagnosis": " wear ",
        "recording": Path("a.wav"),
        "channel": 0,
        "series": attach("s.csv"),
        "codes": ["0042", 7, "Low oil"],
        "date": datetime(2025, 4, 30, 14, 5),
        "rpm": np.float32(1480),
        "Oil Temperature": "61,5",
        "size": 3.0,
        "text": None,
        "vib_x": float("nan"),
        "machine": "",
    }
    evidence = case_from(fields, attach, KNOWN).evidence
    assert (evidence.recording.attachment, evidence.recording.channel) == (attach("a.wav"), "0")
    assert evidence.codes == ("0042", "7", "Low oil")
    assert (evidence.date, evidence.rpm) == ("2025-04-30T14:05:00", 1480)
    assert evidence.measurements == {"oil temperature": 61.5, "size": "3"}
    assert evidence.text is evidence.machine is None


@pytest.mark.parametrize("solved", [True, False])
@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("oil temprature", "oil temperature"),
        ("oil_temperature", "oil temperature"),
        ("sise", "size"),
        ("serverity", "severity"),
    ],
)
def test_a_mistyped_name_is_refused(name, meant, solved):
    with pytest.raises(InputError, match=f"Did you mean '{meant}'"):
        case_from({"diagnosis": "wear", name: 1}, attach, KNOWN, solved=solved)


@pytest.mark.parametrize("name", ["vib_y", "C2H6", "air temperature", "measurement:sise", "rate"])
def test_a_new_measurement_is_for_solved_cases_only(name):
    case = case_from({"diagnosis": "wear", name: 1}, attach, KNOWN)
    assert case.evidence.measurements == {name.removeprefix("measurement:"): 1}
    with pytest.raises(InputError, match="has no measurement"):
        case_from({name: 1}, attach, KNOWN, solved=False)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"diagnosis": ""}, "needs a diagnosis"),
        ({"vib_x": "12.5 mm"}, "vib_x: '12.5 mm' is not a number"),
        ({"rpm": "1,480"}, "ambiguous"),
        ({"date": "03/04/2025"}, "ambiguous"),
        ({"poles": 3}, "not of pairs"),
        ({"recording": np.zeros(9)}, "not a list"),
    ],
)
def test_bad_values(fields, message):
    with pytest.raises(InputError, match=message):
        case_from({"diagnosis": "wear", **fields}, attach, KNOWN)


def test_changes_can_be_laid_over_the_fields_of_a_case():
    repairs = (Repair("Regrease", "not-fixed"), Repair("Replace", None))
    evidence = Evidence(text="hot", measurements={"size": "3", "vib_x": 1.234})
    case = Case(evidence, "wear", repairs, meta={"UDI": "5"}, state="retired", pinned=True)
    assert case_from(fields_of(case), attach, KNOWN) == case

    changes = {"text": "", "SIZE": "4", "outcome": "fixed", "udi": "6"}
    changed = case_from({**fields_of(case), **changes}, attach, KNOWN)
    assert changed.evidence == Evidence(measurements={"size": "4", "vib_x": 1.234})
    assert changed.repairs == (repairs[0], Repair("Replace", "fixed"))
    assert changed.meta == {"UDI": "6"}


def test_bearing_geometry_gives_the_published_orders():
    published = {"bpfo": 3.5848, "bpfi": 5.4152, "ftf": 0.3983, "bsf": 2.3567}
    assert bearing_orders(9, 0.3126, 1.537, 0) == pytest.approx(published, abs=1e-4)
    geometry = {"balls": 9, "ball_diameter": 0.3126, "pitch_diameter": 1.537}
    query = case_from(geometry, attach, {}, solved=False)
    assert query.evidence.orders == pytest.approx(published, abs=1e-4)
    with pytest.raises(InputError, match="same unit"):
        bearing_orders(9, 7.94, 1.537)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("7 mil", (7, "mil")),
        ("0,5mm", (0.5, "mm")),
        ("-20 %", (-20, "%")),
        ("3", (3, "")),
        ("severe", None),
        ("2-3 mm", None),
    ],
)
def test_severity(text, expected):
    assert parse_severity(text) == expected


def test_files_on_disk(tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub" / "a.wav").write_bytes(b"content")
    (tmp_path / "empty.wav").touch()
    with (tmp_path / "huge.wav").open("wb") as file:
        file.truncate(10**10)
    find = files_in(tmp_path)
    assert find("sub/a.wav") == find("sub\\a.wav") == attach("a.wav")
    problems = {
        "b": "does not exist",
        "sub": "not a file",
        "empty.wav": "empty",
        "huge.wav": "limit",
    }
    for name, message in problems.items():
        with pytest.raises(InputError, match=message):
            find(name)


@pytest.mark.parametrize("rate", ["25.6 kHz", "25,6kHz", "25 600 Hz", "25.6 kS/s", "25600"])
def test_a_rate_and_a_speed_may_carry_their_units(rate):
    file = Attachment.from_bytes("a.wav", b"")
    case = case_from({"recording": file, "sample_rate": rate}, None, {}, solved=False)
    assert case.evidence.recording.sample_rate == 25_600
    table = read_table(
        Attachment.from_bytes("t.tsv", f"sample_rate\trpm\n{rate}\t1480 RPM\n".encode())
    )
    assert [table.numbers(each, each)[0] for each in table.header] == [25_600, 1480]
