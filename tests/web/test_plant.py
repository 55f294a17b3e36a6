"""The overview, a machine's page, and uploading a route."""

import io
import re
import zipfile

import openpyxl
import pytest

from cbr.web.accounts import Accounts
from tests.web.in_browser import PHONE, press, see

INLINE = {"X-Inline": "1"}
LEVELS = b"machine,point,velocity (mm/s)\nF-201,DE,3.5\nF-202,DE,1\n"


def route(web, *files, address="/api/routes", **fields):
    return web.post(address, files=[("files", each) for each in files], data=fields)


def names_on(page):
    return re.findall(r'href="/machines/show\?machine=([^"]+)"', page.text)


def test_a_routes_alarm_comes_first_on_the_plant_and_has_a_page(web):
    report = route(web, ("2025-04-07/levels.csv", LEVELS)).json()
    first = report["machines"][0]
    assert (first["machine"], first["priority"], first["date"]) == ("F-201", "alarm", "2025-04-07")
    assert names_on(web.get("/plant"))[0] == "F-201"
    plant = web.get("/api/plant").json()
    assert (plant["total"], plant["counts"]["alarm"]) == (6, 1)
    assert plant["machines"][0] == web.get("/api/machines/condition?machine=f-201").json()
    assert plant["machines"][0]["is_stale"]
    page = web.get("/machines/show?machine=F-201").text
    assert "Over the alarm limit" in page and f'href="/queries/{first["query_id"]}"' in page
    assert route(web, ("2025-04-07/levels.csv", LEVELS)).json()["machines"][0] == first


def test_paging_and_searching_reach_every_machine(web):
    rows = "".join(f"X-{number},DE,{1 + number / 10}\n" for number in range(40))
    route(web, ("levels.csv", f"machine,point,velocity (mm/s)\n{rows}".encode()))
    pages = [names_on(web.get("/plant", params={"page": page})) for page in (1, 2, 9)]
    assert (len({*pages[0], *pages[1]}), pages[0][0], pages[2]) == (44, "X-39", pages[1])
    assert names_on(web.get("/plant?search=x-3&condition=trip")) == [
        f"X-{number}" for number in range(39, 34, -1)
    ]
    assert len(web.get("/api/plant?size=30&page=2").json()["machines"]) == 14
    assert web.get("/api/plant?condition=red").status_code == 400


def test_a_long_timeline_is_paged_and_the_list_of_cases_is_as_it_was(web):
    rows = "".join(f"P-1,DE,2025-{1 + n // 28:02}-{1 + n % 28:02},1.{n}\n" for n in range(40))
    table = f"machine,point,date,velocity (mm/s)\n{rows}".encode()
    web.post("/api/routes", files={"table": ("round.csv", table)})
    events = web.get("/api/machines/events?machine=P-1&size=100").json()
    assert (events["total"], len(events["events"])) == (40 + 9 + 9, 58)
    pages = [web.get("/machines/show", params={"machine": "P-1", "page": n}).text for n in (1, 2)]
    assert [each.count('<li class="of-') for each in pages] == [50, 8]
    assert len(web.get("/api/machines/timeline?machine=P-1").json()) == 9


def test_what_is_typed_holds_for_all_files_and_a_bad_one_holds_up_nothing(web, wav):
    files = [
        ("round/K-1_DE_H.wav", wav(50)),
        ("round/K-2_DE_H.wav", b"RIFF"),
        ("round/.x.wav", b""),
    ]
    report = route(web, *files, unit="g", date="2025-04-07", set="rpm=1480").json()
    assert (report["readings"], len(report["problems"])) == (2, 1)
    assert report["problems"][0].startswith("K-2_DE_H.wav")
    [read] = [each for each in report["machines"] if each["query_id"]]
    assert (read["machine"], read["date"]) == ("K-1", "2025-04-07")
    assert read["velocity_rms"] > 0


