from pathlib import Path

import numpy as np
import pytest


def written(name, values, header="a,b"):
    np.savetxt(name, values, delimiter=",", header=header, comments="")
    return name


def ask(cli, series, *options):
    return cli("diagnose", "b.db", "--series", series, "--method=dtw", "--json", *options).json[0]


@pytest.mark.filterwarnings("ignore:h5py not installed")
def test_distances_agree_with_tslearn_whatever_the_order_of_sensors(cli):
    from tslearn.metrics import dtw

    rng = np.random.default_rng(0)
    query, *cases = (rng.normal(size=(length, 2)).cumsum(axis=0) for length in (30, 24, 30, 41))
    for at, case in enumerate(cases):
        cli("add", "b.db", "--series", written(f"{at}.csv", case), "--diagnosis", f"fault {at}")
    cli("settings", "b.db", "--option", "dtw.radius=2", "--option", "dtw.scale=no")
    answer = ask(cli, written("query.csv", query[:, ::-1], "B,A"))
    distances = [
        dtw(query, c, global_constraint="sakoe_chiba", sakoe_chiba_radius=2) for c in cases
    ]
    expected = {at: 1 / (1 + d / query.size**0.5) for at, d in enumerate(distances, 1)}
    assert {c["id"]: c["similarity"] for c in answer["cases"]} == pytest.approx(expected, abs=1e-4)


def test_a_constant_sensor_is_evidence_and_a_missing_one_is_reported(cli):
    wave = np.sin(np.linspace(0, 6, 40))
    cli("add", "b.db", "--series", written("1.csv", np.c_[wave, wave]), "--diagnosis=healthy")
    cli(
        "add",
        "b.db",
        "--series",
        written("2.csv", np.c_[wave + 0.1, 0 * wave]),
        "--diagnosis=stuck",
    )
    cli("add", "b.db", "--series", written("3.csv", wave - 0.01, "a"), "--diagnosis=one sensor")
    stuck = ask(cli, written("query.csv", np.c_[wave, 0 * wave]))
    assert [case["diagnosis"] for case in stuck["cases"]] == ["stuck", "healthy", "one sensor"]
    partial = ask(cli, written("query.csv", wave, "a"))
    assert partial["cases"][0]["similarity"] == 1
    assert "lacks them: b" in partial["warnings"][0]


def test_every_trace_transient_is_named_rightly(cli, data):
    with np.load(data / "ucr-trace" / "Trace.npz") as arrays:
        for part in "train", "test":
            rows = [
                f"{written(f'{part}-{at}.csv', values, 'signal')},class {label}"
                for at, (values, label) in enumerate(
                    zip(arrays[f"X_{part}"], arrays[f"y_{part}"], strict=True)
                )
            ]
            Path(f"{part}.csv").write_text("\n".join(["series,diagnosis", *rows]))
    cli("import", "b.db", "train.csv")
    answers = cli("diagnose", "b.db", "--table=test.csv", "--method=dtw", "--json").json
    assert [a["diagnoses"][0]["diagnosis"] for a in answers] == [r.split(",")[1] for r in rows]
