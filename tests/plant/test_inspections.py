"""A vibration analyst's questions, put to the starter library. All the signals are simulated."""

import shutil
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from scipy.io import wavfile
from scipy.signal import hilbert, welch

import cbr
from casebase.model import DIRECTIONS
from cbr.simulate.inspection import POINTS, Damage, residuals, simulate_visit
from cbr.simulate.vibration import RATE, SimulatedMachine, simulate

FILES = Path(__file__).parents[1] / "fixtures" / "spectra"
SET = SimulatedMachine("set", "pump", 1480, 9, 0.203, vanes=5)
FACTS = {"rpm": 1480, "bearing": "6205", "unit": "m/s2"}
TIME = np.arange(2 * RATE) / RATE


@pytest.fixture
def base(starter_file, tmp_path):
    with cbr.open(shutil.copy(starter_file, tmp_path / "plant.db")) as base:
        yield base


@pytest.fixture
def saved(tmp_path):
    def save(samples):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.wav"
        wavfile.write(path, RATE, np.asarray(samples, np.float32))
        return path

    return save


@pytest.fixture
def visit(saved):
    def rows(*damage, machine=SET, points=POINTS, seed=1):
        signals = simulate_visit(machine, damage, product(points, DIRECTIONS), seed=seed)
        return [
            {"recording": saved(samples), "point": point, "direction": way, **FACTS}
            for (point, way), samples in signals.items()
        ]

    return rows


def shaking(tones, fault="healthy", seed=0):
    """A smooth machine with tones, in mm/s by order."""
    signal = simulate(replace(SET, gain=0.3), fault, seconds=2.0, seed=seed)
    for order, velocity in tones.items():
        omega = 2 * np.pi * order * SET.rpm / 60
        signal = signal + 2**0.5 * velocity / 1000 * omega * np.sin(omega * TIME)
    return signal


def names(answer):
    return [each.diagnosis for each in answer.findings]


def table(path, header, hz, amplitudes):
    np.savetxt(path, np.c_[hz, amplitudes], "%.6g", ",", header=header, comments="")
    return path


def test_two_faults_that_no_case_had_together(base, visit):
    rows = visit(Damage("misalignment", "PDE", 8), Damage("outer race", "MNDE"))
    answer = base.diagnose(inspection=rows)
    found = {each.diagnosis: each for each in answer.findings}
    assert found.keys() == {"misalignment", "outer race"}
    assert found["outer race"].point == "MNDE"
    for name, each in found.items():
        assert each.confidence > 0.6
        assert {case.diagnosis for case in each.cases} == {name}
    assert "bearing" in found["outer race"].repairs[0].repair
    assert "align" in found["misalignment"].repairs[0].repair
    assert names(base.diagnose(inspection=rows[::-1])) == names(answer)
    assert set(names(base.diagnose(inspection=rows[:3] + rows[6:9]))) == found.keys()


def test_a_confirmed_pair_speaks_for_each_fault_and_does_not_drag_in_the_other(base, visit):
    pair = Damage("misalignment", "PDE", 8), Damage("outer race", "PDE")

    def found(*damage, seed):
        answer = base.diagnose(inspection=visit(*damage, points=POINTS[1:3], seed=seed))
        return answer, {each.diagnosis: each for each in answer.findings}

    first, _ = found(*pair, seed=1)
    base.confirm(first.query_id, ["misalignment", "outer race"], repair=["Shim", "New bearing"])
    for seed in (1, 11):
        repairs = {name: f.repairs[0].repair for name, f in found(*pair, seed=seed)[1].items()}
        assert repairs == {"misalignment": "Shim", "outer race": "New bearing"}
    for alone in pair:
        assert list(found(alone, seed=1)[1]) == [alone.fault]


@pytest.mark.parametrize("point", POINTS)
def test_a_bearing_is_told_from_the_neighbours_that_hear_it(base, visit, point):
    [found] = base.diagnose(inspection=visit(Damage("inner race", point), seed=2)).findings
    assert (found.diagnosis, found.point) == ("inner race", point)
    assert point not in found.heard_at


def test_two_bearings_with_a_fault_each(base, visit):
    rows = visit(Damage("outer race", "MNDE"), Damage("inner race", "PNDE"), seed=2)
    found = {(each.diagnosis, each.point) for each in base.diagnose(inspection=rows).findings}
    assert found == {("outer race", "MNDE"), ("inner race", "PNDE")}


def test_both_races_of_one_bearing(base, saved):
    both = shaking({}, "outer race", 3) + shaking({}, "inner race", 3)
    assert set(names(base.diagnose(recording=saved(both), **FACTS))) == {"outer race", "inner race"}


