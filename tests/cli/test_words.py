from pathlib import Path


def test_a_plant_keeps_its_own_glossary(shell):
    shell.load("diagnosis,text\nseal,hyd cyl leak\nbearing,brg hot\n")
    Path("words.csv").write_text("phrase;meaning\nBertha;hyd cyl\nLager;bearing\n")
    assert "2 added" in shell.cli("glossary", "import", shell.path, "words.csv").out
    assert shell.ask("--text", "Lager")["diagnoses"][0]["diagnosis"] == "bearing"
    shell.cli("glossary", "add", shell.path, "lager", "cylinder")
    assert shell.ask("--text", "Lager")["diagnoses"][0]["diagnosis"] == "seal"
    shell.cli("glossary", "remove", shell.path, "Bertha")
    assert shell.cli("glossary", "list", shell.path, "--json").json == [
        {"phrase": "lager", "meaning": "cylinder", "shipped": False}
    ]
    same = shell.cli("glossary", "list", shell.path, "cyl", "--json").json
    assert {"lager", "cyl"} < {entry["phrase"] for entry in same}
    assert "need a word" in shell.cli("glossary", "add", shell.path, "?", "x", fails=True).err


def test_a_code_is_found_however_it_is_written(shell):
    shell.load("diagnosis,codes\nseal,E101\nbearing,0042\n")
    for codes in "E-101", "e 101", "E101/E204":
        assert shell.ask("--codes", codes)["diagnoses"][0]["diagnosis"] == "seal"
    assert shell.ask("--codes", "42")["status"] == "unknown"
