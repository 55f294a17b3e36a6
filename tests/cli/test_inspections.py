"""Inspections, spectra, levels and several findings, into a base and out again."""

import csv
from pathlib import Path

import numpy as np
import pytest
from scipy.io import wavfile

import cbr
from casebase.errors import InputError
from casebase.model import VELOCITY, Case, Evidence, Finding, Repair

VISITS = """inspection,machine,date,point,direction,recording,Velocity RMS [in/s],rpm,bpfo,bearing,\
text,diagnosis,repair,notes
2025-04,P-1,2025-04-03,MDE,H,a.wav,0.1,1480,3.6,SKF 6205,hums,misalignment,Align,windy
2025-04,P-2,2025-04-03,MDE,h,a.wav,0.04,1480,,,,normal,,
2025-04,p-1,2025-04-02,MDE,Axial,b.wav,0.25,1480,3.6,SKF 6205,hums,misalignment,,
2025-04,P-1,2025-04-03,PDE,V,c.wav,0.05,2960,4.1,,warm,outer race,Replace bearing,wet
2025-04,P-1,2025-04-03,PNDE,V,a.wav,,2960,,,,normal,,
2025-04,P-2,2025-04-03,PDE,H,b.wav,0.03,,,,,,,
"""


@pytest.fixture
def files(shell):
    seconds = np.arange(8000) / 8000
    for name, hertz in ("a", 25), ("b", 49), ("c", 99):
        noise = np.random.default_rng(hertz).normal(0, 0.1, 8000)
        wavfile.write(f"{name}.wav", 8000, np.sin(2 * np.pi * hertz * seconds) + noise)
    hertz = np.arange(1, 801) * 1.25
    lines = np.c_[hertz, 0.01 + 0.001 * np.cos(hertz) + 3 * (hertz == 25)]
    np.savetxt("s.csv", lines, "%.5g", ",", header="frequency (Hz),ch1 (mm/s rms)", comments="")
    return shell


@pytest.fixture
def visits(files):
    assert files.load(VISITS) == (2, 0, 0)
    return files


def stored(path="plant.db"):
    with cbr.open(path) as base:
        return list(base.cases())


def said(cases):
    return [(case.evidence, case.findings, case.key, case.notes, case.meta) for case in cases]


def places(evidence, kind):
    return [(o.point, o.direction, o.rpm) for o in evidence.observations if o.kind == kind]


def exported_again(shell):
    """The exported rows, once they have given the same cases to an empty base."""
    shell("export", "out")
    with cbr.open("other.db", create=True) as other:
        other.import_table("out/cases.csv")
    assert said(stored("other.db")) == said(stored())
    assert shell.json("import", "out/cases.csv")[0]["skipped"] == len(stored())
    with Path("out/cases.csv").open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_the_rows_of_a_visit_to_a_machine_are_one_case(visits):
    first, second = stored()
    assert places(first.evidence, "recording") == [
        ("MDE", "horizontal", None),
        ("MDE", "axial", None),
        ("PDE", "vertical", 2960),
        ("PNDE", "vertical", 2960),
    ]
    signals = first.evidence.signals
    assert [first.evidence.at(o).orders.get("bpfo") for o in signals] == [3.6, 3.6, 4.1, None]
    assert [each.bearing for each in signals] == ["SKF 6205", "SKF 6205", None, None]
    assert first.evidence.measurements == {VELOCITY: 2.54}
    assert (first.evidence.date, first.evidence.text) == ("2025-04-02", "hums; warm")
    assert first.notes == "windy; wet"
    assert first.findings == (
        Finding("misalignment", point="MDE", repairs=(Repair("Align"),)),
        Finding("outer race", point="PDE", repairs=(Repair("Replace bearing"),)),
    )
    assert second.findings == (Finding("normal"),)
    assert second.evidence.rpm == 1480
    assert visits.load(VISITS) == (0, 0, 2)


