"""What a page says names its own boxes and buttons: no command, option or internal name."""

import ast
import io
import re
import tarfile
import zipfile
from pathlib import Path

import pytest

import cbr
from cbr.web.phrasing import for_a_page

ROOT = Path(cbr.__file__).parent.parent
INLINE = {"X-Inline": "1"}
FOREIGN = re.compile(
    r"(?<![\w-])--[a-z]|\bcbr [a-z]|`|” option|COLUMN=|Input should|Field required"
)
INTERNAL = re.compile(r"(?<![\w'.])[a-z]+(_[a-z]+)+\b(?!\.\w)|\b(bpfo|bpfi|bsf|ftf)\b")
# No page leads into these, or their texts are for whoever starts the server or writes a script.
NOT_ON_PAGES = re.compile(
    r"cbr/(cli|monitor|evaluate|simulate|web/api/(?!media))|cbr/models/(?!opinion|trained)"
    r"|cbr/(cluster|classifier|features/sentence_model|plant/bearing_table)\.py"
    r"|cbr/engine/(demo|repeats|settings|words)\.py|cbr/web/(accounts|import_words|phrasing|site)\.py"
    r"|cbr/retrieve/(reduction|search)|casebase/(logs|store/connection)"
)
FOR_THE_KEEPER = ("This server does not go by", "Serving through a proxy", "--set is for a folder")


def sentences(path):
    """The texts of a module that hold a sentence, with a stand-in for each value."""
    nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
    skipped = {node.value for node in nodes if isinstance(node, ast.Expr)}
    skipped |= {part for n in nodes if isinstance(n, ast.JoinedStr) for part in n.values}
    for node in nodes:
        parts = node.values if isinstance(node, ast.JoinedStr) else [node]
        if node not in skipped and isinstance(node, ast.JoinedStr | ast.Constant):
            text = "".join(str(p.value) if isinstance(p, ast.Constant) else "7" for p in parts)
            if re.search(r"[a-z] [a-z`-]", text) and not re.search(r"SELECT|INSERT|UPDATE", text):
                yield text


def test_no_message_that_a_page_can_show_names_a_command_or_an_option():
    paths = [path for package in ("cbr", "casebase") for path in (ROOT / package).rglob("*.py")]
    shown = [
        (path.name, for_a_page(text))
        for path in paths
        if not NOT_ON_PAGES.match(path.relative_to(ROOT).as_posix())
        for text in sentences(path)
        if not text.startswith(FOR_THE_KEEPER)
    ]
    assert len(shown) > 500
    assert [each for each in shown if FOREIGN.search(each[1])] == []
    assert [each for each in shown if re.search(r"[a-z]\(s\) ", each[1])] == []


def test_no_template_counts_in_the_plural_alone():
    plural = re.compile(r"\|(thousands|length) }} (active )?[a-z]+[^su\W]s\b.*")
    found = [
        (path.name, each[0])
        for path in (ROOT / "cbr/web/templates").iterdir()
        for each in plural.finditer(path.read_text(encoding="utf-8"))
    ]
    assert found == []


@pytest.mark.parametrize("address", ["/diagnose", "/cases/new", "/machines/edit"])
def test_a_bad_value_in_any_box_is_refused_in_the_words_of_the_form(web, wav, address):
    boxes = set(re.findall(r'<input name="([^"_][^"]*)"', web.get(address).text)) - {"machine"}
    refusals = []
    for box in boxes:
        for value in ("1,480", "-3", "fast"):
            fields = {"machine": f"M{box}{value}", box: value}
            fields |= {"diagnosis": "seal leak"} if address == "/cases/new" else {}
            files = {} if "machines" in address else {"recording": ("a.wav", wav(100))}
            reply = web.post(address, data=fields, files=files, headers=INLINE)
            if reply.status_code >= 400:
                refusals.append(reply.json()["detail"].replace(fields["machine"], "M"))
    assert len(refusals) > 10
    assert [each for each in refusals if FOREIGN.search(each) or INTERNAL.search(each)] == []
    assert [each for each in refusals if re.search(r"\b(row|column|table)\b", each)] == []


def test_an_ambiguous_number_is_shown_both_ways(web):
    reply = web.post("/diagnose", data={"rpm": "1,480", "codes": "E101"}, headers=INLINE).json()
    assert reply == {
        "detail": "Shaft speed: '1,480' can be read in two ways. Write 1480 or 1.48.",
        "field": "rpm",
    }
    assert web.post("/api/diagnose", json={"rpm": "1,480"}).json()["detail"].startswith("rpm: ")
    assert web.post("/diagnose", data={"number:pressure": "2,5"}).status_code == 303


def test_the_users_own_words_stay():
    message = "run_sample_rate.csv has no channel 'sample_rate'. Choose from 'bpfo'."
    assert for_a_page(message) == message


@pytest.mark.parametrize(
    ("address", "words"),
    [
        ("/cases/x", "'x' is not a whole number."),
        ("/cases?page=0", "'0' is not 1 or more."),
        ("/machines/show", "Part of this address is missing."),
        ("/sign-out", "This address belongs to a button"),
    ],
)
def test_a_bad_address_is_explained(web, address, words):
    assert web.get(address, headers=INLINE).json()["detail"].startswith(words)


def zipped(*names):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name in names:
            archive.writestr(name, "1,2\n" * 50)
    return content.getvalue()


NOISE = bytes(range(256)) * 4
MISTAKES = {
    "IMG_1.jpg": (b"\xff\xd8\xff\xe0\0\x10JFIF" + NOISE, "a picture"),
    "renamed.wav": (b"\x89PNG\r\n\x1a\n" + NOISE, "a picture"),
    "IMG_2.heic": (b"\0\0\0\x18ftypheic" + NOISE, "a picture"),
    "screen.webp": (b"RIFF\0\4\0\0WEBPVP8 " + NOISE, "a picture"),
    "report.pdf": (b"%PDF-1.7\n1 0 obj\n", "a PDF document"),
    "round.zip": (zipped("a.csv"), "an archive"),
    "round.tar": (tarfile.TarInfo("a.csv").tobuf(), "an archive"),
    "report.docx": (zipped("[Content_Types].xml", "word/document.xml"), "a text document"),
    "talk.pptx": (zipped("[Content_Types].xml", "ppt/presentation.xml"), "a presentation"),
}


@pytest.mark.parametrize("name", MISTAKES)
def test_a_file_given_by_mistake_is_told_what_it_is_and_what_is_wanted(web, name):
    content, kind = MISTAKES[name]
    for address, box, wanted in [
        ("/diagnose", "recording", "a recording"),
        ("/diagnose", "spectrum", "a recording or spectrum"),
        ("/diagnose", "series", "a table"),
        ("/api/machines/import", "table", "a table"),
    ]:
        detail = web.post(address, files={box: (name, content)}, headers=INLINE).json()["detail"]
        assert f"{name} is {kind}" in detail
        assert f"What is needed is {wanted}" in detail


def test_a_recording_is_no_table(web, wav):
    detail = web.post("/api/import", files={"table": ("a.wav", wav(100))}).json()["detail"]
    assert detail.startswith("a.wav is a recording.")
