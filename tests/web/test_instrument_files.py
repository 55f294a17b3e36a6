"""Sheets, captures and what a file lost, through the forms."""

from tests.casebase.read.writers import FILES, wave, xlsx


def upload(name):
    return {"recording": (name, (FILES / name).read_bytes())}


def test_a_capture_is_asked_for_and_chosen(web):
    assert "as its “Channel”" in web.post("/diagnose", files=upload("lvm_snapshots.lvm")).text
    page = web.post(
        "/diagnose",
        data={"channel": "capture 2"},
        files=upload("lvm_snapshots.lvm"),
        follow_redirects=True,
    )
    assert "only capture 2 was read" in page.text


def test_a_sheet_is_asked_for_and_chosen(web):
    rows = [["time", "acc"], *((n / 2000, wave(n / 2000)) for n in range(2000))]
    files = {"recording": ("book.xlsx", xlsx(DE=rows, NDE=rows))}
    assert "as its “Sheet”" in web.post("/diagnose", files=files).text
    assert 'name="field:sheet"' in web.get("/diagnose").text
    assert web.post("/diagnose", data={"field:sheet": "NDE"}, files=files).status_code == 303


def test_a_gap_is_said_of_a_query_and_of_a_new_case(web):
    for address, data in (("/diagnose", {}), ("/cases/new", {"diagnosis": "rubbing"})):
        page = web.post(address, data=data, files=upload("lvm_gap.lvm"), follow_redirects=True)
        assert "100 samples are missing" in page.text