def test_a_zipped_route_is_as_its_folder(web):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("2025-04-07/levels.csv", LEVELS)
    first = route(web, ("round.zip", content.getvalue())).json()["machines"][0]
    assert (first["machine"], first["date"]) == ("F-201", "2025-04-07")


def test_a_table_among_the_files_that_it_lists_is_the_route(web, wav):
    table = b"machine,recording,unit\nK-1,data/a.wav,g\n"
    report = route(web, ("round/list.csv", table), ("round/data/a.wav", wav(50))).json()
    assert ([each["machine"] for each in report["machines"]], report["problems"]) == (["K-1"], [])


def test_names_lead_to_no_file_of_the_server(web, wav, tmp_path):
    (there := tmp_path / "K-1_DE.wav").write_bytes(wav(50))
    table = f"machine,recording\nK-1,{there}\nK-2,b.wav\n".encode()
    files = [("table", ("round.csv", table)), ("files", (f"../..{tmp_path}/b.wav", wav(60)))]
    [problem] = web.post("/api/routes", files=files).json()["problems"]
    assert "was not uploaded" in problem
    assert not (tmp_path / "b.wav").exists()
    assert route(web, ("K-3_DE.wav", wav(70)), set=f"series={there}").status_code == 400


@pytest.mark.parametrize(
    ("files", "fields", "told"),
    [
        ({"files": ("", b"")}, {}, "Choose the route's folder"),
        ({"files": ("photo.jpg", b"x")}, {}, "None of these files"),
        ({"table": ("a.csv", LEVELS)}, {"unit": "g"}, "each row gives its own unit"),
        ({"files": ("K-1_DE.wav", b"x")}, {"rpm": "fast"}, "fast"),
        ({"files": ("K-1_DE.wav", b"x")}, {"set": "bearing"}, "NAME=VALUE"),
    ],
)
def test_a_mistake_is_told_in_the_form(web, files, fields, told):
    reply = web.post("/api/routes", files=files, data=fields, headers=INLINE)
    assert (reply.status_code, told in reply.json()["detail"]) == (400, True)
    assert web.get("/api/plant").json()["total"] == 4


def test_a_viewer_gets_the_report_but_keeps_nothing(serve, plant):
    accounts = Accounts(plant)
    accounts.add("vera", "viewer", None)
    web = serve(plant)
    web.headers["Authorization"] = f"Bearer {accounts.new_token('vera')}"
    assert "not kept" in web.get("/route").text
    assert route(web, ("levels.csv", LEVELS)).status_code == 403
    report = route(web, ("levels.csv", LEVELS), address="/api/routes?keep=false").json()
    assert (report["kept"], report["machines"][0]["query_id"]) == (False, None)
    assert web.get("/api/plant").json()["total"] == 4
    assert "Nothing was kept" in web.get(f"/route/{report['id']}").text


def test_the_report_can_be_downloaded(web):
    key = route(web, ("2025-04-07/levels.csv", LEVELS)).json()["id"]
    page = web.get(f"/api/routes/{key}/report")
    assert "F-201: alarm" in page.text
    assert 'filename="route-report-2025-04-07.html"' in page.headers["content-disposition"]
    book = web.get(f"/api/routes/{key}/report?format=xlsx").content
    assert "F-201" in str([*openpyxl.load_workbook(io.BytesIO(book)).active.values])
    assert web.get("/api/routes/gone/report").status_code == 404


@pytest.mark.full
def test_from_a_folder_to_the_machines_page_on_a_phone(web, page, tmp_path):
    (folder := tmp_path / "2025-04-07").mkdir()
    (folder / "levels.csv").write_bytes(LEVELS)
    page.set_viewport_size(PHONE)
    page.goto(f"{web.base_url}/plant")
    press(page, "Upload a route")
    page.get_by_label("The route's folder").set_input_files(folder)
    press(page, "Diagnose the route")
    see(page, "F-201")
    for link, text in [("plant", "worst first"), ("F-201", "Over the alarm limit")]:
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
        press(page, link)
        see(page, text)
    see(page, "2025-04-07 · Reading")
