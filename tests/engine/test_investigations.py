"""One thread for each fault, from its first query to the repair that worked."""

import shutil
import sqlite3
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile

import cbr
from casebase.errors import ConflictError, InputError
from casebase.model import Attachment, Repair
from casebase.store.documents import SETTINGS
from casebase.store.queries import track_records
from casebase.store.readings import list_readings
from cbr.engine.investigations import close, investigation_of, open_findings, open_work, reopen
from cbr.engine.new_names import check_diagnoses
from cbr.engine.queries import kept_query, open_queries, purge_queries
from cbr.engine.readings import keep_once
from cbr.engine.registering import import_machines
from cbr.engine.work_listing import given_and_filled_in, left_to_try
from cbr.plant.machine_table import MachineTable

MACHINES = b"machine,machine_type,rpm,bpfo,bpfi\nP-1,pump,1480,3.58,5.42\nF-2,fan,990,4.1,6.9\n"
FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture
def base(tmp_path):
    with cbr.open(tmp_path / "plant.db", create=True) as base:
        with base.changing("settings") as change:
            change.put(SETTINGS, "method", "knn")
        import_machines(base, MachineTable(Attachment.from_bytes("m.csv", MACHINES), {}))
        for repair in ("Tighten gland", "Tighten gland", "Replace seal"):
            base.add(diagnosis="seal leak", codes="E101", heat=50, repair=repair, outcome="fixed")
        base.add(diagnosis="cavitation", codes="E204", heat=80, text="gravel")
        yield base


@pytest.fixture
def wav(tmp_path):
    def make(name, channels=1):
        noise = np.random.default_rng(list(name.encode())).normal(0, 0.1, (8000, channels))
        soundfile.write(tmp_path / name, noise, 8000)
        return tmp_path / name

    return make


def given(base, answer):
    return kept_query(base, answer.query_id).evidence


def stages(base):
    return {each.id: each.stage for each in open_work(base)}


def test_follow_ups_are_one_piece_of_work_and_become_one_case(base):
    base.diagnose(codes="E101", machine="P-1")
    base.diagnose(after="q1", heat=55)
    base.diagnose(after="q1", text="drips")
    assert (stages(base), [each.id for each in open_queries(base)]) == ({"q1": "finding"}, ["q3"])
    solution = {"repair": "Replace shaft sleeve", "outcome": "fixed"}
    [case] = {base.confirm(each, "seal leak", **solution).id for each in ("q1", "q2", "q3")}
    evidence = base.case(case).evidence
    assert (evidence.codes, evidence.measurements, evidence.text) == (
        ("E101",),
        {"heat": 55},
        "drips",
    )
    repairs = base.diagnose(codes="E101", keep=False).diagnoses[0].repairs
    assert {each.repair: each.fixed for each in repairs}["Replace shaft sleeve"] == 1
    assert {used for _, used in track_records(base.store).values()} == {1}
    assert stages(base) == {}


@pytest.mark.parametrize(
    ("more", "codes", "text"),
    [
        ({"codes": "E900"}, "E101 E204 E900", "drips"),
        ({"codes": "E204 E900", "text": "Drips"}, "E101 E204 E900", "drips"),
        ({"codes": "E101 E204 E101"}, "E101 E204 E101", "drips"),
        ({"text": "runs hot"}, "E101 E204", "drips\nruns hot"),
        ({"text": "drips a lot"}, "E101 E204", "drips a lot"),
        ({"codes": "E900", "text": "", "correct": True}, "E900", None),
    ],
)
def test_codes_and_words_join_the_earlier_ones_unless_they_correct_them(base, more, codes, text):
    base.diagnose(codes="E101 E204", text="drips")
    evidence = given(base, base.diagnose(after="q1", **more))
    assert (" ".join(evidence.codes), evidence.text) == (codes, text)


def test_a_corrected_machine_brings_its_own_facts_and_takes_the_reading_along(base, wav):
    base.diagnose(recording=wav("a.wav"), machine="P-1", bsf=2.3)
    first = kept_query(base, "q1")
    own, filled = map(dict, given_and_filled_in(first.given, first.evidence))
    assert (own.keys(), filled["rpm"]) == ({"machine", "recording", "bsf"}, "1480")
    evidence = given(base, base.diagnose(after="q1", machine="F-2"))
    assert (evidence.machine_type, evidence.rpm) == ("fan", 990)
    assert evidence.orders == {"bpfo": 4.1, "bpfi": 6.9, "bsf": 2.3}
    assert [len(list_readings(base.store, name)) for name in ("P-1", "F-2")] == [0, 1]
    still_open = open_findings(base, None, base.register().healthy)
    assert [machine for _, machine, _ in still_open] == ["f-2"]


