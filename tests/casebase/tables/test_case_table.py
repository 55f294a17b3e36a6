import pytest

from casebase.errors import InputError
from casebase.fields import files_in
from casebase.model import Attachment, Case, Evidence, RecordingFile, Repair
from casebase.read import read_recording
from casebase.tables import CaseTable


def attach(name):
    return Attachment.from_bytes(name, b"content")


def table(text, known=None, **arguments):
    return CaseTable(
        Attachment.from_bytes("t.csv", text.encode()), attach, known or {}, **arguments
    )


def cases(text, known=None, **arguments):
    return [case for _, case in table(text, known, **arguments).cases()]


def one_column(name, cells):
    """A table in which the column tells nothing about the diagnosis."""
    rows = (f"{cell},{'ab'[at % 4 // 2]}\n" for at, cell in enumerate(cells))
    return f"{name},diagnosis\n{''.join(rows)}"


def test_every_kind_of_column():
    read = table(
        "ID, Diagnosis ,repair,outcome,severity,Machine Type,date,codes,text,recording,channel,"
        "Sample Rate,rpm,order_gear_mesh,META_shift,oil temp,lube,batch\n"
        '007,wear,Regrease,Not fixed,7 mil,fan,30.04.2025,"0042, E-101;7","3"" pipe",a.mat,x;y,'
        "12000,1480,23,night,61.5,none,12\n",
        ignore=["Batch"],
    )
    evidence = Evidence(
        recording=RecordingFile(attach("a.mat"), "x;y", 12000),
        codes=("0042", "E-101", "7"),
        text='3" pipe',
        measurements={"oil temp": 61.5, "lube": "none"},
        rpm=1480,
        orders={"order_gear_mesh": 23},
        machine_type="fan",
        date="2025-04-30",
    )
    meta = {"meta_shift": "night", "batch": "12"}
    repairs = (Repair("Regrease", "not-fixed"),)
    assert list(read.cases()) == [
        (2, Case(evidence, "wear", repairs, "7 mil", key="007", meta=meta))
    ]
    assert read.measurement_types == {"oil temp": "number", "lube": "category"}
    assert [column.field for column in read.columns[-3:]] == ["measurement", "measurement", "meta"]


def test_a_missing_cell_leaves_the_column_numeric():
    read = table(one_column("gap", ["1.5", "n/a", "-", "", "2"]))
    found = [case.evidence.measurements for _, case in read.cases()]
    assert found == [{"gap": 1.5}, {}, {}, {}, {"gap": 2}]
    assert read.columns[0].filled == 2


@pytest.mark.parametrize(
    "cells",
    [
        ["1", "12.5 mm", "3"],
        ["1", "l2.5"],
        ["1", "2 mm", "3 mm"],
        ["1", "(2)", "(3)"],
        ["1", "inf"],
    ],
)
def test_a_bad_number_never_turns_a_column_categorical(cells):
    with pytest.raises(InputError, match=r"t.csv, row 3, column 'gap'.*not a number"):
        table(one_column("gap", cells))
    forced = table(one_column("gap", cells), mapping={"gap": "category"})
    assert forced.measurement_types == {"gap": "category"}


def test_amounts_with_a_unit_are_categories_only_when_they_are_a_few_settings():
    assert table(one_column("load", ["0 hp", "1 hp"])).measurement_types == {"load": "category"}
    with pytest.raises(InputError, match=r"row 2, column 'gap': '0.5 mm' is not a number"):
        table(one_column("gap", [f"{n}.5 mm" for n in range(9)]))


def test_columns_take_the_spelling_and_type_that_the_base_knows():
    known = {"Oil temp": "number", "size": "category"}
    (case,) = cases("OILTEMP,Size,part code,diagnosis\n061,3,0042,wear\n", known)
    assert case.evidence.measurements == {"Oil temp": 61, "size": "3", "part code": "0042"}
    with pytest.raises(InputError, match="'hot' is not a number"):
        table("oil temp,diagnosis\nhot,wear\n", known)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("", range(3)),
        ("Unnamed: 0", range(3)),
        ("UID", range(1, 4)),
        ("order_no", [4711, 4718]),
        ("Product ID", ["M14860", "L47181"]),
        ("lfd", range(1, 40)),
        ("tracking", [f"X{n * 7}" for n in range(40)]),
        ("timestamp", ["2025-01-01 10:00", "2025-01-02 11:00"]),
    ],
)
def test_identifiers_are_kept_out_of_the_evidence(name, cells):
    read = table(one_column(name, cells))
    _, case = next(read.cases())
    assert not case.evidence.measurements
    assert not case.evidence.orders
    assert list(case.meta.values()) == [str(cells[0])]
    assert "kept out of the evidence" in read.hints[0]


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("hours", range(1, 60)),
        ("gap", range(1, 6)),
        ("x", range(5, 500, 7)),
        ("viscosity index", [95, 102, 140]),
        ("acid number", [0.5, 1.2]),
        ("errorID", ["e1", "e2", "e1"]),
    ],
)
def test_measurements_are_not_taken_for_identifiers(name, cells):
    assert name in table(one_column(name, cells)).measurement_types


