import subprocess
import sys
from pathlib import Path


def test_kills_and_a_crowd_lose_nothing():
    """In a process of its own, since forking is unsafe once other tests have started threads."""
    run = subprocess.run(
        [sys.executable, "-m", "benchmarks.durability", "--kills=4", "--crowds=1", "--rounds=2"],
        cwd=Path(__file__).parents[3],
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout + run.stderr
    for operation in ("first import", "import", "confirm", "maintain", "migration"):
        assert f"| {operation} | 4 |" in run.stdout
    assert "| 192 | 0 | 0 |" in run.stdout
