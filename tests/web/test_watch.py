"""The pages never look well while a monitor is blind, or an alarm unseen."""

import re
import time

import numpy as np
import pytest

import cbr
from casebase.store import alerts, streams
from casebase.store.alerts import AlertDetails
from cbr.engine.machine_renaming import move
from cbr.monitor.alerts import acknowledge
from cbr.web import sessions
from cbr.web.accounts import Accounts

SILENT = AlertDetails("silent sensor", [])
GREEN = "banner good"


@pytest.fixture
def base(plant):
    with cbr.open(plant) as base:
        yield base


def stream(base, machine, judged=True, **columns):
    """As a monitor leaves it. Its sign of life lies ahead, however slowly the test runs."""
    row = {"name": f"broker {machine}", "source": "broker", "machine": machine, "live": True}
    with base.store.writing():
        number = base.store.insert("streams", row | {"seen_at": time.time() + 3600} | columns)
        window = streams.JudgedWindow(1, 0, 0.5 if judged else None, None, np.zeros((1, 1)))
        streams.add_readings(base.store, number, [window])
    return number


def alert(base, stream_id, details=SILENT, closed=False):
    with base.store.writing():
        mark = str(alerts.count_alerts(base.store)) + str(stream_id)
        episode = alerts.open_alert(base.store, stream_id, mark, 1, details)
        if closed:
            alerts.close_alert(base.store, episode)
    return episode


def pages(web, machine):
    return [web.get(at).text for at in ("/monitor", "/plant", f"/machines/show?machine={machine}")]


def condition(web, machine):
    return web.get("/api/machines/condition", params={"machine": machine}).json()["condition"]


def conditions(web):
    return {
        each["machine"]: each["condition"]
        for each in web.get("/api/plant?size=99").json()["machines"]
    }


@pytest.mark.parametrize(
    ("second", "state", "words"),
    [
        ({"running": False}, "stopped", "No monitor is watching X-2"),
        ({"seen_at": 1e9}, "stopped", "No monitor is watching X-2"),
        ({"trouble": "Unusable: <b>up</b>"}, "trouble", "Unusable: &lt;b&gt;up"),
        ({"judged": False}, "waiting", "Nothing has been judged yet on X-2"),
    ],
)
def test_one_blind_stream_takes_the_green_away(web, base, second, state, words):
    stream(base, "X-1")
    assert conditions(web)["X-1"] == "ok" and all(GREEN in page for page in pages(web, "X-1"))
    stream(base, "X-2", **second)
    assert all(words in page and GREEN not in page for page in pages(web, "X-2"))
    found = web.get("/api/monitor").json()
    assert found["level"] == "warning"
    assert [each["state"] for each in found["streams"]] == [state, "watching"]
    assert conditions(web)["X-2"] == condition(web, "X-2") == "watch"
    assert web.get("/api/monitor?machine=x-1").json()["level"] == "ok"


def test_a_slow_stream_and_a_finished_replay_are_no_warning(web, base):
    stream(base, "X-1", heard_at=time.time() - 600)
    stream(base, "X-2", live=False, running=False)
    assert web.get("/api/monitor").json()["level"] == "ok"


def test_an_alarm_that_has_passed_stays_however_many_follow(web, base):
    leak = AlertDetails("known fault", ["flow"], "match", "leak")
    first = alert(base, stream(base, "X-1"), leak, closed=True)
    others = [alert(base, stream(base, f"Y-{number}")) for number in range(60)]
    assert all("X-1 · Likely leak" in page for page in pages(web, "X-1"))
    acknowledge(base, *others)
    assert all("data-ringing" in page for page in pages(web, "X-1"))
    assert web.get("/api/alerts").json()[0]["episode"] == first
    assert conditions(web)["X-1"] == "watch"
    web.post(f"/monitor/alerts/{first}/acknowledge")
    assert not any("data-ringing" in page for page in pages(web, "X-1"))
    assert conditions(web)["X-1"] == "ok"


def test_acknowledging_all_spares_an_alarm_that_came_since(web, base):
    for machine in ("X-1", "X-2"):
        alert(base, stream(base, machine))
    button = re.search(r'action="(/monitor/alerts/acknowledge[^"]*)', web.get("/monitor").text)[1]
    late = alert(base, stream(base, None))
    web.post(button)
    assert "broker None · Silent" in web.get("/plant").text
    assert web.post("/api/alerts/acknowledge").json() == {"acknowledged": [late]}
    summaries = [each["summary"] for each in web.get("/api/history").json()[:2]]
    assert summaries == ["acknowledged alert 3", "acknowledged alerts 1, 2"]


def test_retiring_ends_a_streams_alerts_until_it_is_undone(web, base):
    stream(base, "X-1")
    episode = alert(base, stream(base, "X-2", running=False))
    web.post(f"/api/alerts/{episode}/acknowledge")
    for name, status in {"broker X-1": 409, "other": 404}.items():
        assert web.post("/api/monitor/retire", params={"stream": name}).status_code == status
    assert web.post("/api/monitor/retire?stream=broker").json() == {"retired": ["broker X-2"]}
    assert GREEN in web.get("/monitor").text and "X-2" not in conditions(web)
    assert web.get(f"/api/alerts/{episode}").json()["state"] == "ended"
    base.undo()
    assert GREEN not in web.get("/monitor").text and conditions(web)["X-2"] == "watch"
    assert web.get(f"/api/alerts/{episode}").json()["state"] == "open"


