import subprocess
import sys

import numpy as np
import pytest
import soundfile

import cbr
from casebase.errors import InputError
from cbr.models.opinion import chosen_model


def hum(path, hertz, rate, seed, channels=1):
    time = np.arange(rate // 2) / rate
    noise = np.random.default_rng(seed).normal(0, 0.05, (len(time), channels))
    soundfile.write(path, 0.5 * np.sin(2 * np.pi * hertz * time + seed)[:, None] + noise, rate)
    return path.name


@pytest.fixture
def valves(cli, tmp_path, write_table):
    """Simulated cycles of unequal length, whose pressure rises or falls."""
    rows = []
    for number in range(30):
        steps = np.linspace(-1, 1, 20 + number % 5) * (-1) ** number
        noise = np.random.default_rng(number).normal(0, 0.1, (len(steps), 2))
        cycle = [{"Pressure": p + a, "Flow": b} for p, (a, b) in zip(steps, noise, strict=True)]
        name = write_table(f"{number}.csv", cycle)
        rows.append({"series": name, "diagnosis": ["blocked", "leaking"][number % 2]})
    cli("import", "valves.db", write_table("valves.csv", rows))
    cli("settings", "valves.db", "--method", "knn")
    return "valves.db"


def test_a_model_of_spectra_reads_a_recording_at_any_rate(cli, tmp_path, write_table):
    faults = {"hum": 300, "whine": 900}
    rows = [
        {"recording": hum(tmp_path / f"{name}{n}.wav", hertz, 4000, n), "diagnosis": name}
        for name, hertz in faults.items()
        for n in range(8)
    ]
    cli("import", "fans.db", write_table("fans.csv", rows))
    options = "--model knn --preprocessing fft --trials 0 --window 256 --json"
    [entry] = cli("models", "rank", "fans.db", *options.split()).json
    assert entry["test"]["accuracy"] == 1
    assert next(iter(entry["test"]["importance"])).endswith("Hz")
    cli("models", "use", "fans.db", "best")
    with cbr.open("fans.db") as base:
        model = chosen_model(base)

        def judged(name):
            chances = model.probabilities(base.query(base.evidence({"recording": name})))
            return model.diagnoses[chances.argmax()]

        assert judged(hum(tmp_path / "fast.wav", 900, 12000, 99)) == "whine"
        with pytest.raises(InputError, match="these channels"):
            judged(hum(tmp_path / "two.wav", 900, 4000, 99, channels=2))
    cli("models", "use", "fans.db", "features/forest")
    [answer] = cli("diagnose", "fans.db", "--recording", "whine0.wav", "--json").json
    assert answer["second_opinion"]["diagnosis"] == "whine"


@pytest.mark.full
def test_an_lstm_gives_its_opinion_through_onnx_runtime_without_pytorch(cli, valves):
    cli("models", "use", valves, "untransformed/lstm")
    program = """if True:
        import sys, cbr
        from cbr.models.opinion import chosen_model
        sys.modules.update(dict.fromkeys(sys.argv[1:]))
        with cbr.open("valves.db") as base:
            model = chosen_model(base)
            chances = model.probabilities(base.query(base.evidence({"series": "1.csv"})))
        print(model.diagnoses[chances.argmax()], *filter(sys.modules.get, ["torch", "onnxruntime"]))
    """
    command = [sys.executable, "-c", program]
    assert subprocess.check_output(command, text=True) == "leaking onnxruntime\n"
    assert subprocess.check_output([*command, "onnxruntime"], text=True) == "leaking\n"


def test_without_pytorch_its_models_are_unavailable(cli, valves, tmp_path, monkeypatch):
    (tmp_path / "bare").mkdir()
    (tmp_path / "bare/torch.py").write_text(
        "raise ModuleNotFoundError(\"No module named 'torch'\")"
    )
    monkeypatch.syspath_prepend(tmp_path / "bare")  # workers take over this process's path
    options = "--model lstm --model knn --preprocessing untransformed --trials 0 --json"
    knn, lstm = cli("models", "rank", valves, *options.split()).json
    assert knn["rank"] == 1 and lstm["status"] == "unavailable"
    assert "cbr-diagnosis[torch]" in lstm["reason"]
