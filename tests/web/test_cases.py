import re
from concurrent.futures import ThreadPoolExecutor

import pytest

import cbr
from cbr.web.accounts import Accounts
from tests.web.in_browser import PHONE, press, see, upload

SERIAL = 98765432109876543210


def post(web, address, files=None, **fields):
    return web.post(address, data=fields, files=files, follow_redirects=True)


def case(web, number):
    return web.get(f"/api/cases/{number}").json()


def attempts(web, number):
    return [
        [tuple(each.values()) for each in found["repairs"]]
        for found in case(web, number)["findings"]
    ]


def test_the_api_merges_and_names_a_clash(web):
    web.patch("/api/cases/1?revision=1", json={"notes": "theirs"})
    merged = web.patch("/api/cases/1?revision=1", json={"plate": SERIAL}).json()
    assert (merged["notes"], merged["measurements"]["plate"]) == ("theirs", str(SERIAL))
    refused = web.patch("/api/cases/1?revision=1", json={"notes": "mine"})
    assert (refused.status_code, refused.json()["revision"]) == (409, 3)
    assert refused.json()["conflicts"] == [
        {"field": "notes", "theirs": "theirs", "yours": "mine", "both": True}
    ]
    assert web.patch("/api/cases/1?revision=1", json={"notes": "theirs"}).json()["changed"] is False


@pytest.mark.parametrize("name", [r"\ud800", r"row:1:\ud800", r"meta:\ud800"])
def test_a_name_that_is_no_text_is_refused(web, name):
    headers = {"Content-Type": "application/json"}
    reply = web.patch("/api/cases/1?revision=1", content=f'{{"{name}": 1}}', headers=headers)
    assert reply.status_code == 400


def test_a_key_adds_one_case(web, serve, plant):
    def send(client, key="k1", text="hums"):
        return client.post(
            "/api/cases", json={"diagnosis": "rub", "text": text}, headers={"Idempotency-Key": key}
        )

    with ThreadPoolExecutor(4) as pool:
        replies = [*pool.map(send, [web] * 4), send(serve(plant))]
    assert sorted(reply.status_code for reply in replies) == [200, 200, 200, 200, 201]
    assert {reply.json()["id"] for reply in replies} == {37}
    assert send(web, text="other").status_code == 409
    assert send(web, key="k2").json()["id"] == 38


def test_a_form_adds_one_case_with_all_its_findings(web):
    def fresh():
        token = re.search(r'name="_token" value="(\w+)"', web.get("/cases/new").text)[1]
        found = {
            "diagnosis": "rub",
            "repair": "Shim",
            "outcome": "not-fixed",
            "earlier_repair_2": "Align",
        }
        return {
            "_token": token,
            "text": "hums",
            "diagnosis_2": "cavitation",
            "cost": "120",
            **found,
        }

    form = fresh()
    assert "was added" in post(web, "/cases/new", **form).text
    assert "No second one" in post(web, "/cases/new", **form).text
    assert attempts(web, 37) == [[("Shim", "not-fixed"), ("Align", None)], []]
    assert (
        'already added <a href="/cases/37"'
        in post(web, "/cases/new", **form | {"text": "howls"}).text
    )
    assert post(web, "/cases/new", **fresh()).url.path == "/cases/39"
    assert case(web, 39)["cost"] == 120


def test_a_mistyped_diagnosis_is_asked_about_and_the_typing_kept(web):
    assert "Did you mean" in post(web, "/cases/new", diagnosis="cavitaton", text="a").text
    refused = post(web, "/cases/1/edit?revision=1", diagnosis_2="cavitaton", notes="long story")
    assert (refused.status_code, "long story</textarea>" in refused.text) == (400, True)
    assert (
        "Saved." in post(web, "/cases/1/edit?revision=1", diagnosis_2="cavitaton", _new="yes").text
    )
    added = web.post("/api/cases", json={"diagnosis": "dry baering", "text": "a"}).json()
    assert "Did you mean 'dry bearing'" in added["warnings"][0]


def test_the_page_says_saved_only_if_it_was(web):
    same = post(web, "/cases/1/edit?revision=1", diagnosis="seal leak ", machine="P-1").text
    assert ("Saved." in same, "Nothing was changed" in same) == (False, True)
    assert (
        "11 other cases"
        in post(web, "/cases/1/edit?revision=1", diagnosis="Seal Leak", notes="a").text
    )
    assert case(web, 4)["diagnosis"] == "Seal Leak"
    assert "already has" in post(web, "/cases/2/edit?revision=1", diagnosis="DRY bearing").text


def test_attempts_and_findings_are_added_corrected_and_removed(web):
    def edit(**fields):
        return post(web, f"/cases/1/edit?revision={case(web, 1)['revision']}", **fields)

    edit(outcome="not-fixed")
    assert edit(repair="", outcome="fixed").status_code == 400
    edit(repair="Lap faces", outcome="fixed", diagnosis_2="rub", repair_2="Shim")
    assert attempts(web, 1) == [
        [("Replace seal", "not-fixed"), ("Lap faces", "fixed")],
        [("Shim", None)],
    ]
    edit(
        earlier_repair_1="Replace seals", **{"_remove:repair": "yes", "_remove:diagnosis_2": "yes"}
    )
    assert attempts(web, 1) == [[("Replace seals", "not-fixed")]]


