"""The docs and the layering hold as the code changes."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from cbr.cli.reference import reference

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.S)


def test_the_readme_runs_as_written(cli, capfd):
    Path("history.csv").write_text(blocks("csv")[0])
    lines = [line for block in blocks("sh") for line in block.splitlines()]
    # The server runs until it is stopped, and has tests of its own.
    commands = [line for line in lines if line.startswith("cbr ") and "serve" not in line]
    _, diagnosed, confirmed, _, own = (cli(*shlex.split(line)[1:]).out for line in commands)
    assert re.sub(r"\d+%", "", diagnosed).startswith(re.sub(r"\d+%", "", blocks("text")[0]))
    assert "outer race" in confirmed
    assert own.startswith("Uncertain: possibly worn seal")
    [script] = blocks("python")
    exec(script, {})
    assert capfd.readouterr().out == script.rpartition("# ")[2]


def test_the_command_reference_is_current():
    assert (ROOT / "docs/commands.md").read_text("utf-8") == reference(), "run `make docs`"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_answering_loads_no_heavy_library(cli):
    Path("cases.csv").write_text("diagnosis,heat\nhot,90\nhot,95\nfine,20\nfine,25\n")
    cli("import", "b.db", "cases.csv")
    script = (
        "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr));"
        "from cbr.cli.app import main; main(['diagnose', 'b.db', '--set', 'heat=91'])"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    heavy = {"sklearn", "scipy", "numba", "matplotlib", "fastapi", "torch", "optuna", "pandas"}
    assert heavy & set(done.stderr.split()) == set()


def test_front_ends_leave_the_store_to_the_engine():
    """import-linter sees imports only, and `base.store` needs none."""
    files = [
        *ROOT.glob("cbr/cli/*.py"),
        *ROOT.glob("cbr/web/**/*.py"),
        *ROOT.glob("cbr/web/*/*.html"),
    ]
    assert [file.name for file in files if re.search(r"\.store\b", file.read_text("utf-8"))] == []
