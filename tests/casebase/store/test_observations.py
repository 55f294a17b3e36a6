"""Any number of observations and findings, of any kind; readings; and a machine's identity."""

import pickle
from dataclasses import replace

import pytest

import cbr
from casebase.errors import InputError
from casebase.fields import case_from
from casebase.kinds import register_field
from casebase.model import Attachment, Case, Evidence, Finding, Observation, RecordingFile, Repair
from casebase.names import REGISTERED
from casebase.store.cases import Selection, find_ids, get_case
from casebase.store.checking import check_base
from casebase.store.history import case_history
from casebase.store.loading import changed_cases
from casebase.store.queries import get_query, keep_query, purge_queries, query_of
from casebase.store.readings import add_reading, list_readings
from cbr.engine.listing import stored_text
from cbr.engine.merging import merge_diagnoses, merge_repairs
from cbr.portable import with_files

PHOTO = Attachment.from_bytes("a.png", b"photo")
SOUND = RecordingFile(Attachment.from_bytes("a.wav", b"sound"), "0", 8e3, channel_names=("x",))
VISIT = Evidence(
    machine="P 101",
    observations=[
        Observation("text", "hums"),
        Observation("text", "Rattles", "NDE"),
        Observation("codes", ("0042",), "drive"),
        Observation("level", 0.0, "DE", "axial"),
        Observation('odd "kind"', {"digest": [1, None]}),
        Observation("photo", PHOTO),
        Observation("sound", SOUND, "DE"),
    ],
)
LOOSE = Finding("Loose foot", "slight", "foot", "NDE", (Repair("Shim", "fixed"),))
CASE = Case(VISIT, findings=(Finding("rub", point="DE"), LOOSE))


@pytest.fixture
def base(tmp_path):
    with cbr.open(tmp_path / "base.db", create=True) as base:
        yield base


def parts(case):
    return case.evidence, case.findings


def found(base, search="", **where):
    return find_ids(base.store, Selection(where=where, search=search))


def test_the_shorthand_is_the_first_observation_and_the_first_finding():
    assert (VISIT.text, VISIT.content("level"), VISIT.content("other")) == ("hums", 0.0, None)
    assert replace(VISIT, text=None).text == "Rattles"
    assert Observation("codes", ("E1",), "drive") in replace(VISIT, codes=("E1",)).observations
    assert replace(VISIT, observations=()) == Evidence(machine="P 101")
    assert replace(CASE, diagnosis="wear").findings == (Finding("wear", point="DE"), LOOSE)
    assert replace(CASE, findings=(LOOSE,)).repair == "Shim"
    with pytest.raises(TypeError):
        Case(VISIT)


def test_a_case_goes_through_an_edit_and_its_undo_whole(base):
    base.add_case(CASE)
    assert parts(base.edit(1, {"notes": "seen"})) == parts(CASE)
    with base.changing("edit") as change:
        fewer = replace(VISIT, observations=VISIT.observations[:3])
        change.update(replace(base.case(1), evidence=fewer, findings=CASE.findings[:1]))
    fields = case_history(base.store, 1)[-1].fields
    shown = {name: stored_text(old, name) for name, (old, _) in fields.items()}
    assert {
        "photo": "a.png",
        "text NDE": "Rattles",
        "repairs 2": "Shim (fixed)",
    }.items() <= shown.items()
    keep_query(base.store, "me", VISIT, {}, {})
    assert purge_queries(base.store).files == 0
    base.undo()
    assert parts(base.case(1)) == parts(CASE)
    sent = pickle.loads(pickle.dumps(with_files(base.case(1).evidence, {})))
    assert [file.read() for file in sent.attachments] == [b"photo", b"sound"]
    assert check_base(base.store).problems == []


def test_an_export_loses_nothing(base, tmp_path):
    base.add_case(CASE)
    base.export(tmp_path / "out")
    assert base.import_table(tmp_path / "out/cases.csv").skipped == 1
    with cbr.open(tmp_path / "other.db", create=True) as other:
        other.import_table(tmp_path / "out/cases.csv")
        assert parts(other.case(1)) == parts(CASE)


@pytest.mark.parametrize(
    "fields",
    [
        {"case_observation_1": "[]"},
        {"case_observation_1": '{"kind": "photo"}'},
        {"case_observation_1": '{"kind": "recording", "data": "a.wav", "recording": {}}'},
        {"case_observation_1": '{"kind": "measurements", "data": {"x": []}}'},
    ],
)
def test_a_spoilt_cell_of_an_export_is_refused(fields):
    with pytest.raises(InputError, match="not as `cbr export` writes it"):
        case_from({"diagnosis": "rub", **fields}, lambda _: PHOTO, {})