def test_an_inspection_is_shown_and_its_files_are_detached(web, plant, wav, tmp_path):
    rows = []
    for point, hertz in ("MDE", 50), ("PDE", 90):
        (path := tmp_path / f"{point}.wav").write_bytes(wav(hertz))
        rows.append(
            {"point": point, "direction": "H", "recording": path, "bearing": "6205", "unit": "g"}
        )
    with cbr.open(plant) as base:
        base.add(
            inspection=rows, diagnosis="rub", rpm=1480, bpfo=3.585, technician="Ann", cost="120 EUR"
        )
    page = web.get("/cases/37").text
    assert all(
        text in page for text in ("PDE horizontal", "6205", "3.585", "1480", "Ann", "120 EUR")
    )
    assert web.get(re.search(r'href="([^"]+)">PDE.wav', page)[1]).content == wav(90)
    post(
        web,
        "/cases/37/edit?revision=1",
        {"row:2:recording": ("new.wav", wav(70))},
        **{"_remove:row:1": "yes"},
    )
    assert (case(web, 37)["recording"], case(web, 37)["point"]) == ("new.wav", "PDE")
    post(web, "/cases/37/edit?revision=2", **{"_remove:recording": "yes"})
    assert (case(web, 37)["recording"], "unit" in case(web, 37)["meta"]) == (None, False)


def test_the_speed_of_an_inspection_leaves_a_row_with_its_own_alone(web):
    rows = [
        {"point": point, "rpm": rpm, "velocity (mm/s)": 3}
        for point, rpm in zip("ABC", (1480, 1480, 300), strict=True)
    ]
    web.post("/api/cases", json={"diagnosis": "rub", "inspection": rows})
    post(web, "/cases/37/edit?revision=1", rpm="1490")
    assert (case(web, 37)["rpm"], case(web, 37)["rows"][2]["rpm"]) == (1490, 300)


def test_the_list_has_the_filters_of_the_command(web):
    def listed(**asked):
        return list(
            map(
                int,
                re.findall(
                    r'class="title"><a href="/cases/(\d+)"', web.get("/cases", params=asked).text
                ),
            )
        )

    web.patch("/api/cases/2?revision=1", json={"diagnosis": "", "cost": 900})
    assert listed(no_cause=True) == listed(where="cost>500") == [2]
    assert listed(since="2024-03-02", until="2024-03-03", search="gravel") == [8, 5]
    web.delete("/api/cases/3?revision=1")
    assert listed(state="removed") == listed(state="removed", search="squeals") == [3]


def test_a_maintainer_restores_and_purges(web, serve, plant):
    web.delete("/api/cases/1?revision=1")
    assert "The case is back" in post(web, "/cases/1/restore").text
    assert web.post("/api/cases/1/restore").status_code == 400
    assert post(web, "/cases/1/purge?revision=3").status_code == 400
    assert post(web, "/cases/1/purge?revision=1", yes="true").status_code == 409
    assert "was erased" in post(web, "/cases/1/purge?revision=3", yes="true").text
    assert web.post("/api/cases/2/purge?revision=1").status_code == 400
    assert web.post("/api/cases/2/purge?revision=1&yes=true").json()["cases"] == 1
    assert web.get("/cases/2").status_code == 404
    accounts = Accounts(plant)
    accounts.add("Ana", "technician", "correct horse")
    web.headers["Authorization"] = f"Bearer {accounts.new_token('Ana')}"
    for action in "restore", "purge?revision=1&yes=true":
        assert web.post(f"/api/cases/3/{action}").status_code == 403


@pytest.mark.full
def test_typing_outlasts_a_clash_and_a_reload_and_overwrites_nothing_unseen(page, web, wav):
    page.set_viewport_size(PHONE)
    page.goto(str(web.base_url.join("cases/1/edit")))
    page.get_by_label("Notes").fill("typed slowly")
    page.get_by_label("Severity").first.fill("7 mil")
    web.patch("/api/cases/1?revision=1", json={"notes": "typed quickly", "machine": "P-9"})
    press(page, "Save")
    see(page, "typed quickly")
    page.reload()
    see(page, "typed quickly")
    assert page.locator("[name=notes]").input_value() == "typed slowly"
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    page.get_by_label("Use mine").check()
    page.locator("[name=recording]").set_input_files(upload("a.wav", wav(100)))
    web.patch("/api/cases/1?revision=2", json={"notes": "typed again"})
    press(page, "Save")
    see(page, "typed again")
    page.get_by_label("Keep both").check()
    press(page, "Save")
    see(page, "were merged")
    saved = case(web, 1)
    assert (saved["notes"], saved["machine"]) == ("typed again\ntyped slowly", "P-9")
    assert (saved["severity"], saved["recording"]) == ("7 mil", "a.wav")


@pytest.mark.full
def test_a_lost_reply_and_a_reload_make_no_second_case(page, web):
    def lose(route):
        route.fetch()
        route.abort()

    page.goto(str(web.base_url.join("cases/new")))
    page.locator("[name=diagnosis]").fill("rub")
    page.get_by_label("Symptom").fill("hums")
    page.route("**/cases/new", lose, times=1)
    press(page, "Add the case")
    see(page, "did not answer")
    page.reload()
    press(page, "Add the case")
    see(page, "No second one")
    assert web.get("/api/cases").json()["total"] == 37