def test_a_mapping_forces_a_measurement():
    read = table(one_column("row", range(30)), mapping={"row": "measurement"})
    assert read.measurement_types == {"row": "number"}


def test_a_column_that_gives_the_diagnosis_away_is_pointed_out():
    rows = "".join(f"{n % 3},{n % 3 * 10 + n / 50},{n * 7 % 11},f{n % 3}\n" for n in range(30))
    hints = table(f"group,level,noise,diagnosis\n{rows}").hints
    assert [hint.split()[0] for hint in hints if "gives the diagnosis away" in hint] == [
        "'group'",
        "'level'",
    ]


def test_a_field_under_another_name_gets_a_suggestion():
    hints = " ".join(table("Asset,Corrective action,diagnosis\nP-1,Regrease,wear\n").hints)
    assert "--map Asset=machine" in hints
    assert "--map 'Corrective action=repair'" in hints


def test_the_action_stands_in_for_the_diagnosis():
    text = "IDENT,PROBLEM,ACTION\n100001,ROUGH IDLE,CLEANED PLUGS\n"
    with pytest.raises(InputError, match=r"Try --map PROBLEM=text --map ACTION=repair \("):
        table(text)
    (case,) = cases(text, mapping={"PROBLEM": "text", "ACTION": "repair"})
    assert (case.diagnosis, case.repair) == ("CLEANED PLUGS", "CLEANED PLUGS")
    assert case.evidence == Evidence(text="ROUGH IDLE")


@pytest.mark.parametrize(
    ("text", "arguments", "message"),
    [
        ("x,diagnosis\n", {}, "no rows"),
        ("x,X,diagnosis\n1,2,a\n", {}, "both stand for"),
        ("x,diagnosis\n1,a\n", {"ignore": ["y"]}, "no column 'y'"),
        ("x,fault\n1,a\n", {"mapping": {"fault": "diagnosys"}}, "Did you mean 'diagnosis'"),
        ("outcome,diagnosis\nmaybe,a\n", {}, "row 2, column 'outcome'.*fixed or not-fixed"),
        ("recording,ftf,diagnosis\na.wav,14.8,a\n", {}, "row 2: ftf.*not in Hz"),
        ("balls,diagnosis\n9,a\n", {}, "row 2.*Add ball_diameter and pitch_diameter"),
        (f"codes,diagnosis\n{'E1 ' * 100_001},a\n", {}, "row 2.*the limit is 100,000"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_bad_tables(text, arguments, message):
    with pytest.raises(InputError, match=message):
        cases(text, **arguments)


def test_a_missing_file_is_named_with_its_row(tmp_path):
    source = Attachment.from_bytes("t.csv", b"recording,diagnosis\ngone.wav,wear\n")
    with pytest.raises(InputError, match=r"t.csv, row 2: .*gone.wav does not exist"):
        list(CaseTable(source, files_in(tmp_path), {}).cases())


def test_a_query_table_ignores_the_solution_and_what_the_base_lacks():
    read = table("diagnosis,outcome,temp,colour\nwear,?!,5,red\n", {"temp": "number"}, solved=False)
    assert list(read.queries()) == [(2, Case(Evidence(measurements={"temp": 5}), ""))]
    assert read.hints == ["'colour' is not in the case base and was ignored."]


@pytest.mark.parametrize(("name", "meant"), [("pressur", "pressure"), ("CH5", "CH4")])
def test_a_mistyped_measurement_in_a_query_table_is_refused(name, meant):
    known = dict.fromkeys(("pressure", "CH4", "H2"), "number")
    with pytest.raises(InputError, match=f"Did you mean '{meant}'"):
        table(f"{name},H2\n5,1\n", known, solved=False)


def test_a_query_table_without_any_evidence_is_refused():
    with pytest.raises(InputError, match="no column that the case base can compare"):
        table("colour,machine\nred,P-1\n", {"temp": "number"}, solved=False)


def test_a_single_column_may_hold_separators():
    found = cases("codes\nE1,E2\nE3;E4\n", solved=False)
    assert [case.evidence.codes for case in found] == [("E1", "E2"), ("E3", "E4")]


def test_public_manifests_read_with_their_recordings(data):
    manifests = sorted(data.glob("*/manifest.csv"))
    assert manifests
    for path in manifests:
        read = CaseTable(Attachment.from_path(path), files_in(path.parent), {})
        _, case = next(read.cases())
        if file := case.evidence.recording:
            assert read_recording(file).rate == file.sample_rate