@pytest.mark.parametrize(("radial", "axial", "fault"), [(9, 2, "unbalance"), (4, 9, "bent shaft")])
def test_axial_against_radial(base, saved, radial, axial, fault):
    rows = [
        {"recording": saved(shaking({1: level})), "direction": way, **FACTS}
        for way, level in (("H", radial), ("A", axial))
    ]
    assert names(base.diagnose(inspection=rows)) == [fault]


def test_a_bad_file_or_sensor_spoils_only_itself(base, visit, saved, tmp_path):
    rows = visit(Damage("unbalance", "PDE", 10), points=POINTS[2:])
    (tmp_path / "cut.wav").write_bytes(b"RIFF")
    rows[1]["recording"] = tmp_path / "cut.wav"
    rows[4]["recording"] = saved(np.random.default_rng(0).integers(-2, 3, len(TIME)))
    answer = base.diagnose(inspection=rows)
    assert names(answer) == ["unbalance"]
    left_out = [each.reason for each in answer.doubts if each.rule == "partly unusable"]
    assert "PNDE vertical" in left_out[0]
    assert "cut.wav" in left_out[1]
    assert len(answer.condition.places) == 4


def test_healthy_sets_are_healthy(base, visit):
    sets = [replace(SET, name=f"set {number}") for number in range(9)]
    sets = [each for each in sets if max(residuals(each).values()) < 2.8][:6]
    found = [names(base.diagnose(inspection=visit(machine=s, points=POINTS[1:3]))) for s in sets]
    assert found == [["healthy"]] * 6


@pytest.mark.parametrize(
    ("velocity", "fault", "zone", "urgency"),
    [(1.3, "healthy", "A", None), (9.3, "unbalance", "D", "now"), (22, "unbalance", "D", "now")],
)
def test_unbalance_is_a_size(base, saved, velocity, fault, zone, urgency):
    answer = base.diagnose(recording=saved(shaking({1: velocity})), **FACTS)
    assert [(each.diagnosis, each.urgency) for each in answer.findings] == [(fault, urgency)]
    assert answer.condition.iso_zone == zone
    assert "assumed" in answer.condition.limits_from


@pytest.mark.parametrize("unit", ["m/s2", None])
def test_a_rise_since_the_baseline_is_evidence(base, saved, unit):
    def ask(machine, velocity):
        file = saved(shaking({1: velocity}, seed=5))
        return base.diagnose(recording=file, machine=machine, **FACTS | {"unit": unit})

    for machine, usual in (("smooth", 0.6), ("rough", 5.5)):
        file = saved(shaking({1: usual}))
        base.add(diagnosis="healthy", recording=file, machine=machine, **FACTS | {"unit": unit})
    assert names(ask("smooth", 0.7)) == names(ask("rough", 6)) == ["healthy"]
    assert names(ask("smooth", 3)) == ["unbalance"]
    risen = ask("smooth", 9.3)
    assert (names(risen), risen.doubts) == (["unbalance"], [])
    assert any("rise" in why.feature for case in risen.cases for why in case.why)
    if unit is None:  # a recorder that was turned up is no fault
        louder = saved(5 * shaking({1: 0.6}, seed=5))
        assert names(base.diagnose(recording=louder, machine="smooth", rpm=1480)) == ["healthy"]


def test_confirming_a_fault_does_not_hide_the_next_one(base, visit):
    sets = {f"P-{n}": replace(SET, name=f"pump {n}") for n in range(3)}

    def ask(name, *damage, seed):
        rows = visit(*damage, machine=sets[name], points=POINTS[2:3], seed=seed)
        return base.diagnose(inspection=rows, machine=name)

    for name, machine in sets.items():
        rows = visit(machine=machine, points=POINTS[2:3])
        base.add(inspection=rows, machine=name, diagnosis="healthy")
    for damage in (Damage("unbalance", "PDE", 12), Damage("outer race", "PDE")):
        base.confirm(ask("P-0", damage, seed=2).query_id, damage.fault)
        for name in ("P-0", "P-1"):
            assert names(ask(name, damage, seed=3)) == [damage.fault]
    assert names(ask("P-0", seed=4)) == ["healthy"]


def test_a_roar_without_a_tone_is_not_healthy(base, tmp_path):
    noise = np.random.default_rng(0).rayleigh(2, 800)
    file = table(tmp_path / "s.csv", "Hz,level (mm/s rms)", 1.25 * np.arange(1, 801), noise)
    assert "healthy" not in names(base.diagnose(spectrum=file, rpm=1480))


def test_a_direction_without_a_baseline_is_judged_by_its_size(base, saved):
    facts = FACTS | {"machine": "P-1", "point": "DE"}
    base.add(diagnosis="healthy", recording=saved(shaking({1: 1})), direction="H", **facts)
    rows = [
        {"recording": saved(shaking({1: v}, seed=v)), "direction": d}
        for d, v in (("H", 1), ("V", 9))
    ]
    assert names(base.diagnose(inspection=rows, **facts)) == ["unbalance"]


