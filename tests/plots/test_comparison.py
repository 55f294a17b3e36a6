from dataclasses import replace

import numpy as np
import pytest

from casebase.inspection import joined
from casebase.model import (
    ENVELOPE_SPECTRUM,
    SPECTRUM,
    VELOCITY,
    Attachment,
    Case,
    Evidence,
    Finding,
    Observation,
    RecordingFile,
)
from cbr.answer import FoundFault, SimilarCase
from cbr.engine.base import Base
from cbr.features.recording import envelope_spectrum, spectrum
from cbr.plots.comparison import case_figure, comparison_figure
from cbr.plots.comparison_series import alignment
from cbr.plots.figures import svg
from cbr.simulate.vibration import RATE, SimulatedMachine, simulate


def bump(length, centre):
    return np.exp(-(((np.linspace(0, 1, length) - centre) / 0.05) ** 2))


def series(header, *columns):
    rows = [",".join(map(str, row)) for row in zip(*columns, strict=True)]
    return Attachment.from_bytes("cycle.csv", "\n".join([header, *rows]).encode())


def titles(figure):
    return [part.get_suptitle() for part in figure.subfigs[1:]]


@pytest.fixture(scope="module")
def spalled():
    machine = SimulatedMachine()
    return machine.evidence("spalled", RATE, simulate(machine, "outer race", seconds=2.0))


@pytest.mark.parametrize("narrow", [False, True])
def test_every_shared_kind_is_drawn(spalled, narrow):
    query = replace(
        spalled,
        series=series("Flow,only here", bump(80, 0.4), bump(80, 0.5)),
        codes=("E1", "E2"),
        text="a $loud$ growl",
        measurements={"heat": 70.0, "oil": "dark", "unshared": 1.0},
    )
    case = replace(
        spalled,
        series=series("flow", bump(900, 0.5)),
        codes=("e1", "E3"),
        text="Growl.",
        measurements={"heat": -5.0, "oil": "clear"},
    )
    figure = comparison_figure(query, case, medium="phone" if narrow else "screen")
    kinds = " ".join(title.split()[0].strip(",") for title in titles(figure))
    assert kinds == "Waveform Spectrum Envelope Flow Measurements Codes Words"
    assert (figure.get_figwidth() < 4) == narrow
    drawn = svg(figure).decode()
    for text in ("In both: E1", "Only in the case: E3", "a $loud$", "In both: growl", "clear"):
        assert text in drawn
    assert "unshared" not in drawn


def test_the_outer_race_mark_stands_on_the_envelope_peak(spalled):
    axes = comparison_figure(spalled, spalled).subfigs[3].axes[0]
    orders, heights = axes.lines[0].get_data()
    marks = [segment[0, 0] for segment in axes.collections[0].get_segments()]
    assert marks[0] == spalled.orders["bpfo"]
    assert np.abs(orders[np.argmax(heights)] / marks - 1).min() < 0.02


def test_without_a_speed_the_axes_are_in_hertz(spalled):
    brief = simulate(SimulatedMachine(), "healthy", seconds=0.15)
    figure = comparison_figure(
        spalled, replace(SimulatedMachine().evidence("a", RATE, brief), rpm=None)
    )
    assert [axes.get_xlabel() for axes in figure.axes] == ["seconds", "Hz", "Hz"]


def test_a_ramp_is_drawn_in_orders(spalled):
    machine = SimulatedMachine()
    samples = simulate(machine, "outer race", seconds=3, rate=4 * RATE)
    at = 4 * np.cumsum(np.linspace(0.85, 1.15, 3 * RATE))
    ramp = np.interp(at, np.arange(len(samples)), samples).astype(np.float32)
    figure = comparison_figure(machine.evidence("a", RATE, ramp), None)
    orders, heights = figure.axes[2].lines[0].get_data()
    assert orders[heights.argmax()] / machine.orders["bpfo"] % 1 == pytest.approx(0.99, abs=0.02)
    assert heights.max() > 15


