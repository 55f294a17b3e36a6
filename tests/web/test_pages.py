from html.parser import HTMLParser

import pytest

import cbr
from casebase.tables.columns import map_option
from cbr.web.phrasing import for_the_web

MARKUP = """"'><marquee>{{7*7}}$x$</marquee>"""


class Links(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.found = []
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.found += [value for name, value in attributes if name in ("href", "src")]


def crawl(web):
    """Every page that can be reached from the first, without the slow plots."""
    pages, waiting = {}, ["/"]
    while waiting:
        address = waiting.pop()
        if address in pages or address.startswith(("#", "/api/", "data:")):
            continue
        assert address.startswith("/"), "nothing comes from the internet"
        reply = web.get(address, follow_redirects=address == "/")
        assert reply.status_code == 200, address
        pages[address] = reply.text if "html" in reply.headers["Content-Type"] else ""
        waiting += Links(pages[address]).found
    return pages


def test_every_page_of_an_empty_base_works(serve, tmp_path):
    cbr.open(tmp_path / "new.db", create=True).close()
    web = serve(tmp_path / "new.db")
    assert "No answer" in web.post("/diagnose", data={"text": "hums"}, follow_redirects=True).text
    pages = crawl(web)
    assert "This case base is empty" in pages["/"]
    assert {"/import", "/maintain/prune", "/queries/q1/confirm"} <= pages.keys()


def test_pages_show_and_keep_all_of_an_inspection_with_two_findings(serve, plant, wav, tmp_path):
    (sound := tmp_path / "a.wav").write_bytes(wav(50))
    rows = [{"point": point, "recording": sound, "velocity (mm/s)": 3} for point in ("DE", MARKUP)]
    found = {"diagnosis": ["seal leak", "rub"], "repair": ["Tighten", "Shim"]}
    with cbr.open(plant) as base:
        before = base.confirm(base.diagnose(inspection=rows, machine="P-1").query_id, **found)
    web = serve(plant)
    web.post("/diagnose?after=q1", data={"pressure": "2"}, follow_redirects=True).raise_for_status()
    web.post(
        f"/queries/q1/confirm?revision={before.revision}",
        data={"diagnosis": "rub", "outcome": "fixed"},
    )
    web.post(
        f"/cases/37/edit?revision={before.revision + 1}",
        data={"diagnosis": "seal leak", "notes": "wet"},
    )
    with cbr.open(plant) as base:
        after = base.case(37)
    assert (after.evidence, after.findings[0], after.notes) == (
        before.evidence,
        before.findings[0],
        "wet",
    )
    assert after.findings[1].repairs[0].outcome == "fixed"
    pages = crawl(web) | {
        name: web.get(name).text for name in ("/queries/q1", "/queries/q1/confirm")
    }
    for address in "/cases", "/cases/37", "/queries/q1":
        assert "seal leak + rub" in pages[address]
    assert "Shim" in pages["/cases/37"]
    assert "<dt>DE</dt>" in pages["/queries/q2"]
    assert not [address for address, page in pages.items() if "<marquee" in page]
    web.get("/api/cases/37/plot").raise_for_status()


def test_users_text_stays_text_on_every_page(web):
    fields = ("diagnosis", "repair", "machine", "text", "codes", "notes", "severity", MARKUP)
    case = dict.fromkeys(fields, MARKUP)
    web.post("/api/cases", json=case).raise_for_status()
    web.patch("/api/cases/37?revision=1", json={"repair": f"{MARKUP}!", "codes": "1", MARKUP: "a"})
    web.post("/api/machines", json={"machine": MARKUP, "point": MARKUP}).raise_for_status()
    web.post("/api/diagnose", json=case).raise_for_status()
    pages = crawl(web)
    table = {"table": (f"{MARKUP}.csv", f"diagnosis\tx{MARKUP}\na\tx{MARKUP}\n".encode())}
    pages["preview"] = web.post("/import", files=table, follow_redirects=True).text
    pages["error"] = web.post("/diagnose", data={"pressure": MARKUP}).text
    pages["plot"] = web.get("/api/queries/q1/plot").text
    for name in ("/cases/37", "/cases/37/edit", "/queries/q1", "preview", "error", "plot"):
        assert "&lt;marquee&gt;{{7*7}}" in pages[name], name
    assert not [address for address, page in pages.items() if "<marquee" in page]


def test_the_form_follows_the_base(web):
    web.post("/api/cases", json={"diagnosis": "seal leak", "medium": "brine"})
    shown, _, tucked_away = web.get("/diagnose").text.partition("Other evidence")
    assert 'name="number:pressure"' in shown and '<option value="brine">' in shown
    assert 'name="recording"' not in shown and 'name="recording"' in tucked_away


def test_forms_work_without_javascript(web):
    def post(address, **fields):
        return web.post(address, data=fields, follow_redirects=True).raise_for_status().text

    post("/cases/new", diagnosis="loose guard", text="rattles", _name="gap", _value="0.125")
    post("/cases/37/edit?revision=1", diagnosis="loose guard", text="", gap="0.125", notes="a\r\nb")
    case = web.get("/api/cases/37").json()
    assert (case["measurements"], case["text"], case["notes"]) == ({"gap": 0.125}, None, "a\nb")
    assert "1480" in post("/machines/edit", machine="P-1", rpm="1480", alarm="", machine_type="")
    post("/maintain/retention", policy="review")
    post("/diagnose", codes="E101")
    assert "waits for review" in post("/queries/q1/confirm", diagnosis="seal leak", outcome="")
    assert "/cases/38" in web.get("/maintain/review").text
    assert "Nothing to review" in post("/maintain/review?case=38&decision=accept&queue=true")
    assert "merged loose guard into rattle" in post(
        "/maintain/merge", name="loose guard", into="rattle"
    )
    post("/queries/purge", days=0)
    assert "removed case 38" in post("/cases/38/remove?revision=2")


def test_a_failed_import_can_be_mended_without_uploading_again(web):
    def upload(text):
        return web.post("/import", files={"table": ("t.csv", text)}).headers["Location"]

    def run(draft, **fields):
        web.post(f"{draft}?run=true", data=fields)
        while "data-working" in (page := web.get(draft).text):
            pass
        return page

    assert "Added 1 case" in run(upload(b"id,diagnosis,codes\n7,a,X\n"))
    draft = upload(b"id,diagnosis,codes\n7,b,X\n")
    assert "is already case" in web.get(draft).text
    assert "Added" not in run(draft)
    assert "1 updated" in run(draft, update="true")


def test_a_read_only_base_answers_and_offers_no_change(serve, plant):
    plant.chmod(0o444)
    web = serve(plant)
    assert "not kept" in web.post("/diagnose", data={"codes": "E101"}).text
    assert "Add a case" not in web.get("/cases").text
    refusal = web.post("/api/cases", json={"diagnosis": "a", "codes": "X"}).json()["detail"]
    assert "read-only" in refusal and str(plant.parent) not in refusal


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        (f"If so, give {map_option('Tag', 'machine')}.", "If so, map “Tag” to machine."),
        (
            "Try " + map_option("Joe's note", "text") + " " + map_option("Fix", "repair"),
            "Map “Joe's note” to text, and “Fix” to repair",
        ),
        ("a.db has no case 9. `cbr list` shows the cases.", "a.db has no case 9."),
    ],
)
def test_messages_name_no_command_line(message, expected):
    assert for_the_web(message) == expected


def test_the_chosen_model_gives_its_opinion_and_its_report(web, plant, cli):
    assert web.get("/api/models/report").status_code == 404
    cli("models", "rank", plant, "--model", "knn", "--trials", "0", "--timeout", "200")
    cli("models", "use", plant, "best")
    asked = {"temperature": 90, "pressure": 5, "codes": "E305", "text": "squeals and runs hot"}
    opinion = web.post("/api/diagnose", json=asked).json()["second_opinion"]
    assert opinion["diagnosis"] == "dry bearing"
    assert "Second opinion" in web.get("/queries/q1").text
    assert 'src="/api/models/report"' in web.get("/maintain/models").text
    assert opinion["model"] in web.get("/api/models/report").text
