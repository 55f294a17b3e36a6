import pytest

import cbr
from casebase.errors import ConflictError, InputError
from casebase.model import Attachment, Finding, Repair
from cbr.engine.differences import differences_of
from cbr.engine.editing import Choices, ClashError
from cbr.engine.resending import add_once
from cbr.engine.storing import edit_case

FAILED = Repair("Regrease", "not-fixed")
SERIAL = "98765432109876543210"


@pytest.fixture
def base(tmp_path):
    with cbr.open(tmp_path / "plant.db", create=True) as base:
        base.add(
            diagnosis="outer race",
            repair="Regrease",
            outcome="not-fixed",
            text="hums",
            heat=70,
            notes="seen",
        )
        yield base


def waveform(name="a.csv", columns="de,nde"):
    width = len(columns.split(","))
    rows = (",".join([f"{(n * len(name) * 7) % 13 - 6}"] * width) for n in range(2000))
    return Attachment.from_bytes(name, "\n".join([columns, *rows]).encode())


def clashes(base, fields, revision=1):
    with pytest.raises(ClashError) as refusal:
        base.edit(1, fields, revision)
    return [(each.field, each.theirs, each.yours) for each in refusal.value.clashes]


def test_edits_of_different_fields_are_merged(base):
    base.edit(1, {"notes": "theirs", "heat": 80, "diagnosis_2": "rub"}, 1)
    base.edit(1, {"text": ""}, 2)
    mine = {"severity": "7 mil", "repair": "Replace", "gap": 2, "series": waveform(), "heat": 70}
    edited = edit_case(base, 1, mine, 1)
    case = edited.case
    assert (edited.merged, case.notes, case.evidence.text) == (True, "theirs", None)
    assert case.evidence.measurements == {"heat": 80, "gap": 2}
    assert case.findings == (
        Finding("outer race", "7 mil", repairs=(FAILED, Repair("Replace"))),
        Finding("rub"),
    )
    assert case.evidence.series.read() == waveform().read()


@pytest.mark.parametrize(
    ("theirs", "mine", "clash"),
    [
        ({"notes": "a"}, {"notes": "b", "heat": 1}, ("notes", "a", "b")),
        ({"notes": ""}, {"notes": "b"}, ("notes", "", "b")),
        ({"heat": ""}, {"heat": 2}, ("heat", "", "2")),
        ({"text": "a"}, {"text": ""}, ("text", "a", "")),
        ({"diagnosis": "rub"}, {"diagnosis": "wear"}, ("diagnosis", "rub", "wear")),
        ({"diagnosis_2": "rub"}, {"diagnosis_2": "wear"}, ("diagnosis_2", "rub", "wear")),
        ({"repair": "A"}, {"repair": "B", "outcome": "fixed"}, ("repair", "A", "B (fixed)")),
        ({"repair": ""}, {"outcome": "fixed"}, ("repair", "", "Regrease (fixed)")),
    ],
)
def test_a_clash_names_the_field_and_changes_nothing(base, theirs, mine, clash):
    saved = base.edit(1, theirs)
    assert clashes(base, mine) == [clash]
    assert base.case(1) == saved


def test_choices_settle_only_the_clashes_that_were_seen(base):
    base.edit(1, {"notes": "seen wet", "repair": "A", "heat": 1, "text": "a"})
    mine = {"notes": "seen hot", "repair": "B", "heat": 2, "text": "b"}
    chosen = {"notes": "both", "repair": "both", "heat": "theirs", "text": "yours"}
    base.edit(1, {"text": "a again"})
    with pytest.raises(ClashError):
        edit_case(base, 1, mine, 1, Choices(2, chosen))
    case = edit_case(base, 1, mine, 1, Choices(3, chosen)).case
    assert (case.notes, case.evidence.text) == ("seen wet\nhot", "b")
    assert case.evidence.measurements == {"heat": 1}
    assert case.repairs == (FAILED, Repair("A"), Repair("B"))


def test_a_file_clashes_with_a_change_of_how_the_old_one_is_read(base):
    base.edit(1, {"recording": waveform(), "channel": "de", "sample_rate": 1000})
    base.edit(1, {"channel": "nde"})
    [(field, theirs, mine)] = clashes(
        base, {"recording": waveform("new.csv", "x"), "sample_rate": 500}, 2
    )
    assert (field, "nde" in theirs, "new.csv" in mine) == ("recording", True, True)


def test_a_revision_that_never_was_is_refused(base):
    base.edit(1, {"notes": "a"})
    with pytest.raises(ConflictError):
        base.edit(1, {"heat": 1}, 9)


def test_the_next_repair_follows_a_failed_one(base):
    assert base.edit(1, {"repair": "Replase"}).repairs == (FAILED, Repair("Replase"))
    fixed = base.edit(1, {"repair": ["Replace"], "outcome": ["fixed"]})
    assert fixed.repairs == (FAILED, Repair("Replace", "fixed"))
    cleared = base.edit(1, {"repair": ""})
    assert (cleared.repairs, cleared.meta) == ((FAILED,), {})
    listed = [{"diagnosis": "rub", "repairs": [{"repair": "Grease", "outcome": "not-fixed"}]}]
    assert base.edit(1, {"findings": listed}).findings == (
        Finding("rub", repairs=(Repair("Grease", "not-fixed"),)),
    )


@pytest.mark.parametrize(
    "findings",
    [
        ["rub"],
        [{"cause": "rub"}],
        [{"diagnosis": "rub", "repairs": "x"}],
        [{"diagnosis": "rub", "outcome": "fixed"}],
    ],
)
def test_malformed_findings_are_refused(base, findings):
    with pytest.raises(InputError):
        base.edit(1, {"findings": findings})