def test_a_faint_line_is_not_as_urgent_as_a_failing_bearing(base, saved):
    facts = FACTS | {"machine": "P-1"}
    sound, spalled = shaking({}), shaking({}, "outer race", 3) - shaking({}, "healthy", 3)
    base.add(diagnosis="healthy", recording=saved(sound), **facts)
    grades = []
    for share in (0.085, 0.6, 6):
        [found] = base.diagnose(recording=saved(sound + share * spalled), **facts).findings
        grades.append((found.diagnosis, found.stage, found.urgency))
    assert grades == [
        ("outer race", "early", "watch"),
        ("outer race", "developed", "plan"),
        ("outer race", "advanced", "soon"),
    ]


@pytest.mark.parametrize("name", ["spectrum.csv", "spectrum_cpm.csv"])
@pytest.mark.parametrize("field", ["spectrum", "recording"])
def test_a_collectors_spectrum(base, name, field):
    answer = base.diagnose(**{field: FILES / name}, rpm=1480)
    assert names(answer) == ["misalignment"]
    assert answer.condition.velocity_rms == pytest.approx(6.4, abs=0.1)
    assert "no envelope" in [each.rule for each in answer.doubts]
    assert base.diagnose(**{field: FILES / name}).condition.iso_zone == "D"


def test_every_form_of_a_spectrum_says_what_its_waveform_does(base, saved, tmp_path):
    signal = shaking({1: 2, 2: 7})
    hz, power = (each[1:1601] for each in welch(signal, RATE, nperseg=RATE, scaling="spectrum"))
    velocity = 1000 * np.sqrt(power) / (2 * np.pi * hz)
    forms = {
        "Hz,level (g rms)": (hz, np.sqrt(power) / 9.80665),
        "CPM,level (in/s pk)": (60 * hz, 2**0.5 * velocity / 25.4),
        "orders,level (mm/s rms)": (60 * hz / SET.rpm, velocity),
    }
    [heard] = base.diagnose(recording=saved(signal), **FACTS).condition.places
    assert heard.tones["2×"] == pytest.approx(7, rel=0.05)
    for header, columns in forms.items():
        answer = base.diagnose(spectrum=table(tmp_path / "s.csv", header, *columns), rpm=1480)
        assert names(answer) == ["misalignment"]
        assert answer.condition.velocity_rms == pytest.approx(heard.velocity_rms, rel=0.02)
        assert answer.condition.places[0].tones["2×"] == pytest.approx(7, rel=0.05)


@pytest.mark.parametrize("fault", ["outer race", "inner race", "healthy"])
def test_an_envelope_spectrum(base, tmp_path, fault):
    lines = np.fft.rfft(shaking({}, fault, 3))
    lines[: 2 * 1500] = 0
    hz, power = welch(np.abs(hilbert(np.fft.irfft(lines))), RATE, nperseg=RATE, scaling="spectrum")
    file = table(tmp_path / "e.csv", "Hz,envelope (g rms)", hz[1:801], np.sqrt(power[1:801]))
    answer = base.diagnose(envelope_spectrum=file, rpm=1480, bearing="6205")
    assert names(answer) == [fault]
    assert "envelope only" in [each.rule for each in answer.doubts]
    both = base.diagnose(
        envelope_spectrum=file, spectrum=FILES / "spectrum.csv", rpm=1480, bearing="6205"
    )
    assert set(names(both)) == {"misalignment", fault} - {"healthy"}
    assert not {"envelope only", "no envelope"} & {each.rule for each in both.doubts}


def test_an_overall_level_names_no_fault_with_confidence(base):
    low, high = (base.diagnose(measurements={"velocity (mm/s)": level}) for level in (1.1, 11.2))
    assert (names(low), low.condition.zone, high.condition.zone) == (["healthy"], "ok", "trip")
    assert names(high) != ["healthy"]
    assert high.findings[0].confidence <= 0.4
    assert (low.status, high.status) == ("uncertain", "uncertain")


def test_a_bearing_that_no_catalogue_has_is_estimated_and_says_so(base, saved):
    machine = replace(SET, balls=8, ball_ratio=0.24)
    file = saved(simulate(machine, "outer race", seed=3))
    answer = base.diagnose(recording=file, rpm=1480, bearing="SKF 6309-2Z")
    assert (answer.status, names(answer)) == ("uncertain", ["outer race"])
    [doubt] = [each for each in answer.doubts if each.rule == "estimated bearing"]
    assert "8 rolling elements" in doubt.reason
