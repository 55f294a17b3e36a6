import io
import threading
import wave
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import cbr
from cbr.web.importing import Draft


def test_the_api_answers_as_the_command_does(web, plant, cli):
    [expected] = cli("diagnose", plant, "--codes", "E204", "--set", "pressure=8", "--json").json
    by_json = web.post("/api/diagnose", json={"codes": "E204", "measurements": {"pressure": 8}})
    by_form = web.post("/api/diagnose", data={"codes": "E204", "pressure": "8"})
    assert expected["diagnoses"][0]["diagnosis"] == "cavitation"
    assert by_json.json() == expected | {"query_id": "q2"}
    assert by_form.json() == expected | {"query_id": "q3"}


def test_a_kept_answer_stays_while_confirming_changes_the_next(web):
    asked = {"text": "smoke from the coupling guard"}
    first = web.post("/api/diagnose", json=asked).json()
    assert [each["query_id"] for each in web.get("/api/queries").json()] == ["q1"]
    case = web.post("/api/queries/q1/confirm", json={"diagnosis": "worn coupling"}).json()
    assert web.get("/api/queries").json() == []
    kept = web.get("/api/queries/q1").json()
    assert (kept["answer"], kept["case_id"]) == (first, case["id"])
    second = web.post("/api/diagnose?keep=false", json=asked).json()
    assert (second["query_id"], second["cases"][0]["id"]) == (None, case["id"])


def test_further_evidence_is_added_to_a_kept_query(web):
    first = web.post("/api/diagnose", json={"temperature": 50}).json()
    assert first["next_check"]["field"] == "pressure"
    second = web.post("/api/diagnose?after=q1", json={"pressure": 2}).json()
    assert second["diagnoses"][0]["diagnosis"] == "seal leak"
    assert web.get("/api/queries/q2").json()["evidence"] == "2 measurements"


def test_a_second_editor_is_refused(web):
    assert web.patch("/api/cases/1?revision=1", json={"notes": "first"}).json()["revision"] == 2
    assert web.patch("/api/cases/1?revision=1", json={"notes": "second"}).status_code == 409
    assert web.patch("/api/cases/1", json={"notes": "blind"}).status_code == 422
    assert web.delete("/api/cases/1?revision=1").status_code == 409
    assert web.get("/api/cases/1").json()["notes"] == "first"
    assert web.get("/api/cases/1/history").json()[-1]["fields"] == {"notes": [None, "first"]}


def test_of_people_who_confirm_at_once_only_one_is_taken(web):
    web.post("/api/diagnose", json={"codes": "E101"})

    def confirm(name):
        return web.post("/api/queries/q1/confirm", json={"diagnosis": name})

    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(confirm, "abcd"))
    assert sorted(reply.status_code for reply in replies) == [200, 409, 409, 409]
    corrected = web.post("/api/queries/q1/confirm?revision=1", json={"diagnosis": "e"}).json()
    assert (corrected["id"], corrected["diagnosis"]) == (37, "e")


def test_cases_are_searched_filtered_and_paged(web):
    def ids(**asked):
        found = web.get("/api/cases", params=asked).json()
        return found["total"], [case["id"] for case in found["cases"]]

    assert ids(size=3, page=2) == (36, [33, 32, 31])
    assert ids(search="GRAVEL", where="machine=p-1") == (3, [26, 14, 2])
    assert ids(search="' OR 1=1 --") == (0, [])
    assert web.delete("/api/cases/36?revision=1").status_code == 204
    assert ids(size=1) == (35, [35])


def test_an_import_is_previewed_mapped_and_takes_its_files(web, wav):
    table = ("t.csv", b"Was,recording\nhum,a/1.wav\nwhine,b\\1.wav\n")
    files = [
        ("table", table),
        ("files", ("x/a/1.wav", wav(100))),
        ("files", ("x/b/1.wav", wav(900))),
    ]
    preview = web.post("/api/import/preview", files=files).json()
    assert "no diagnosis column" in preview["problem"]
    assert preview["header"] == ["Was", "recording"]
    assert web.post("/api/import", files=files, data={"map": "Was=diagnosis"}).json()["added"] == 2
    assert web.get("/api/cases/38/files/recording").content == wav(900)
    answer = web.post("/api/diagnose", files={"recording": ("new.wav", wav(100))}).json()
    assert answer["cases"][0]["diagnosis"] == "hum"


@pytest.mark.parametrize("names", [["1.wav"], ["1.wav", "1.wav"]])
def test_a_row_never_gets_another_rows_file(web, wav, names):
    table = ("t.csv", b"diagnosis,recording\nhum,a/1.wav\nwhine,b/1.wav\n")
    files = [("table", table), *(("files", (name, wav(100))) for name in names)]
    assert "not clear which upload" in web.post("/api/import", files=files).json()["detail"]
    assert web.get("/api/cases").json()["total"] == 36


def test_diagnosis_goes_on_during_an_import(web, monkeypatch):
    reading, may_end, cases = threading.Event(), threading.Event(), Draft.cases

    def slowly(draft, base):
        table = cases(draft, base)
        rows = list(table.cases())

        def waiting():
            yield rows[0]
            reading.set()
            assert may_end.wait(100)
            yield rows[1]

        table.cases = waiting
        return table

    monkeypatch.setattr(Draft, "cases", slowly)
    table = {"table": ("t.csv", b"diagnosis,codes\na,X1\nb,X2\n")}
    with ThreadPoolExecutor(1) as pool:
        imported = pool.submit(web.post, "/api/import", files=table)
        assert reading.wait(100)
        assert web.post("/api/diagnose", json={"codes": "E101"}).json()["query_id"] == "q1"
        assert not imported.done()
        may_end.set()
    assert imported.result().json()["added"] == 2