def test_a_new_spelling_goes_to_every_case_and_can_be_undone(base):
    base.add(diagnosis=["rub", "outer race"], text="x")
    beside = edit_case(base, 1, {"diagnosis": "OUTER race", "severity": "2"})
    assert (beside.case.diagnosis, "is spelt 'outer race'" in beside.warnings[0]) == (
        "outer race",
        True,
    )
    edited = edit_case(base, 1, {"diagnosis": "Outer Race"})
    assert (edited.respelt, base.diagnoses()) == (1, {"Outer Race": 2, "rub": 1})
    assert base.case(2).findings[1].diagnosis == "Outer Race"
    base.undo()
    assert base.diagnoses() == {"outer race": 2, "rub": 1}


def test_an_edit_that_changes_nothing_says_so_and_logs_nothing(base):
    edited = edit_case(base, 1, {"heat": "70.0", "machine": "n/a", "recording": ""})
    assert (edited.changed, base.last_change()) == (False, 1)


def test_how_to_read_a_file_stays_with_that_file(base):
    details = {"channel": "de", "sample_rate": 1000, "unit": "g"}
    base.edit(1, {"recording": waveform(), **details})
    new = base.edit(
        1, {"recording": waveform("new.csv", "x"), "sample_rate": 500}
    ).evidence.recording
    assert (new.channel, new.unit, new.sample_rate) == (None, None, 500)
    lines = "frequency (Hz),a (g rms)\n" + "".join(f"{n},{n % 7}\n" for n in range(400))
    both = base.edit(1, {"spectrum": Attachment.from_bytes("s.csv", lines.encode())}).evidence
    assert (both.recording, both.content("spectrum").sample_rate) == (new, None)
    base.edit(1, {"spectrum": ""})
    case = base.edit(1, {"recording": ""})
    assert (case.evidence.attachments, case.meta, case.evidence.text) == ([], {}, "hums")


def test_rows_are_changed_removed_and_added_by_number(base):
    rows = [
        {
            "point": point,
            "velocity (mm/s)": 3,
            "recording": waveform(columns="x"),
            "sample_rate": 1000,
        }
        for point in "ABC"
    ]
    base.add(inspection=rows, diagnosis="rub", text="shakes", machine="P-1", rpm=1480)
    changes = {
        "row:1": "",
        "row:2:recording": "",
        "row:3:point": "D",
        "row:4:point": "E",
        "row:4:velocity (mm/s)": 9,
    }
    evidence = base.edit(2, changes).evidence
    assert [(each.kind, each.point) for each in evidence.observations] == [
        *(("measurements", point) for point in "BDE"),
        ("recording", "D"),
        ("text", None),
    ]
    assert (evidence.machine, evidence.rpm) == ("P-1", 1480)
    for wrong in {"row:9": ""}, {"row:1:notes": "x"}, {"row:9:point": "F"}:
        with pytest.raises(InputError):
            base.edit(2, wrong)


@pytest.mark.parametrize("given", [SERIAL, int(SERIAL), "9007199254740993", "0042"])
def test_digits_that_a_number_would_change_stay_text(base, given):
    case = base.add(diagnosis="rub", plate=given, codes=f"[{SERIAL}]")
    assert (case.evidence.measurements, case.evidence.codes) == ({"plate": str(given)}, (SERIAL,))


def test_a_serial_is_text_from_the_first_and_no_number_is_rounded_unseen(base, tmp_path):
    base.add(diagnosis="rub", serial=12345)
    assert base.add(diagnosis="rub", serial=SERIAL).evidence.measurements == {"serial": SERIAL}
    with pytest.raises(InputError, match="more digits"):
        base.edit(1, {"heat": SERIAL})
    (table := tmp_path / "t.csv").write_text(f"diagnosis,heat\nrub,{SERIAL}\n")
    with pytest.raises(InputError, match="more digits"):
        base.import_table(table)


@pytest.mark.parametrize("last", [SERIAL, "0042"])
def test_a_table_keeps_such_digits_however_far_down(base, tmp_path, last):
    (table := tmp_path / "t.csv").write_text(
        "diagnosis,plate\n" + "rub,7\n" * 2100 + f"rub,{last}\n"
    )
    base.import_table(table)
    assert base.case(2102).evidence.measurements == {"plate": last}


def test_a_token_adds_its_content_once_even_after_an_edit(base):
    fields = {"diagnosis": "rub", "series": waveform()}
    first = add_once(base, fields, "one").stored.case
    base.edit(first.id, {"notes": "later"})
    with cbr.open(base.path) as reopened:
        again = add_once(reopened, fields, "one")
    assert (again.again, again.stored.case.id) == (True, first.id)
    other = add_once(base, fields | {"series": waveform(columns="x")}, "one")
    assert (other.again, other.unlike, other.stored.case.id) == (False, first.id, 3)
    assert add_once(base, fields, "two").stored.case.id == 4


def test_the_history_shows_the_part_that_changed(base):
    long = "The pump was opened and looked at. " * 30
    base.edit(1, {"notes": f"{long}Seal is dry. {long}", "gap": 1})
    base.edit(1, {"notes": f"{long}Seal is wet. {long}", "gap": 2})
    notes, gap = sorted(
        differences_of(base.history(1)[-1]), key=lambda each: each.name, reverse=True
    )
    old, new = notes.in_brief
    assert ("Seal is dry" in old, "Seal is wet" in new, len(new) < 100) == (True, True, True)
    assert (gap.name, gap.in_brief, gap.is_cut) == ("gap", ("1", "2"), False)