def test_a_solution_on_one_row_is_the_same_as_on_all(shell):
    table = "inspection,point,velocity (mm/s),diagnosis,repair\nv,DE,1,{},\nv,NDE,2,rub,Shim\n"
    assert shell.load(table.format("")) == (1, 0, 0)
    assert shell.load(table.format("RUB")) == (0, 0, 1)
    assert stored()[0].findings == (Finding("rub", repairs=(Repair("Shim"),)),)


def test_an_inspection_is_known_by_its_first_id(shell):
    table = "id,inspection,point,velocity_ips,diagnosis\n1,v,DE,0.1,rub\n2,v,NDE,0.2,\n"
    shell.load(table)
    assert (stored()[0].key, stored()[0].meta["row_ids"]) == ("1", "1; 2")
    assert "--update" in shell.refused_table(table + "3,v,PDE,0.3,\n")
    assert shell.load(table + "3,v,PDE,0.3,\n", "--update") == (0, 1, 0)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("inspection,machine,x,diagnosis\nv,A,1,a\nv,B,1,a\nv,,1,a", "row 4: the machine is empty"),
        ("inspection,x,diagnosis,repair\nv,1,a,\nv,2,b,\nv,3,,Shim", "rows 2, 3, 4: a repair"),
        ("velocity (mm/s),diagnosis\n1,a\n-1,a", "row 3, column 'velocity (mm/s)': -1 is negative"),
        ("overall (mm/s),velocity_ips,diagnosis\n1,1,a", "25.4 mm/s here, but 1"),
        ("velocity_ips,direction,diagnosis\n1,up,a", "--map direction=category"),
        ("x,diagnosis,repair_2\n1,a,Shim", "row 2: repair_2 belongs to diagnosis_2"),
        ("x,diagnosis,Diagnosis 2\n1,Normal,rub", "row 2: 'Normal' means that nothing is wrong"),
    ],
)
def test_tables_that_contradict_themselves_are_refused(shell, table, message):
    assert message in shell.refused_table(table)


def test_one_unreadable_file_refuses_the_import(files):
    Path("c.wav").write_bytes(b"RIFF")
    assert "c.wav" in files.refused_table(VISITS)


def test_a_query_table_gives_one_answer_for_each_inspection(visits):
    assert len(visits.json("diagnose", "--table", "table.csv")) == 2
    Path("c.wav").unlink()
    with cbr.open("plant.db") as base:
        table = base.table("table.csv", solved=False)
    rows = list(table.rows_leniently())
    assert (len(table), [row[:2] for row in rows]) == (2, [(n, "2025-04") for n in range(2, 8)])
    assert [line for line, _, found in rows if isinstance(found, InputError)] == [5]


def test_an_inspection_in_python_equals_one_from_a_table(files):
    files.load(
        "inspection,machine,rpm,point,direction,recording,diagnosis\nv,P,900,DE,H,a.wav,rub\nv,P,900,DE,A,b.wav,\n"
    )
    rows = [{"direction": "H", "recording": "a.wav"}, {"direction": "a", "recording": "b.wav"}]
    with cbr.open("plant.db") as base:
        added = base.add(
            inspection=rows, machine="P", rpm=900, point="DE", diagnosis=["rub", "wear"]
        )
        assert added.evidence == base.case(1).evidence
        assert added.evidence.point == "DE"
        assert added.findings == (Finding("rub"), Finding("wear"))
        assert base.diagnose(inspection=rows, rpm=900).cases
        with pytest.raises(InputError, match="one machine"):
            base.diagnose(
                inspection=[
                    {"machine": "A", "velocity_ips": 1},
                    {"machine": "B", "velocity_ips": 1},
                ]
            )
        with pytest.raises(InputError, match="inspection, row 1"):
            base.add(inspection=[{"velocity_ips": 1, "case_pinned": "yes"}], diagnosis="rub")