def test_the_alignment_joins_two_peaks():
    query, case = bump(100, 0.4), bump(120, 0.5)
    path = alignment(query[:, None], case[:, None])
    assert np.abs(path[path[:, 0] == query.argmax(), 1] - case.argmax()).min() <= 1


def test_evidence_with_nothing_in_common_says_so():
    figure = comparison_figure(Evidence(codes=("E1",)), Evidence(text="hot"))
    assert "share no evidence" in titles(figure)[0]


def test_plot_shows_the_best_case_or_the_query_alone(cli, tmp_path):
    cli("add", "plant.db", "--codes", "E1 E2", "--diagnosis", "jam")
    cli("diagnose", "plant.db", "--codes", "E1", "--plot", "found.svg")
    assert "Case 1: jam" in (tmp_path / "found.svg").read_text("utf-8")
    cli("diagnose", "plant.db", "--text", "hot", "--plot", "alone.svg")
    assert "No stored case can be compared" in (tmp_path / "alone.svg").read_text("utf-8")
    assert ".png" in cli("diagnose", "plant.db", "--codes", "E1", "--plot", "a.db", fails=True).err


def spectrum_file(signal, kind, unit):
    hz, level = (spectrum if kind == SPECTRUM else envelope_spectrum)(signal, RATE)
    level = level if kind == SPECTRUM else 10 ** (level / 20)
    rows = [f"frequency (Hz),amplitude ({unit})", *map("{},{}".format, hz, level)]
    file = Attachment.from_bytes(f"{kind}.csv", "\n".join(rows).encode())
    return Observation(kind, RecordingFile(file))


def test_spectra_are_drawn_against_a_waveform(spalled):
    signal = simulate(SimulatedMachine(), "outer race", seconds=2.0)
    files = [spectrum_file(signal, kind, "m/s2 rms") for kind in (SPECTRUM, ENVELOPE_SPECTRUM)]
    figure = comparison_figure(replace(spalled, observations=files), spalled)
    panels = dict(zip((t.split()[0] for t in titles(figure)), figure.axes, strict=True))
    assert "Waveform" not in panels
    theirs, ours = (line.get_ydata().max() for line in panels["Spectrum"].lines[:2])
    assert ours == pytest.approx(theirs, rel=0.01)
    orders, heights = panels["Envelope"].lines[0].get_data()
    turns = orders[heights.argmax()] / spalled.orders["bpfo"]
    assert turns == pytest.approx(round(turns), abs=0.04)


def test_an_overall_level_is_drawn_against_a_waveform(spalled):
    figure = comparison_figure(Evidence(measurements={VELOCITY: 11.2}), spalled)
    ours, theirs = (bar.get_height() for bar in figure.axes[0].patches)
    assert (len(figure.axes), ours) == (1, 11.2) and 0 < theirs < 5


def test_an_inspection_is_drawn_at_each_sides_finding(tmp_path):
    machine = SimulatedMachine()

    def inspection(*faults):
        rows = [
            replace(machine.evidence(p, RATE, simulate(machine, fault, seconds=1.5)), point=p)
            for p, fault in zip(("DE", "NDE"), faults, strict=True)
        ]
        return joined(rows)

    found = [Finding("unbalance", point="DE"), Finding("outer race", point="NDE")]
    with Base.open(tmp_path / "plant.db", create=True) as base:
        case = base.add_case(Case(inspection("unbalance", "outer race"), findings=found))
        similar = SimilarCase(case.id, 0.9, 1, "outer race", None, None, [])
        ours = FoundFault("outer race", 0.9, point="DE", shows_in="bearing line")
        figure = case_figure(base, inspection("outer race", "healthy"), similar, finding=ours)
    query, past = (text.get_text() for text in figure.subfigs[0].legends[0].texts)
    assert query.endswith("(DE)") and past.endswith("(NDE)")
    assert "unbalance at DE + outer race at NDE" in past
    assert all(np.abs(line.get_ydata()).max() > 10 for line in figure.axes[-1].lines)