def test_clients_at_once_lose_no_case(web, plant):
    def work(number):
        web.post("/api/diagnose", json={"pressure": number}).raise_for_status()
        case = {"diagnosis": "seal leak", "pressure": 2, "id": f"k{number}"}
        web.post("/api/cases", json=case).raise_for_status()

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(16)))
    with cbr.open(plant) as base:
        assert {case.key for case in base.cases()} == {None, *(f"k{n}" for n in range(16))}


def test_pruning_applies_only_what_was_previewed_and_is_undone(web):
    stale = web.post("/api/pruning/preview").json()
    web.post("/api/cases", json={"diagnosis": "seal leak", "codes": "E101"})
    apply = "/api/pruning/apply?method=drop4&as_of={as_of}".format_map
    assert web.post(apply(stale)).status_code == 409
    preview = web.post("/api/pruning/preview").json()
    change = web.post(apply(preview)).json()["change"]
    retired = web.get("/api/cases?state=retired").json()["cases"]
    assert {case["id"] for case in retired} == {each["id"] for each in preview["retire"]} != set()
    assert web.post(f"/api/undo?change={change}").json()["action"] == "maintain"
    assert web.get("/api/cases").json()["total"] == 37


def test_health_review_and_merging(web):
    case = {"diagnosis": "cavitaton", "codes": "E204", "case_state": "review"}
    web.post("/api/cases", json=case)
    assert web.get("/api/health").json()["states"]["review"] == 1
    assert b"cavitation" in web.get("/api/health/map").content
    assert web.post("/api/review", json={"decision": "accept", "cases": [37]}).json()["changed"]
    web.post("/api/merge", json={"names": ["cavitaton"], "into": "cavitation"})
    assert web.get("/api/diagnoses").json() == {
        "cavitation": 13,
        "dry bearing": 12,
        "seal leak": 12,
    }
    assert web.get("/api/health").json()["states"]["active"] == 37


def test_the_register_and_a_trend(web, wav):
    name = "Line 1/P-7"
    saved = web.post("/api/machines", json={"machine": name, "rpm": 1500, "alarm": 4.5}).json()
    assert web.post("/api/machines", json={"machine": name, "rpm": 900}).status_code == 409
    changes = {"machine": name, "alarm": None}
    saved = web.post("/api/machines", params={"revision": saved["revision"]}, json=changes).json()
    assert saved["machine"]["facts"] == {"rpm": 1500}
    case = {"diagnosis": "hum", "machine": name, "date": "2024-05-01"}
    web.post("/api/cases", data=case, files={"recording": ("a.wav", wav(100))})
    [reading] = web.get("/api/machines/trend", params={"machine": name}).json()["readings"]
    assert (reading["rpm"], reading["case_id"]) == (1500, 37)
    assert b"<svg" in web.get("/api/machines/trend/plot", params={"machine": name}).content
    assert "trend/plot" in web.get("/machines/show", params={"machine": name}).text
    dates = [case["date"] for case in web.get("/api/machines/timeline?machine=P-1").json()]
    assert dates == sorted(dates, reverse=True) and len(dates) == 9


@pytest.mark.parametrize("rate", [2000, 8000, 192_000])
def test_a_recording_plays_at_its_true_pitch(web, wav, rate):
    web.post("/api/diagnose", files={"recording": ("a.wav", wav(440, rate))})
    sound = web.get("/api/queries/q1/audio").content
    with wave.open(io.BytesIO(sound)) as file:
        assert 8000 <= file.getframerate() == file.getnframes() <= 48_000
        samples = np.frombuffer(file.readframes(-1), np.int16)
    assert np.abs(np.fft.rfft(samples)).argmax() == 440
    part = web.get("/api/queries/q1/audio", headers={"Range": "bytes=4-9"})
    assert (part.status_code, part.content) == (206, sound[4:10])


@pytest.mark.parametrize(
    ("sent", "status", "words"),
    [
        ({"json": {}}, 400, "Give some evidence"),
        ({"json": [1]}, 400, "JSON object"),
        ({"json": {"presure": 3}}, 400, "Did you mean 'pressure'"),
        ({"data": {"pressure": "high"}}, 400, "pressure"),
        ({"data": {"codes": ["E1", "E2"]}}, 400, "given twice"),
        ({"files": {"recording": ("a.wav", b"")}}, 400, "a.wav is empty"),
        ({"files": {"recording": ("a.wav", b"RIFF\0junk")}}, 400, "a.wav"),
        ({"content": b"{", "headers": {"Content-Type": "application/json"}}, 400, "not JSON"),
        ({"content": b"E101"}, 415, "Send a form"),
    ],
)
def test_bad_input_gets_one_message(web, sent, status, words):
    reply = web.post("/api/diagnose", **sent)
    assert reply.status_code == status
    assert words in reply.json()["detail"]


def test_half_a_character_is_refused(web):
    half, json = rb'{"names": ["\ud800"], "into": "a"}', {"Content-Type": "application/json"}
    assert web.post("/api/merge", content=half, headers=json).status_code == 400


def test_a_body_that_a_route_would_ignore_is_refused(web):
    web.patch("/api/cases/1?revision=1", json={"notes": "first"})
    refused = web.post("/api/undo", json={"change": 1})
    assert (refused.status_code, "takes no body" in refused.text) == (400, True)
    assert web.get("/api/cases/1").json()["notes"] == "first"
    assert web.post("/api/undo", json={}).status_code == 200
    assert web.get("/api/cases/1").json()["notes"] is None
