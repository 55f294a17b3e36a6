"""A recording's answer can be trusted on a machine that the base has never met."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile
from scipy.signal import resample_poly

import cbr
from cbr.simulate.vibration import RATE, SimulatedMachine, simulate

PUMP = SimulatedMachine("a new pump", "pump", rpm=1050, resonance=2800)
ORDERS = [f"--set={key}={order:.4f}" for key, order in PUMP.orders.items()]
TIME = np.arange(3 * RATE) / RATE
NOISE = np.random.default_rng(0).normal(size=len(TIME))
HEALTHY = simulate(PUMP, "healthy", seconds=3)
INNER = simulate(PUMP, "inner race", seconds=3, seed=1)


@pytest.fixture
def ask(cli, starter_file):
    shutil.copy(starter_file, "plant.db")

    def answer(samples, *options, name="a.wav", rate=RATE, text=False):
        if samples is not None:
            write(name, samples, rate)
        run = cli("diagnose", "plant.db", "--recording", name, *options, *["--json"] * (not text))
        return run.out if text else run.json[0]

    return answer


def write(name, samples, rate=RATE):
    Path(name).parent.mkdir(exist_ok=True)
    soundfile.write(name, np.asarray(samples, np.float32), rate, "FLOAT")


def outcome(answer):
    return answer["status"], answer["diagnoses"][0]["diagnosis"]


def rules(answer):
    return {doubt["rule"] for doubt in answer["doubts"]}


def played_at(speeds, samples):
    fine = resample_poly(samples, 8, 1)
    return np.interp(8 * np.cumsum(speeds), np.arange(len(fine)), fine)


def pulses(speeds, per_turn):
    return 5.0 * (np.cumsum(speeds) * PUMP.rpm / 60 / RATE * per_turn % 1 < 0.3)


def test_a_clear_line_is_a_match_that_says_what_it_rests_on(ask):
    answer = ask(INNER, "--set=rpm=1050", *ORDERS)
    assert (*outcome(answer), answer["validated_on"]) == (
        "match",
        "inner race",
        "simulated machines",
    )
    assert answer["diagnoses"][0]["confidence"] <= 0.95
    assert answer["speed"] == {"rpm": pytest.approx(1050, abs=3), "source": "given"}


@pytest.mark.parametrize("state", ["healthy", "unbalance"])
def test_simulated_cases_alone_are_sure_of_nothing_else(ask, state):
    answer = ask(simulate(PUMP, state), "--set=rpm=1050", *ORDERS)
    assert outcome(answer) == ("uncertain", state)
    assert "simulated only" in rules(answer)


def test_a_guessed_part_is_a_bearing_fault_and_no_match(ask):
    assert ask(INNER, "--set=rpm=1050", text=True).startswith(
        "Uncertain: a bearing fault, part unclear\nThe likeliest is inner race."
    )


@pytest.mark.parametrize("stated", [630, 1155, 1470, None])
def test_the_speed_is_measured(ask, stated):
    answer = ask(INNER, *ORDERS, *[f"--set=rpm={stated}"] * bool(stated))
    assert outcome(answer) == ("match", "inner race")
    assert answer["speed"]["rpm"] == pytest.approx(1050, abs=3)
    assert (answer["speed"]["source"], answer["speed"].get("stated")) == ("measured", stated)


def test_the_speed_comes_from_a_name_a_header_or_the_register(ask, cli):
    Path("machines.csv").write_text("machine,rpm\nP-1,1480\nP-2,1050\n")
    cli("machines", "import", "plant.db", "machines.csv")
    np.savetxt("a.csv", INNER, header=f"RPM: 1050\nSample rate: {RATE}\nx", comments="")
    assert ask(None, "--machine=P-1", name="a.csv")["speed"]["source"] == "file"
    assert ask(INNER, "--machine=P-1", name="a_1050rpm.wav")["speed"]["source"] == "file"
    assert ask(INNER, "--machine=P-2")["speed"]["source"] == "register"


def test_a_speed_that_cannot_be_told_is_asked_for(ask):
    answer = ask(HEALTHY[:2000], *ORDERS)
    assert "speed" not in answer
    assert answer["status"] != "match"
    assert "Give the speed as rpm" in " ".join(answer["warnings"])


CURVES = {
    "ramp": 0.85 + 0.1 * TIME,
    "wander": 1 + 0.04 * np.sin(4 * np.pi * TIME / 3),
    "step": np.where(TIME < 1.5, 0.9, 1.1),
}


@pytest.mark.parametrize("tachometer", [False, True])
@pytest.mark.parametrize("curve", CURVES)
def test_a_varying_speed_is_tracked(ask, curve, tachometer):
    speeds = CURVES[curve]
    samples, options = played_at(speeds, INNER), ["--set=rpm=1050"]
    if tachometer:
        samples = np.c_[samples, pulses(speeds, 4)]
        options = ["--set=tachometer=1", "--set=pulses_per_turn=4"]
    answer = ask(samples, *options, *ORDERS)
    assert outcome(answer) == ("match", "inner race")
    assert answer["speed"]["source"] == ("tachometer" if tachometer else "given")
    found = [answer["speed"][key] for key in ("low", "rpm", "high")]
    assert found == pytest.approx(1050 * np.array([speeds.min(), 1, speeds.max()]), rel=0.02)


def test_pulses_are_found_unnamed_and_counted_against_the_signal(ask):
    answer = ask(np.c_[pulses(np.ones(len(TIME)), 10), INNER], *ORDERS)
    assert answer["speed"] == {"rpm": pytest.approx(1050, abs=1), "source": "tachometer"}
    assert "10 pulses a turn" in answer["warnings"][0]


def test_a_tachometer_stays_with_its_case(ask, cli):
    answer = ask(
        np.c_[INNER, pulses(np.ones(len(TIME)), 2)], "--set=tachometer=1", "--set=pulses_per_turn=2"
    )
    cli("confirm", "plant.db", answer["query_id"], "--diagnosis=inner race")
    with cbr.open("plant.db") as base:
        assert base.library()["shaft_rpm"][-1] == pytest.approx(1050, abs=1)
        assert base.case(base.library()["id"].tolist()[-1]).evidence.recording.pulses_per_turn == 2


def tune():
    notes = np.array([262, 330, 392, 523, 440, 349, 294, 247])[(TIME / 0.375).astype(int)]
    return sum(np.sin(2 * np.pi * k * np.cumsum(notes) / RATE) / k for k in (1, 2, 3))


SHAKE = HEALTHY.std()
NO_MACHINE = [
    ("dead sensor", np.rint(NOISE / 2).clip(-1, 1) / 32768),
    ("stopped machine", NOISE),
    ("hum or tone", np.sin(2 * np.pi * 50 * TIME)),
    ("hum or tone", np.sin(2 * np.pi * 60 * TIME) + np.sin(2 * np.pi * 180 * TIME) + NOISE / 10),
    ("hum or tone", np.sin(2 * np.pi * 1000 * TIME)),
    ("no machine", tune() + NOISE / 100),
    ("hum or tone", 1.0 * (49.9 * TIME % 1 < 0.1) + NOISE / 100),
    ("hum or tone", np.sign(np.sin(2 * np.pi * 440 * TIME)) + NOISE / 100),
    ("dead sensor", np.rint(2.44 * np.rint(NOISE / 1.5)) / 32768),
    ("saturated sensor", HEALTHY.clip(-SHAKE, SHAKE)),
    ("saturated sensor", np.tanh(2 * HEALTHY / SHAKE)),
    ("settling sensor", HEALTHY + 10 * SHAKE * np.exp(-TIME / 0.6)),
    ("loose sensor", HEALTHY + 5 * SHAKE * (np.sin(5 * TIME) > 0.3)),
    ("loose sensor", HEALTHY * (np.sin(11 * TIME) < 0.7) + SHAKE * NOISE / 300),
    ("irregular jolts", HEALTHY + 60 * SHAKE * (NOISE > 3.5)),
]


@pytest.mark.parametrize(("rule", "samples"), NO_MACHINE, ids=[rule for rule, _ in NO_MACHINE])
def test_what_is_no_running_machine_is_unknown(ask, cli, rule, samples):
    answer = ask(samples, "--set=rpm=1050", *ORDERS, name="round/a.wav")
    assert (answer["status"], rules(answer)) == ("unknown", {rule})
    assert answer["diagnoses"][0]["confidence"] <= 0.3
    assert cli("route", "plant.db", "round", "--json").json[0]["priority"] == "retake"


def test_a_two_pole_motors_unbalance_is_no_hum(ask):
    answer = ask(np.sin(2 * np.pi * 49.8 * TIME) + NOISE / 30, "--set=rpm=2988")
    assert outcome(answer) == ("uncertain", "unbalance")


@pytest.mark.parametrize("order", ["bpfo", "bsf"])
def test_another_bearings_order_on_a_line_or_its_harmonic_is_no_match(ask, order):
    wrong = {"bpfo": 2 * PUMP.orders["bpfo"], "bsf": PUMP.orders["bpfo"] / 2}[order]
    answer = ask(simulate(PUMP, "outer race", seed=1), "--set=rpm=1050", f"--set={order}={wrong}")
    assert (answer["status"], "other orders" in rules(answer)) == ("uncertain", True)


def test_a_machine_at_rest_is_told_by_its_level(ask, cli):
    assert rules(ask(HEALTHY / 100, "--set=unit=m/s2")) == {"stopped machine"}
    write("past.wav", 30 * HEALTHY)
    given = "--machine=P-1", "--set=unit=m/s2"
    cli("add", "plant.db", "--recording=past.wav", *given, "--diagnosis=healthy")
    assert rules(ask(HEALTHY, *given)) == {"stopped machine"}


def test_a_bad_channel_is_left_out_and_the_others_still_count(ask):
    answer = ask(np.c_[NO_MACHINE[0][1], INNER], "--set=rpm=1050", *ORDERS)
    assert outcome(answer) == ("match", "inner race")
    assert answer["warnings"][0].startswith("Channel 1 of 2 was left out")


def test_a_base_of_pure_tones_is_answered_as_such(cli):
    for at, hz in enumerate([300, 302, 900, 905, 301]):
        write(f"{at}.wav", np.sin(2 * np.pi * hz * TIME) + NOISE / 100)
    Path("cases.csv").write_text("recording,diagnosis\n0.wav,a\n1.wav,a\n2.wav,b\n3.wav,b\n")
    cli("import", "tones.db", "cases.csv")
    [answer] = cli("diagnose", "tones.db", "--recording=4.wav", "--json").json
    assert outcome(answer) == ("uncertain", "a")


@pytest.mark.parametrize(("rate", "count"), [(2560, 4096), (5120, 16384)])
def test_a_collector_cannot_show_that_all_is_well(ask, cli, rate, count):
    samples = resample_poly(simulate(PUMP, "healthy", seconds=4), rate, RATE)[:count]
    answer = ask(samples, "--set=rpm=1050", *ORDERS, name="round/a.wav", rate=rate)
    assert outcome(answer) == ("uncertain", "healthy")
    assert "could not have shown" in answer["warnings"][0]
    [found] = cli("route", "plant.db", "round", "--set=rpm=1050", *ORDERS, "--json").json
    assert found["priority"] == "partial"


@pytest.mark.parametrize(("start", "end"), [(70, 103), (18, 24)])
def test_a_passing_fault_is_found_and_timed(ask, start, end):
    samples = simulate(PUMP, "healthy", seconds=120)
    samples[start * RATE : end * RATE] = simulate(PUMP, "inner race", seconds=end - start, seed=1)
    answer = ask(samples, "--set=rpm=1050", *ORDERS)
    assert outcome(answer) == ("match", "inner race")
    assert answer["when"] == [pytest.approx([start, end], abs=2.6)]


@pytest.mark.parametrize("seconds", [5, 40])
def test_a_dead_part_keeps_a_recording_from_being_ok(ask, seconds):
    samples = simulate(PUMP, "healthy", seconds=seconds)
    assert "when" not in ask(samples, "--set=rpm=1050", *ORDERS)
    samples[len(samples) // 2 :] = 0
    answer = ask(samples, "--set=rpm=1050", *ORDERS)
    assert outcome(answer) == ("uncertain", "healthy")
    assert "partly unusable" in rules(answer)


def test_the_same_cases_give_the_same_answer_however_they_came(ask, cli):
    *windows, fourth = simulate(replace(PUMP, name="P-1"), "healthy", seconds=8).reshape(4, -1)
    given = "--machine=P-1", "--set=rpm=1050", *ORDERS
    for window in windows:
        write("past.wav", window)
        cli("add", "plant.db", "--recording=past.wav", *given, "--diagnosis=healthy")
    before = [ask(samples, *given, "--no-keep") for samples in (fourth, NO_MACHINE[0][1])]
    with cbr.open("plant.db") as base, base.store.writing():
        base.store.execute("DELETE FROM snapshots")
    assert [ask(samples, *given, "--no-keep") for samples in (fourth, NO_MACHINE[0][1])] == before
    assert (outcome(before[0]), before[1]["status"]) == (("uncertain", "healthy"), "unknown")


@pytest.mark.parametrize(
    ("fields", "mend"),
    [
        ("bpfo=87.5 rpm=1500", "87.5 Hz is bpfo=3.5"),
        ("bpfo=17.9 bpfi=27.1", "not in Hz"),
        ("bsf=58", "not in Hz"),
        ("bpfo=5.4 bpfi=3.6", "Swap them"),
        ("rpm=0", "leave it empty to have the speed measured"),
        ("rpm=-1480", "above 0"),
    ],
)
def test_impossible_frequencies_are_refused_with_the_mend(cli, ask, fields, mend):
    write("a.wav", HEALTHY)
    options = [f"--set={field}" for field in fields.split()]
    assert mend in cli("diagnose", "plant.db", "--recording=a.wav", *options, fails=True).err
    if "rpm=0" not in fields:
        names, values = zip(*(field.split("=") for field in fields.split()), strict=True)
        Path("m.csv").write_text(f"machine,{','.join(names)}\nP-1,{','.join(values)}\n")
        assert mend in cli("machines", "import", "plant.db", "m.csv", fails=True).err