def test_a_silent_machine_is_retired_while_its_monitor_goes_on(web, base):
    def states(change):
        with base.store.writing():
            base.store.execute(f"UPDATE streams SET {change}")
        return {each["machine"]: each["state"] for each in web.get("/api/monitor/streams").json()}

    stream(base, "X-1")
    alert(base, stream(base, "X-2"))
    web.post("/monitor/retire", data={"stream": "broker X-2"})
    assert states("seen_at = seen_at + 5") == {"X-1": "watching", "X-2": "retired"}
    assert states("running = 0 WHERE machine = 'X-1'")["X-2"] == "waiting"
    assert states("running = 1, heard_at = seen_at") == {"X-1": "watching", "X-2": "watching"}


def test_a_stream_and_its_alerts_follow_their_machine(web, base):
    episode = alert(base, stream(base, "X-1"))

    def names():
        [watched], [alerted] = (
            web.get(at).json() for at in ("/api/monitor/streams", "/api/alerts")
        )
        return {watched["machine"], alerted["machine"], *conditions(web).keys() & {"X-1", "X-9"}}

    move(base, "X-1", None, "X-9")
    assert names() == {"X-9"}
    move(base, "X-9", None, "P-1", merge=True)
    assert names() == {"P-1"} and conditions(web)["P-1"] == "watch"
    assert web.get("/api/machines/events?machine=P-1").json()["events"][0]["alert"] == episode
    base.undo()
    base.undo()
    assert names() == {"X-1"}


@pytest.fixture
def with_evidence(base):
    answer = base.diagnose(text="drips", machine="P-1", keep=False).to_dict()
    details = AlertDetails("known fault", [], "match", "seal leak", also=("cavitation",))
    episode = alert(base, stream(base, "P-1"), details)
    with base.store.writing():
        alerts.keep_evidence(
            base.store, episode, "monitor", base.evidence({"text": "drips"}), answer
        )
    return f"/alerts/{episode}"


def test_a_second_finding_is_refused_and_shown_the_first(web, with_evidence):
    said = {"repair": "New seal", "outcome": "fixed", "severity": "3 mm", "notes": "Seen at night"}
    web.post(f"/monitor{with_evidence}/confirm", data={"diagnosis": "seal leak", **said})
    saved = web.get(f"/api{with_evidence}").json()["case"]
    reopened = web.get(f"/monitor{with_evidence}")
    dismissed = web.post(f"/monitor{with_evidence}/dismiss")
    confirmed = web.post(f"/monitor{with_evidence}/confirm", data={"diagnosis": "loose foot"})
    assert dismissed.status_code == confirmed.status_code == 409 and "loose foot" in confirmed.text
    for page in (reopened, dismissed, confirmed):
        assert all(words in page.text for words in ("to be seal leak", "by owner", *said.values()))
        assert "/dismiss" not in page.text and "/queries/q1/confirm" in page.text
    for address in (f"{with_evidence}/dismiss", f"{with_evidence}/confirm?revision=7"):
        refused = web.post(f"/api{address}")
        assert refused.status_code == 409 and "seal leak" in refused.json()["detail"]
    assert web.post("/api/queries/q1/confirm", json={"diagnosis": "normal"}).status_code == 409
    assert web.get(f"/api{with_evidence}").json()["case"] == saved
    corrected = web.post(f"/api{with_evidence}/dismiss", params={"revision": saved["revision"]})
    assert corrected.json()["found"] == "normal"


def test_confirming_takes_every_fault_that_the_alert_names(web, with_evidence):
    case = web.post(f"/api{with_evidence}/confirm", json={"repair": "New seal"}).json()
    assert [each["diagnosis"] for each in case["findings"]] == ["seal leak", "cavitation"]


def test_clearing_out_spares_readings_unless_they_are_asked_for(web):
    web.post("/api/diagnose", json={"machine": "P-1", "measurements": {"temperature": 50}})
    web.post("/api/diagnose", json={"machine": "P-1", "text": "drips"})
    assert (
        "a trend needs" in web.post("/queries/purge", data={"days": 0}, follow_redirects=True).text
    )
    assert [each["query_id"] for each in web.get("/api/queries").json()] == ["q1"]
    assert web.delete("/api/queries?older_than=0&readings=true").json()["queries"] == 1


def test_a_screen_stays_signed_in_for_weeks_but_only_to_watch(serve, plant, monkeypatch):
    Accounts(plant).add("ana", "maintainer", "a long password")
    first, web = serve(plant), serve(plant)
    first.post("/sign-in", data={"name": "ana", "password": "a long password"})
    web.cookies = first.cookies
    assert web.get("/api/cases").status_code == 200

    def after(days):
        monkeypatch.setattr(sessions, "time", type("Clock", (), {"time": lambda: then}))
        then = time.time() + days * 86400
        return web.get("/monitor").status_code

    assert after(0.6) == 303  # it was left alone, so it is no screen
    assert {after(days) for days in (0.3, 0.6, *range(1, 40, 3))} == {200}
    assert web.get("/api/cases").status_code == 401
    assert web.post("/api/alerts/acknowledge").status_code == 401
    assert after(45) == 303


def test_signing_out_outlasts_the_server(serve, plant):
    Accounts(plant).add("ana", "viewer", "a long password")
    first, second = serve(plant), serve(plant)
    first.post("/sign-in", data={"name": "ana", "password": "a long password"})
    second.cookies = first.cookies
    [secret], [file] = first.cookies.values(), plant.parent.glob("*.sessions/*")
    assert secret not in file.name + file.read_text()
    first.post("/sign-out")
    assert second.get("/monitor").status_code == 303


def test_signing_in_works_where_no_session_can_be_kept(serve, plant):
    Accounts(plant).add("ana", "viewer", "a long password")
    plant.with_name(f"{plant.name}.sessions").touch()
    web = serve(plant)
    web.post("/sign-in", data={"name": "ana", "password": "a long password"})
    assert web.get("/api/alerts").status_code == 200