def test_a_new_recording_replaces_that_of_its_place_and_joins_the_others(base, wav):
    base.diagnose(recording=wav("a.wav", 2), channel="1", unit="g", point="DE", rpm=900, heat=50)
    evidence = given(base, base.diagnose(after="q1", recording=wav("b.wav")))
    [signal] = evidence.signals
    assert (signal.attachment.name, signal.content.channel, signal.content.unit) == (
        "b.wav",
        None,
        None,
    )
    assert (evidence.point, evidence.rpm, evidence.measurements) == ("DE", 900, {"heat": 50})
    evidence = given(base, base.diagnose(after="q1", recording=wav("c.wav"), point="NDE"))
    places = {each.attachment.name: evidence.at(each) for each in evidence.signals}
    assert {name: (at.point, at.rpm) for name, at in places.items()} == {
        "b.wav": ("DE", 900),
        "c.wav": ("NDE", 900),
    }


def test_work_stays_open_until_a_repair_has_worked_on_every_finding(base):
    base.diagnose(codes="E101 E204")
    both = ["seal leak", "cavitation"]
    steps = [
        ({}, "repair"),
        ({"repair": ["Tighten gland", "Clean strainer"]}, "outcome"),
        ({"outcome": ["not-fixed", "fixed"]}, "failed"),
        ({"repair": ["Replace seal", None]}, "outcome"),
        ({"outcome": ["fixed", None]}, None),
    ]
    for said, stage in steps:
        case = base.confirm("q1", both, **said)
        assert stages(base).get("q1") == stage
    assert case.repairs == (Repair("Tighten gland", "not-fixed"), Repair("Replace seal", "fixed"))
    base.undo()
    assert stages(base) == {"q1": "outcome"}


def test_a_repair_that_failed_is_not_offered_again_and_the_case_has_no_vote_on_itself(base):
    assert base.diagnose(codes="E101").diagnoses[0].repairs[0].repair == "Tighten gland"
    case = base.confirm("q1", "seal leak", repair="tighten gland", outcome="not-fixed")
    [left] = left_to_try(base, investigation_of(base, "q1"))
    assert [each.repair for each in left.repairs] == ["Replace seal"]
    again = base.diagnose(after="q1", codes="E900")
    assert case.id not in [each.id for each in again.cases]
    repairs = [(each.repair, each.failed_on) for each in again.diagnoses[0].repairs]
    assert repairs == [("Replace seal", None), ("Tighten gland", "this machine")]
    with pytest.raises(InputError, match="Say which repair worked"):
        base.confirm("q2", "seal leak", outcome="fixed")
    case = base.confirm("q2", "seal leak", repair="Replace seal", outcome="fixed")
    assert (case.evidence.codes, len(list(base.cases()))) == (("E101", "E900"), 5)


def test_what_is_seen_after_a_repair_or_edited_by_hand_is_not_overwritten(base):
    base.diagnose(codes="E101")
    base.confirm("q1", "seal leak", repair="Replace seal")
    base.diagnose(after="q1", text="dry now")
    assert base.confirm("q2", "seal leak", outcome="fixed").evidence.text is None
    base.diagnose(codes="E204")
    base.edit(base.confirm("q3", "cavitation").id, {"text": "by hand"})
    base.diagnose(after="q3", heat=70)
    assert base.confirm("q4", "cavitation", repair="Vent").evidence.text == "by hand"


def test_a_sound_recording_after_the_repair_does_not_become_the_faults_case(base, wav):
    answer = base.diagnose(codes="E101", keep=False)
    sound = replace(answer, findings=[replace(answer.findings[0], diagnosis="healthy")])
    base.keep(base.query(base.evidence({"recording": wav("before.wav")})), answer)
    after = base.query(base.evidence({"recording": wav("after.wav")}))
    base.keep(after, sound, kept_query(base, "q1"))
    assert base.confirm("q2", "seal leak").evidence.recording.attachment.name == "before.wav"


def test_confirming_again_clears_what_is_emptied(base):
    base.diagnose(codes="E101")
    said = {"repair": "Glue", "outcome": "fixed", "severity": "bad", "component": "seal"}
    base.confirm("q1", "seal leak", **said, notes="wet")
    case = base.confirm("q1", "seal leak", severity="", outcome="unknown", notes="")
    assert (case.severity, case.component, case.notes) == (None, "seal", None)
    assert case.repairs == (Repair("Glue"),)


def test_closed_work_comes_back_when_reopened_undone_or_followed_up(base):
    for _ in range(3):
        base.diagnose(codes="E101")
    closed = close(base, ["q1", "q2", "q3", "q1"], " false alarm ")
    assert [(each.stage, each.closing.why) for each in closed] == [("closed", "false alarm")] * 3
    assert stages(base) == {} and open_queries(base) == close(base, ["q1"]) == []
    base.undo()
    reopen(base, "q1")
    assert list(stages(base)) == ["q3", "q1"]
    base.diagnose(after="q2", heat=50)
    assert list(stages(base)) == ["q2", "q3", "q1"]
    with pytest.raises(ConflictError, match="not closed"):
        reopen(base, "q2")


