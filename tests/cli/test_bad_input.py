"""Each mistake gets one message that names it, and changes no file."""

from pathlib import Path

import numpy as np
import pytest
from scipy.io import savemat, wavfile

NOISE = np.random.default_rng(0).normal(size=8000).astype(np.float32)

# A file, further fields, and what the message must say besides the file's name.
BAD_RECORDINGS = [
    ("missing.wav", {}, "does not exist"),
    ("empty.wav", {}, "is empty"),
    ("bare.npy", {}, "sample_rate"),
    ("bare.npy", {"sample_rate": 0.001}, "interval"),
    ("good.wav", {"sample_rate": 12000}, "8000"),
    ("several.mat", {"sample_rate": 8000}, "fan_end"),
    ("silent.wav", {}, "silent"),
    ("nan.npy", {"sample_rate": 8000}, "NaN"),
    ("short.wav", {}, "short"),
]


@pytest.fixture
def files(shell):
    Path("empty.wav").touch()
    np.save("bare.npy", NOISE)
    np.save("nan.npy", NOISE * np.nan)
    savemat("several.mat", {"drive_end": NOISE, "fan_end": NOISE[::-1]})
    for name, samples in (("good", NOISE), ("silent", NOISE * 0), ("short", NOISE[:20])):
        wavfile.write(f"{name}.wav", 8000, samples)


@pytest.mark.parametrize(("name", "fields", "cause"), BAD_RECORDINGS)
@pytest.mark.usefixtures("files")
def test_a_bad_recording(pumps, name, fields, cause):
    given = ["--recording", name, *(f"--set={field}={value}" for field, value in fields.items())]
    table = (
        f"diagnosis,recording,sample_rate\na,good.wav,\nb,{name},{fields.get('sample_rate', '')}"
    )
    messages = [pumps.refused("diagnose", *given), pumps.refused("edit", 1, *given)]
    for name_of_base in ("plant.db", "new.db"):
        pumps.path = Path(name_of_base)
        messages += [pumps.refused("add", "--diagnosis", "a", *given), pumps.refused_table(table)]
        assert "table.csv, row 3" in messages[-1]
    for message in messages:
        assert name in message
        assert cause in message


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("", "is empty"),
        ("diagnosis,x\n", "no rows"),
        ("colour,x\nred,1\n", "--map"),
        ("diagnosis,gap\na,12.0\nb,12.5 mm\nc,13\n", "row 3, column 'gap'"),
        ("diagnosis,gap\na,12.0\nb,l2.5\nc,13\n", "row 3, column 'gap'"),
        ("diagnosis,notes,x\na,fine,1\nb,hot, noisy,2\nc,fine,3\n", "row 3"),
        ("id,diagnosis,x\n1,a,1\n1,b,2\n", "rows 2 and 3"),
    ],
)
def test_a_bad_table(pumps, table, cause):
    for name_of_base in ("plant.db", "new.db"):
        pumps.path = Path(name_of_base)
        message = pumps.refused_table(table)
        assert "table.csv" in message
        assert cause in message


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["import", "missing.csv"], "missing.csv does not exist"),
        (["diagnose"], "Give some evidence"),
        (["diagnose", "--set", "vibraton=7"], "Did you mean 'vibration'"),
        (["add", "--diagnosis", "a", "--set", "vibraton=7"], "Did you mean 'vibration'"),
        (["add", "--diagnosis", " ", "--set", "vibration=7"], "needs a diagnosis"),
        (["add", "--diagnosis", "a", "--set", "category:vibration=high"], "is a number"),
        (["diagnose", "--set", "vibration=high"], "high"),
        (["diagnose", "--set", "vibration"], "NAME=VALUE"),
        (["diagnose", "--set", "vibration=7", "-k", "0"], "1 or more"),
        (["diagnose", "--set", "vibration=7", "--weight", "vibraton=2"], "Try vibration"),
        (["diagnose", "--set", "vibration=7", "--weight", "vibration=-1"], "0 or more"),
        (["diagnose", "--set", "vibration=7", "--method", "guess"], "guess"),
        (["confirm", "q9", "--diagnosis", "a"], "no query q9"),
        (["list", "--where", "machin=P-1"], "Did you mean machine"),
        (["list", "--where", "rpm=fast"], "rpm is a number"),
        (["list", "--search", "\udcff"], "not text"),
        (["show", 10**30], "no case"),
        (["edit", 1], "Say what to change"),
        (["export", "."], "not an empty folder"),
    ],
)
def test_a_bad_argument(pumps, arguments, cause):
    assert cause in pumps.refused(*arguments)


@pytest.mark.parametrize(
    "arguments",
    [
        ["diagnose", "--text", "noise"],
        ["confirm", "q1", "--diagnosis", "a"],
        ["edit", 1, "--text", "noise"],
        *([command, 1] for command in ("show", "remove", "export", "backup")),
        *([command] for command in ("list", "check", "undo", "maintain", "evaluate", "settings")),
    ],
    ids=lambda arguments: arguments[0],
)
def test_a_base_that_does_not_exist_is_not_made(shell, arguments):
    shell.path = Path("plnat.db")
    assert "plnat.db: no such case base" in shell.refused(*arguments)


@pytest.mark.parametrize("path", [".", "no folder/plant.db"])
def test_a_base_is_a_file_in_a_folder(shell, path):
    shell.path = Path(path)
    assert "a file in a folder that exists" in shell.refused("add", "--diagnosis", "a")
