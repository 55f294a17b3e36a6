from pathlib import Path

import numpy as np
import pytest

from cbr.engine.base import Base
from cbr.engine.extraction import Extractor
from cbr.engine.trend import trend_of
from cbr.plots.trend import trend_figure
from cbr.plots.waterfall import waterfall_figure


@pytest.fixture
def months(cli, history, hum, write_spectrum):
    """At P-10, 1× grows fivefold beside a steady vane tone: in waveforms, then in a spectrum."""
    for month, level in ((1, 1.0), (2, 2.0)):
        hum(f"r/2025-0{month}-01/P-10_DE_H.wav", {1: level, 6: 0.5}, month)
        hum(f"r/2025-0{month}-01/P-10_DE_A.wav", {1: 0.4, 6: 0.5}, month + 5)
    cli("route", history, "r", "--set", "unit=m/s2")
    write_spectrum("2025-03-01/P-10_DE_H.csv", {1: 5.0, 6: 0.5})
    cli("route", history, "2025-03-01")
    return history


def test_a_tone_that_grew_fivefold_plots_fivefold_and_a_steady_one_flat(cli, months):
    Path("levels.csv").write_text(
        "machine,point,direction,date,velocity (in/s)\nP-10,DE,H,2025-04-01,0.3"
    )
    cli("route", months, "levels.csv")
    with Base.open(months) as base:
        charts = {
            axes.get_title("left"): axes for axes in trend_figure(trend_of(base, "P-10")).axes
        }
    horizontal = {
        title: next(line.get_ydata() for line in axes.lines if line.get_marker() == "o")
        for title, axes in charts.items()
        if title.endswith("mm/s")
    }
    assert horizontal["1×, mm/s"] == pytest.approx([1, 2, 5], rel=0.05)
    assert horizontal["vane pass, mm/s"] == pytest.approx([0.5] * 3, rel=0.05)
    assert horizontal["velocity, mm/s"] == pytest.approx([1.12, 2.06, 5.02, 7.62], rel=0.05)
    assert charts["1×, mm/s"].get_ylim() == charts["vane pass, mm/s"].get_ylim()
    limits = [line.get_ydata()[0] for line in charts["velocity, mm/s"].lines[2:]]
    assert limits == [4.5, 7.1]


def test_a_waterfall_has_one_scale(cli, months):
    with Base.open(months) as base:
        [axes] = waterfall_figure(base, "P-10").axes
    assert (axes.get_title("left"), axes.get_ylabel()) == ("P-10, DE horizontal", "mm/s RMS")
    heights = [np.ptp(line.get_ydata()) for line in axes.lines[:3]]
    assert heights == pytest.approx([5, 2, 1], rel=0.1)
    ask = "trend", months, "--machine", "P-10", "--waterfall"
    assert "horizontal" not in cli(*ask, "w.svg", "--direction", "a").out
    assert "P-10, DE axial" in Path("w.svg").read_text("utf-8")
    assert "'axial', 'horizontal'" in cli(*ask, "w.svg", "--direction", "V", fails=True).err
    assert "named twice" in cli(*ask, "w.svg", "--plot", "w.svg", fails=True).err


def test_kept_levels_are_not_measured_again_even_once_confirmed(cli, months, monkeypatch):
    both = ["--diagnosis", "unbalance", "--repair", "Balance"]
    both += ["--diagnosis", "looseness", "--repair", "Tighten"]
    cli("confirm", months, "q2", *both)
    monkeypatch.delattr(Extractor, "query")
    with Base.open(months) as base:
        trend = trend_of(base, "P-10", direction="H")
    assert [each.diagnosis for each in trend.readings] == [None, "unbalance + looseness", None]
    assert [each.repair for each in trend.repairs] == ["Balance", "Tighten"]


def test_cases_readings_and_repairs_in_order(cli, history, record):
    ask = "diagnose", history, "--recording", record("new.wav", "outer race", 20)
    for _ in range(2):
        cli(*ask, "--machine", "P-101", "--set", "point=NDE", "--set", "date=2024-12-24")
    cli("add", history, "--machine", "P-101", "--codes", "E1", "--diagnosis", "jam")
    run = cli("trend", history, "--machine", "p-101", "--json")
    assert "leaves out 1 case without a date" in run.err
    assert [event["date"] for event in run.json] == sorted(event["date"] for event in run.json)
    readings = [event for event in run.json if event["kind"] == "reading"]
    assert [each["query_id"] for each in readings] == [None] * 9 + ["q2"]
    assert len(run.json) - len(readings) == 6
    healthy, spalled, unbalanced = readings[:3]
    assert spalled["fault_lines"]["outer-race"] > healthy["fault_lines"]["outer-race"] + 10
    assert unbalanced["velocity_rms"] > 3 * healthy["velocity_rms"]
    assert unbalanced["tones"]["1×"] > 3 * healthy["tones"]["1×"]
    assert not list(Path().glob("*.png"))

    cli("trend", history, "--machine", "P-101", "--plot", "trend.svg")
    drawn = Path("trend.svg").read_text("utf-8")
    for text in (
        "P-101, NDE",
        "velocity, mm/s",
        "overall, as recorded",
        "2024-02-01  Mend outer race",
    ):
        assert text in drawn
    assert "'DE', 'NDE'" in cli("trend", history, "--machine=P-101", "--point=x", fails=True).err


def test_a_machine_without_readings(cli, plant):
    assert "no dated recordings" in cli("trend", plant, "--machine", "F-201", fails=True).err
    assert "Did you mean 'F-201'" in cli("trend", plant, "--machine", "F201", fails=True).err