def test_purging_takes_whole_investigations_that_have_no_case(base):
    for first in ("q1", "q3"):
        base.diagnose(codes="E101")
        base.diagnose(after=first, heat=50)
    case = base.confirm("q1", "seal leak")
    assert purge_queries(base, 0).queries == 2
    assert len(investigation_of(base, "q1").queries) == 2
    base.purge(case.id)
    assert base.store.value("SELECT count(*) FROM queries") == 0


def test_a_route_opens_work_for_a_fault_once_and_none_for_a_sound_machine(base):
    def visit(machine, date, level):
        fields = {"machine": machine, "date": date, "velocity (mm/s)": level, "point": "DE"}
        query = base.query(base.evidence(fields))
        answer = base.diagnose(**fields, keep=False)
        return keep_once(base, [(query, answer)])[0].query_id

    table = Attachment.from_bytes("m.csv", b"machine,alarm,trip\nP-1,4.5,7.1\nF-2,4.5,7.1\n")
    import_machines(base, MachineTable(table, {}))
    for date in ("2025-01-05", "2025-02-05"):
        visit("P-1", date, 5.0)
        visit("F-2", date, 1.0)
    [work] = open_work(base)
    assert [each.id for each in work.queries] == ["q1", "q3"]
    assert investigation_of(base, "q2").stage == "reading"
    assert base.confirm("q1", "unbalance").evidence.date == "2025-01-05"


@pytest.mark.parametrize("name", ["seal leek", "Seal-leak", "leak seal", "cavitaton", "helthy"])
def test_a_mistyped_diagnosis_is_refused_unless_it_is_said_to_be_new(base, name):
    with pytest.raises(InputError, match="Did you mean"):
        check_diagnoses(base, [name])
    assert check_diagnoses(base, [name], new=True) == [name]


def test_known_and_plainly_new_diagnoses_pass(base):
    names = ["SEAL  LEAK", "normal", "oil leak", "seal leak 2"]
    assert check_diagnoses(base, names) == ["oil leak", "seal leak 2"]


def test_of_an_older_bases_confirmed_queries_only_those_whose_repair_failed_are_work(tmp_path):
    for repairs, expected in (('[["Flush",null]]', None), ('[["Flush","not-fixed"]]', "failed")):
        path = shutil.copy(FIXTURES / "format-1.db", tmp_path / f"{expected}.db")
        with sqlite3.connect(path) as old:
            sql = "UPDATE cases SET repairs = ? WHERE id IN (SELECT case_id FROM queries)"
            old.execute(sql, [repairs])
        with cbr.open(path) as base:
            assert (stages(base).get("q1"), stages(base)["q2"]) == (expected, "finding")


def test_a_correction_after_the_repair_reaches_the_case(base):
    base.diagnose(codes="E101 E999", machine="P-1")
    case = base.confirm("q1", "seal leak", repair="Glue", outcome="fixed")
    base.diagnose(after="q1", correct=True, codes="E101", machine="F-2")
    evidence = base.case(case.id).evidence
    assert (evidence.machine, evidence.machine_type, evidence.codes) == ("F-2", "fan", ("E101",))
    base.diagnose(after="q1", text="dry now")
    assert "Edit it" in base.diagnose(after="q1", correct=True, codes="E7").warnings[-1]
    base.diagnose(after="q1", machine="P-1")
    evidence = base.case(case.id).evidence
    assert (evidence.machine, evidence.codes, evidence.text) == ("P-1", ("E101",), None)


def test_another_machines_fix_is_not_said_to_have_worked_on_this_one(base):
    for query, machine in (("q1", "P-1"), ("q2", "F-2")):
        base.diagnose(codes="E204", machine=machine)
        base.confirm(query, "cavitation", repair="Flush", outcome="not-fixed")
    base.confirm("q1", "cavitation", repair="New impeller", outcome="fixed")
    flush = base.diagnose(after="q2").diagnoses[0].repairs[-1]
    assert (flush.repair, flush.failed_on, flush.then_fixed_by) == ("Flush", "this machine", None)


def test_a_machine_that_was_sound_after_all_teaches_no_repair(base):
    base.diagnose(codes="E101")
    base.confirm("q1", "seal leak", repair="Glue", outcome="fixed")
    case = base.confirm("q1", "healthy")
    assert (case.repairs, case.notes) == ((), "Done before it was found sound: Glue")


def test_a_machine_that_differs_only_in_punctuation_is_pointed_out(base):
    assert "Did you mean 'P-1'" in base.diagnose(codes="E101", machine="p 1").warnings[0]
    assert base.diagnose(codes="E101", machine="P-3").warnings == []
