"""A purged case leaves nothing in the file."""

from pathlib import Path

import pytest

import cbr

TABLE = """id,machine,text,diagnosis,repair,series,colour,meta_who
k1,P-1,hums loudly,wear,Grease,,grey,Ann
zqkey,zqmachine,zqtext hums,zqfault,zqrepair,zqfile.csv,zqcolour,zqperson
k3,P-2,drips,leak,New seal,,blue,Bob
"""


@pytest.fixture
def used(shell):
    Path("zqfile.csv").write_text("time,zqsensor\n" + "".join(f"{t},{t}\n" for t in range(20)))
    shell.load(TABLE)
    return shell


def traces(shell):
    data = shell.path.read_bytes().lower()
    words = [
        "key",
        "machine",
        "text",
        "fault",
        "repair",
        "file",
        "colour",
        "person",
        "sensor",
        "note",
        "other",
        "merged",
    ]
    return [word for word in words if f"zq{word}".encode() in data]


def test_its_words_and_bytes_are_gone_and_stay_gone(used):
    used("edit", 2, "--diagnosis", "zqother", "--set", "notes=zqnote")
    used("merge", "zqother", "--into", "zqmerged")
    used("undo")
    used.ask("--text", "zqtext", "--method", "learned")
    used("confirm", used.ask("--text", "hums")["query_id"], "--diagnosis", "wear")
    used("edit", 1, "--set", "notes=seen")
    used("remove", 2)
    assert len(traces(used)) == 12
    assert "--yes" in used.refused("purge", 2)
    used("purge", 2, "--yes")
    assert traces(used) == []
    for options in ((), ("--update",), ("--ignore", "id")):
        assert used.load(TABLE, *options)[0] == 0
    assert traces(used) == []
    assert "purged" in used.refused("restore", 2)
    used("check")
    used("undo")
    used("undo")
    assert used.listed(field="notes") == [None, None, None]
    assert used.ask("--text", "drips")["cases"][0]["id"] == 3


def test_a_confirmed_case_takes_its_query_along_but_not_a_shared_file(used):
    query = used.ask("--text", "zqnote", "--series", "zqfile.csv")["query_id"]
    used("confirm", query, "--diagnosis", "zqother")
    used("purge", 4, "--yes")
    assert {"note", "other", "sensor"} & set(traces(used)) == {"sensor"}
    used("check")
    assert used.json("add", "--diagnosis", "rust", "--text", "red")[0]["id"] == 5


def test_an_open_base_forgets_it(used):
    with cbr.open(used.path) as base:
        base.diagnose(text="hums", colour="grey", method="learned", keep=False)
        assert base.purge(2).files == 1
        assert 2 not in [case.id for case in base.diagnose(text="hums", method="learned").cases]
    assert traces(used) == []


def test_a_removed_case_is_restored_as_it_was(used):
    used("review", 3, "--reject")
    used("remove", 3)
    used("edit", 1, "--set", "notes=seen")
    used("restore", 3)
    assert used.listed("--all", field="state") == ["active", "active", "retired"]
    assert "not removed" in used.refused("restore", 3)