def test_a_diagnosis_has_one_spelling_in_all_findings(base):
    base.add_case(CASE)
    assert base.add(diagnosis="loosefoot", text="a").diagnosis == "Loose foot"
    shouted = Case(Evidence(), findings=(Finding("LOOSE FOOT"), Finding("RUB")))
    assert [base.import_cases([shouted], "one").added for _ in range(2)] == [1, 0]
    assert [each.diagnosis for each in base.case(3).findings] == ["Loose foot", "rub"]
    assert check_base(base.store).problems == []


def test_search_and_filters_reach_every_observation_and_follow_changes(base):
    base.add_case(CASE)
    for words in ("attl", "shim LOOSE", "0042", "ru"):
        assert found(base, words) == [1]
    assert found(base, "004") == found(base, "a\0b") == []
    assert found(base, text="rattles", codes="0042", machine="p101", unit="") == [1]
    base.edit(1, {"text": "whines"})
    assert (found(base, "hums"), found(base, "whine")) == ([], [1])
    base.undo()
    assert (found(base, "hums"), found(base, "whine")) == ([1], [])


def test_loading_gives_the_first_content_of_any_kind(base):
    base.import_cases([CASE, Case(Evidence(), "wear")], "two")
    [batch] = changed_cases(base.store, 0, ["source"], ["codes", "text", "photo"])
    firsts = [PHOTO.digest, ("0042",), "hums", PHOTO]
    assert [list(cells) for cells in batch] == [[each, None] for each in firsts]


def test_readings_are_listed_by_machine_and_date_and_can_be_undone(base):
    march, april = (replace(VISIT, date=date) for date in ("2025-03-31T08:00:00", "2025-04-01"))
    query = keep_query(base.store, "me", april, {}, {})
    with base.changing("readings") as change:
        add_reading(change, march)
        add_reading(change, Evidence(text="quiet", machine="P102"))
    listed = list_readings(base.store, "p101")
    assert [(each.evidence, each.query_id) for each in listed] == [(march, None), (april, query)]
    assert list_readings(base.store, "P101", until="2025-03") == listed[:1]
    assert list_readings(base.store, "P101", since="2025-04") == listed[1:]
    assert (query_of(base.store, april), query_of(base.store, march)) == (query, None)
    assert get_query(base.store, query).evidence == april
    assert purge_queries(base.store).files == 0
    assert len(list_readings(base.store)) == 2
    base.undo()
    assert list_readings(base.store) == []


def test_a_registered_kind_is_a_field(base, tmp_path, request):
    before = dict(REGISTERED)
    request.addfinalizer(lambda: [REGISTERED.pop(name) for name in REGISTERED.keys() - before])
    register_field("smell")
    register_field("photo", is_file=True)
    with pytest.raises(ValueError, match="field already"):
        register_field("machine")
    (photo := tmp_path / "a?.png").write_bytes(b"photo")
    case = base.add(diagnosis="burn", Smell="acrid", photo=photo)
    expected = (Observation("photo", replace(PHOTO, name="a?.png")), Observation("smell", "acrid"))
    assert case.evidence.observations == expected
    assert base.evidence({"smell": "acrid"}).observations == expected[1:]
    assert found(base, smell="ACRID", photo="a?.png") == [1]
    base.export(tmp_path / "out")
    table = base.table(tmp_path / "out/cases.csv", solved=False)
    assert [query.evidence for _, query in table.queries()] == [get_case(base.store, 1).evidence]


@pytest.mark.parametrize(
    ("seen", "found"),
    [
        (Observation("text", 5), Finding("b")),
        (Observation("codes", "E1 E2"), Finding("b")),
        (Observation("recording", "r.wav"), Finding("b")),
        (Observation("level", float("nan")), Finding("b")),
        (Observation("level", {1}), Finding("b")),
        (Observation("text", "hums"), Finding("")),
        (Observation("text", "hums"), Finding("b", repairs=["fix"])),
    ],
)
def test_a_badly_built_case_is_refused(base, seen, found):
    with pytest.raises(InputError):
        base.add_case(Case(Evidence(observations=[seen]), findings=[Finding("a"), found]))
    assert base.diagnoses() == {}


def test_merging_reaches_every_finding(base):
    found = [Finding("a"), Finding("spall", repairs=(Repair("new brg"),))]
    case = base.add_case(Case(Evidence(text="hums"), findings=found))
    assert merge_diagnoses(base, ["spall"], "outer race") == 1
    assert merge_repairs(base, ["new brg"], "new bearing") == 1
    merged = Finding("outer race", repairs=(Repair("new bearing"),))
    assert base.case(case.id).findings == (Finding("a"), merged)


def test_a_case_counts_once_for_each_diagnosis_that_it_has(base):
    for names in ("aab", "bcc", "c", "da"):
        found = [Finding(name, point=f"P{at}") for at, name in enumerate(names)]
        base.add_case(Case(Evidence(text=names), findings=found))
    base.remove(4)
    assert list(base.diagnoses().items()) == [("b", 2), ("c", 2), ("a", 1)]
