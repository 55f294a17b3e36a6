"""Captures, sheets and what a file lost, wherever a file is read."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import cbr
from casebase.model import Attachment, Case, Evidence, RecordingFile
from tests.casebase.read.writers import FILES, csv, phone, wave, xlsx

pytestmark = pytest.mark.full
T = np.arange(2000) / 2000
GAP = "100 samples are missing"


@pytest.fixture
def book(shell):
    sheets = {
        title: [["time", "acc (g)"], *zip(T, wave(T * n), strict=True)]
        for n, title in enumerate(("DE", "NDE"), 1)
    }
    Path("book.xlsx").write_bytes(xlsx(**sheets))
    return "book.xlsx"


def sheets_in(path):
    with cbr.open(path) as base:
        return [base.case(n).evidence.attachments[0].sheet for n in (1, 2, 3)]


@pytest.mark.parametrize("kind", ["recording", "series"])
def test_a_sheet_is_chosen_and_kept(shell, cli, book, kind):
    assert "--sheet" in shell.refused("add", f"--{kind}", book, "--diagnosis", "x")
    shell("add", f"--{kind}", book, "--sheet", "DE", "--diagnosis", "slow")
    shell.load(f"diagnosis,{kind},sheet\nfast,{book},NDE\n")
    with cbr.open(shell.path) as base:
        base.add(diagnosis="other", **{kind: book}, sheet="NDE")
    shell("edit", "3", "--sheet", "DE")
    shell("edit", "3", "--repair", "none")
    assert sheets_in(shell.path) == ["DE", "NDE", "DE"]
    assert shell.ask(f"--{kind}", book, "--sheet", "NDE")["cases"][0]["diagnosis"] == "fast"
    shell("export", "out")
    cli("import", "copy.db", "out/cases.csv")
    assert sheets_in("copy.db") == ["DE", "NDE", "DE"]


def test_inspect_and_route_take_a_sheet(shell, cli, book):
    assert cli("inspect", book, "--sheet", "NDE", "--json").json[0]["sample_rate"] == 2000
    shell("add", "--recording", book, "--sheet", "DE", "--diagnosis", "slow")
    Path("round").mkdir()
    shutil.copy(book, "round")
    assert "round" not in shell("route", "round", "--sheet", "NDE").err


def test_without_a_file_a_sheet_is_a_measurement(shell):
    shell.load("diagnosis,sheet\nburr,1.5\ncrack,3\n")
    assert shell.listed(field="measurements") == [{"sheet": 1.5}, {"sheet": 3}]


def test_a_capture_is_chosen_and_kept(shell):
    file = FILES / "lvm_snapshots.lvm"
    assert "3 captures" in shell.refused("add", "--recording", file, "--diagnosis", "x")
    shell.load(f"diagnosis,recording,channel\nfirst,{file},capture 1\nlast,{file},capture 3/acc\n")
    answer = shell.ask("--recording", file, "--set", "channel=capture 3")
    assert answer["cases"][0]["diagnosis"] == "last"


def test_every_way_in_says_what_was_lost(shell):
    Path("round").mkdir()
    file = shutil.copy(FILES / "lvm_gap.lvm", "round")
    Path("round/fan.m4a").write_bytes(phone(wave(np.arange(32_000) / 16_000) / 2, "ipod", "aac"))
    Path("t.csv").write_text(f"diagnosis,machine,date,recording\nwear,P-1,2025-05-05,{file}\n")
    assert GAP in shell("add", "--recording", file, "--diagnosis", "wear").err
    assert GAP in shell("import", "t.csv").err
    assert GAP in shell("import", "t.csv", "--readings").err
    assert GAP in " ".join(shell.ask("--recording", file)["warnings"])
    said = " ".join(shell("route", "round").err.split())
    assert GAP in said
    assert "lossy sound" in said


def test_a_base_with_files_that_are_now_refused_opens_whole(shell, cli):
    good = Attachment.from_bytes("good.csv", csv("time,acc (g)\n", T, wave(T)))
    files = [
        Attachment.from_path(FILES / n) for n in ("lvm_snapshots.lvm", "tdms_unknown_scale.tdms")
    ]
    with cbr.open(shell.path) as base, base.changing("add") as change:
        for number, file in enumerate([*files, good]):
            evidence = Evidence(recording=RecordingFile(file))
            change.add(Case(replace(evidence, text=f"noise {number}"), f"fault {number}"))
    for _ in range(2):  # the second time with cached features
        answer = shell.ask("--recording", FILES / "lvm_gap.lvm")
        assert answer["cases"][0]["id"] == 1
        assert "2 stored cases (1, 2)" in " ".join(answer["warnings"])
    assert shell.ask("--text", "noise 1")["cases"][0]["id"] == 2
    assert "PieceWisePolynomial" in shell("show", "2").err
    shell("edit", "1", "--set", "channel=capture 2")
    assert "1 stored case (2)" in " ".join(
        shell.ask("--recording", FILES / "lvm_gap.lvm")["warnings"]
    )


def test_spectra_and_overall_levels(shell):
    shell("add", "--spectrum", FILES / "spectrum.csv", "--set", "rpm=1480", "--diagnosis", "x")
    for name in ("spectrum.csv", "spectrum_cpm.csv"):
        for option in ("--spectrum", "--recording"):
            answer = shell.ask(option, FILES / name, "--set", "rpm=1480")
            assert answer["condition"]["velocity_rms"] == pytest.approx(6.4, abs=0.3)
    priorities = {v["machine"]: v["priority"] for v in shell.json("route", FILES / "overall.csv")}
    assert priorities["P-104"] in ("alarm", "trip")
    assert priorities["P-105"] in ("ok", "partial")
