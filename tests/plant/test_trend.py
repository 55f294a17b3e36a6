from pathlib import Path


def test_cases_readings_and_repairs_in_order(cli, history, record):
    ask = "diagnose", history, "--recording", record("new.wav", "outer race", 20)
    for _ in range(2):
        cli(*ask, "--machine", "P-101", "--set", "point=NDE", "--set", "date=2024-12-24")
    cli("add", history, "--machine", "P-101", "--codes", "E1", "--diagnosis", "jam")
    run = cli("trend", history, "--machine", "p-101", "--json")
    assert "1 of its cases have no date" in run.err
    assert [event["date"] for event in run.json] == sorted(event["date"] for event in run.json)
    readings = [event for event in run.json if event["kind"] == "reading"]
    assert [each["query_id"] for each in readings] == [None] * 9 + ["q2"]
    assert len(run.json) - len(readings) == 6
    healthy, spalled, unbalanced = readings[:3]
    assert spalled["fault_lines"]["outer-race"] > healthy["fault_lines"]["outer-race"] + 10
    assert unbalanced["velocity_rms"] > 3 * healthy["velocity_rms"]
    assert unbalanced["tones"]["1×"] > healthy["tones"]["1×"] + 10
    assert not list(Path().glob("*.png"))

    cli("trend", history, "--machine", "P-101", "--plot", "trend.svg")
    drawn = Path("trend.svg").read_text("utf-8")
    for text in ("P-101, DE: velocity", "P-101, NDE: overall", "2024-02-01  Mend outer race"):
        assert text in drawn
    assert "'DE', 'NDE'" in cli("trend", history, "--machine=P-101", "--point=x", fails=True).err


def test_a_machine_without_readings(cli, plant):
    assert "no dated recordings" in cli("trend", plant, "--machine", "F-201", fails=True).err
    assert "Did you mean 'F-201'" in cli("trend", plant, "--machine", "F201", fails=True).err
