"""Requests generated from the OpenAPI description, valid and invalid, never fail the server."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

# Real names, so that generated requests also get past "not found".
CONFIG = """
[[operations]]
include-path-regex = "query_id"
parameters = { query_id = "q1" }
[[operations]]
include-path-regex = "case_id"
parameters = { case_id = 37 }
[[operations]]
include-path-regex = "/machines/t"
parameters = { machine = "P-1" }
"""


@pytest.mark.full
@pytest.mark.parametrize("config", ["", CONFIG], ids=["any names", "real names"])
def test_generated_requests_cause_no_server_error(web, wav, tmp_path, config):
    files = {"recording": ("a.wav", wav(100))}
    case = {"diagnosis": "hum", "machine": "P-1", "date": "2024-05-01"}
    web.post("/api/cases", data=case, files=files).raise_for_status()
    web.post("/api/diagnose", files=files).raise_for_status()
    (tmp_path / "schemathesis.toml").write_text(config)
    command = [
        *(
            Path(sys.executable).with_name("schemathesis"),
            "run",
            f"{web.base_url.join('openapi.json')}",
        ),
        *("--checks", "not_a_server_error", "--phases", "examples,coverage,fuzzing"),
        *("--max-examples", "20", "--seed", "1", "--request-timeout", "120"),
        *("--suppress-health-check", "all"),
        *("--exclude-path", "/api/starter"),  # takes no input, and would slow all that follows
    ]
    if config:  # these would take the real names away, or draw the same plot a hundred times
        command += ["--exclude-name-regex", "DELETE|undo|/purge|plot"]
    local = os.environ | {"NO_PROXY": "127.0.0.1"}
    run = subprocess.run(command, cwd=tmp_path, env=local, capture_output=True, text=True)
    print(run.stdout)
    assert run.returncode == 0, run.stderr
    assert len(web.get("/api/history").json()) > 3  # some requests were valid