def test_a_spectrum_is_known_by_its_content_and_its_header_wins(files):
    files("add", "--recording", "s.csv", "--set", "velocity ips=0.1", "--diagnosis", "unbalance")
    files(
        "add",
        "--recording",
        "a.wav",
        "--spectrum",
        "s.csv",
        "--set",
        "unit=g",
        "--diagnosis",
        "rub",
    )
    first, second = (case.evidence.signals for case in stored())
    assert [each.kind for each in first] == ["spectrum"]
    assert [each.content.unit for each in second] == ["g", None]
    assert files.listed("--where", "spectrum=s.csv") == [1, 2]
    assert not [name for name in exported_again(files)[0] if "observation" in name]


def test_a_level_is_evidence_in_a_base_that_has_none(pumps):
    assert pumps.ask("--set", "velocity (in/s)=0.5")["status"] == "unknown"
    Path("levels.csv").write_text("machine,overall (mm/s)\nP-1,11.2\nP-2,1.1\n")
    assert len(pumps.json("diagnose", "--table", "levels.csv")) == 2
    assert "negative" in pumps.refused("diagnose", "--set", "velocity (mm/s)=-1")


def test_direction_and_bearing_without_a_sensor_are_measurements(files):
    files.load("direction,Bearing,component_2,diagnosis\nup,271,1.5,a\ndown,90,2.5,b\n")
    assert stored()[0].evidence.measurements == {
        "direction": "up",
        "Bearing": 271,
        "component_2": 1.5,
    }
    assert files.ask("--set", "direction=down")["diagnoses"][0]["diagnosis"] == "b"
    files("edit", 1, "--set", "direction=left")
    files.load(VISITS)
    assert files.listed("--where", "direction=left") == [1]
    assert files.listed("--where", "direction=A") == [3]
    exported_again(files)


def test_a_base_keeps_the_measurements_that_bear_a_fields_name(files):
    names = {"inspection": "passed", "direction": "up", "spectrum": "wide", VELOCITY: -3.0}
    names |= {"velocity (in/s)": 2.0, "severity_2": 1.0}
    with cbr.open("plant.db") as base:
        base.add_case(Case(Evidence(measurements=names), "a"))
    files("edit", 1, "--set", "notes=seen")
    assert stored()[0].evidence.measurements == names
    table = "inspection,direction,recording,diagnosis\nfailed,down,a.wav,b\nfailed,up,b.wav,c\n"
    assert files.load(table) == (2, 0, 0)
    assert stored()[1].evidence.measurements == {"inspection": "failed", "direction": "down"}
    exported_again(files)


def test_an_export_has_a_row_for_each_point_and_columns_for_each_finding(visits):
    with cbr.open("plant.db") as base:
        rows = [{"point": "DE", "velocity_ips": 0.1}, {"point": "NDE", "velocity_ips": 0.2}]
        for _ in range(2):
            base.add(inspection=rows, diagnosis=["a", "b"], repair=[None, "Shim"])
    visits("edit", 3, "--set", "earlier_repair_1_2=Glue", "--set", "earlier_outcome_1_2=failed")
    assert stored()[2].findings[1].repairs == (Repair("Glue", "not-fixed"), Repair("Shim"))
    rows = exported_again(visits)
    assert len(rows) == 10
    assert (rows[0]["diagnosis_2"], rows[0]["finding_point_2"]) == ("outer race", "PDE")
    assert (rows[1]["inspection"], rows[1]["direction"], rows[1][VELOCITY]) == (
        "2025-04",
        "axial",
        "6.35",
    )
    assert not [cell for row in rows for cell in row.values() if "{" in cell]


