import html
import re
import shutil

import numpy as np
import pytest

import cbr
from cbr.web.accounts import Accounts

SENSOR = "<b>flow</b>"


def stream(path, *levels):
    """Simulated: 200 rows at each level."""
    random = np.random.default_rng(len(levels))
    rows = random.normal(size=(200 * len(levels), 2)) + np.repeat(levels, 200)[:, None] * [1, 0]
    np.savetxt(path, rows, "%.3f", ",", header=f"{SENSOR},heat", comments="")
    return path


@pytest.fixture
def watched(cli, tmp_path):
    cli("add", "w.db", "--series", stream(tmp_path / "ok.csv", 0, 0, 0, 0), "--diagnosis", "normal")
    cli("settings", "w.db", "--method", "knn")
    cli("monitor", "w.db", stream(tmp_path / "log.csv", 0, -20, 0, 20), "--once")
    return tmp_path / "w.db"


def test_the_dashboard_says_when_nothing_is_watched(web):
    assert "No machine is being watched" in web.get("/monitor").text
    assert web.get("/api/monitor/trend").json()["rows"] == []
    assert web.get("/api/alerts/99999999999999999999").status_code == 404


def test_an_open_alert_rings_until_it_is_acknowledged(serve, watched):
    web = serve(watched)
    page = web.get("/monitor").text
    assert "data-ringing" in page and SENSOR not in page and "&lt;b&gt;flow" in page
    web.post("/monitor/alerts/1/acknowledge")
    web.post("/monitor/alerts/2/acknowledge")
    assert "data-ringing" not in web.get("/monitor").text
    assert web.get("/api/alerts/2").json()["state"] == "open"


def test_trends_show_the_time_before_an_alert(serve, watched):
    web = serve(watched)
    alert, trend = web.get("/api/alerts/1").json(), web.get("/api/alerts/1/trend").json()
    at = trend["rows"].index(alert["start_row"])
    assert at > 10 and max(trend["departure"][:at]) < 1 < trend["departure"][at]
    flow = trend["traces"][0]
    assert (flow["sensor"], flow["departed"]) == (SENSOR, True) and min(flow["values"]) < -20
    assert web.get("/api/monitor/trend?sensor=heat").json()["traces"][0]["sensor"] == "heat"


def test_alerts_become_cases(serve, watched):
    web = serve(watched)
    assert "Dismiss" in web.get("/monitor/alerts/1").text
    assert web.post("/api/alerts/2/confirm").status_code == 400
    web.post("/monitor/alerts/2/confirm", data={"diagnosis": "surge", "repair": "Reset valve"})
    assert web.post("/api/alerts/1/dismiss").json()["found"] == "normal"
    with cbr.open(watched) as base:
        found = [(case.diagnosis, case.repair) for case in base.cases()]
    assert found[1:] == [("surge", "Reset valve"), ("normal", None)]


def test_a_viewer_sees_alerts_and_changes_none(serve, watched):
    accounts = Accounts(watched)
    accounts.add("vi", "viewer", "a long password")
    web, token = serve(watched), {"Authorization": f"Bearer {accounts.new_token('vi')}"}
    assert web.get("/api/alerts").status_code == 401
    assert len(web.get("/api/alerts", headers=token).json()) == 2
    for action in ("confirm", "dismiss", "acknowledge"):
        assert web.post(f"/api/alerts/2/{action}", headers=token).status_code == 403


@pytest.mark.full
def test_the_page_draws_charts_and_sounds_a_new_alarm(cli, serve, watched, tmp_path):
    from playwright.sync_api import sync_playwright

    web, problems = serve(watched), []
    web.post("/api/alerts/acknowledge")
    offline = ["--disable-background-networking", "--disable-component-update"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=offline)
        page = browser.new_page()
        page.set_default_timeout(120_000)
        page.on("pageerror", lambda error: problems.append(error))
        page.add_init_script("OscillatorNode.prototype.stop = () => document.body.id = 'beeped'")
        page.goto(f"{web.base_url}/monitor")
        page.locator(".chart.departed path.line").wait_for()
        page.get_by_role("heading", name="Monitor").click()
        assert not page.locator("#beeped, [data-ringing]").count()
        cli("monitor", watched, stream(tmp_path / "other.csv", 0, 30), "--once")
        page.locator("#beeped [data-ringing]").get_by_text("Novel anomaly").wait_for()
    assert not problems


@pytest.mark.parametrize("action", ["dismiss", "confirm", "acknowledge"])
def test_an_alert_that_has_changed_since_it_was_seen_is_shown_again(
    cli, serve, watched, tmp_path, action
):
    def address(page):
        return html.unescape(re.search(f'action="(/monitor/alerts/2/{action}[^"]*)', page.text)[1])

    web, found = serve(watched), {"diagnosis": "surge"}
    old, seen = web.get("/monitor/alerts/2"), web.get("/api/alerts/2").json()["gist"]
    with (tmp_path / "log.csv").open("a") as file:
        np.savetxt(file, np.random.default_rng(0).normal(20, size=(100, 2)), "%.3f", ",")
    cli("monitor", watched, tmp_path / "log.csv", "--once")
    refused = web.post(address(old), data=found)
    assert refused.status_code == 409 and "changed from" in refused.text
    assert "heat)" in refused.text and SENSOR not in refused.text
    assert web.post(f"/api/alerts/2/{action}", params={"seen": seen}).status_code == 409
    alert = web.get("/api/alerts/2").json()
    assert not (alert["case"] or alert["acknowledged_by"])
    web.post(address(refused), data=found)
    assert web.get("/api/alerts/2").json()["acknowledged_by"]