def test_editing_changes_only_what_it_is_told_to(visits):
    before = stored()[0]
    visits("edit", 1, "--diagnosis", "Outer Race", "--severity", "7 mil", "--text", "loud")
    after = stored()[0]
    assert after.findings[0] == before.findings[0]
    assert after.findings[1].severity == "7 mil"
    assert after.evidence.observations[:-1] == before.evidence.observations[:-1]
    assert "for 2 diagnoses" in visits.refused("edit", 1, "--repair", "Shim")
    assert "'MDE axial'" in visits.refused("edit", 1, "--recording", "c.wav")
    visits("edit", 1, "--set", "point=mde", "--set", "direction=A", "--recording", "c.wav")
    visits("edit", 1, "--set", "point=PDE", "--set", "bearing=6309", "--set", "diagnosis_2=")
    visits("edit", 1, "--set", "oil=80")
    [case] = visits.json("show", 1)
    assert [(row.get("recording"), row.get("bearing"), row.get("oil")) for row in case["rows"]] == [
        ("a.wav", "SKF 6205", None),
        ("c.wav", "SKF 6205", None),
        ("c.wav", "6309", None),
        ("a.wav", None, None),
        (None, None, 80),
    ]
    assert stored()[0].findings == before.findings[:1]
    assert not [name for name in exported_again(visits)[0] if "observation" in name]
    assert "{" not in visits("history", 1).out + visits("show", 1).out


def test_browsing_sees_every_finding_and_point(visits):
    for wanted in "diagnosis=OUTER race", "point=pnde", "direction=axial", "repair=replace bearing":
        assert visits.listed("--where", wanted) == [1]
    assert visits.listed("--where", "inspection=2025-04") == [1, 2]
    assert visits.listed("--where", "bearing=") == [2]
    assert "misalignment at MDE + outer race at PDE" in visits("list").out
    with cbr.open("plant.db") as base:
        assert base.diagnoses() == {"misalignment": 1, "normal": 1, "outer race": 1}
    assert "Case 1" in visits.refused("merge", "outer race", "--into", "normal")


def test_repeated_options_pair_up_by_position(pumps):
    both = ["--set", "oil temp=70", "--diagnosis", "a, b + c", "--diagnosis", "d"]
    assert "repair is given once for 2" in pumps.refused("add", *both, "--repair", "Shim")
    assert "nothing is wrong" in pumps.refused("add", *both, "--diagnosis", "normal")
    [case] = pumps.json("add", *both, "--repair", "", "--repair", "Shim")
    found = [(each["diagnosis"], each["repair"]) for each in case["findings"]]
    assert found == [("a, b + c", None), ("d", "Shim")]
    pumps("merge", "d", "--into", "a, b + c")
    assert stored()[-1].findings == (Finding("a, b + c", repairs=(Repair("Shim"),)),)


def test_confirming_again_works_on_each_finding(pumps):
    query = pumps.ask("--set", "oil temp=80")["query_id"]

    def confirm(*rows):
        names = ("--diagnosis", "--repair", "--outcome")
        options = [part for row in rows for pair in zip(names, row, strict=True) for part in pair]
        return pumps("confirm", query, *options)

    confirm(("bearing wear", "Grease", "not-fixed"), ("rub", "Shim", ""))
    confirm(("rub", "", "fixed"), ("bearing wear", "Replace", "fixed"))
    wear = Finding(
        "bearing wear", repairs=(Repair("Grease", "not-fixed"), Repair("Replace", "fixed"))
    )
    assert stored()[-1].findings == (Finding("rub", repairs=(Repair("Shim", "fixed"),)), wear)
    assert "Right in 1 of 1" in pumps("history", 1).out
    assert "rub" in confirm(("bearing wear", "", "")).err
    assert stored()[-1].findings == (wear,)


def test_a_confirmed_fault_takes_the_point_of_the_answer(pumps):
    query = pumps.ask("--set", "oil temp=80")["query_id"]
    with cbr.open("plant.db") as base, base.store.writing():
        base.store.execute(
            "UPDATE queries SET answer = json_set(answer, '$.findings[0].point', 'DE')"
        )
    pumps("confirm", query, "--diagnosis", "rub", "--diagnosis", "Bearing wear")
    assert [each.point for each in stored()[-1].findings] == [None, "DE"]
    pumps(
        "confirm",
        query,
        "--diagnosis",
        "rub",
        "--point",
        "NDE",
        "--diagnosis",
        "bearing wear",
        "--point",
        "",
    )
    assert [each.point for each in stored()[-1].findings] == ["NDE", "DE"]
