"""The jobs are built-in functions, which a worker can import; the shared value is their code."""

import subprocess
import sys
import time
from pathlib import Path

import pytest

from cbr.models import isolation
from cbr.models.isolation import OverranError, sharing, worker_for
from cbr.models.worker import FailedError

PID = "__import__('os').getpid()"
WITH_CHILD = """
import os, pathlib, subprocess, sys, time
child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"])
pathlib.Path(path).write_text(f"{os.getpid()} {child.pid}")
os._exit(3) if crash else time.sleep(60)
"""


def ends(pid):
    """Within a few seconds. An orphan may stay a zombie, where nothing reaps it."""
    for _ in range(200):
        try:
            if ") Z" in Path(f"/proc/{pid}/stat").read_text():
                return True
        except OSError:
            return True
        time.sleep(0.05)
    return False


def test_a_worker_is_kept_until_it_has_been_idle(monkeypatch):
    with sharing(PID) as shared:
        with worker_for(shared) as worker:
            pid = worker.call(60, eval)
        monkeypatch.setattr(isolation, "IDLE_SECONDS", 0.01)
        with worker_for(shared) as worker:
            assert worker.call(60, eval) == pid
        assert ends(pid)


def test_a_job_is_silent_and_its_own_timeout_is_a_failure(capfd):
    with sharing("print('chatter', flush=True); raise TimeoutError('no\\nreply')") as shared:
        failing = pytest.raises(FailedError, match=r"^TimeoutError: no reply$")
        with worker_for(shared) as worker, failing:
            worker.call(60, exec, {})
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(("crash", "error"), [(False, OverranError), (True, FailedError)])
def test_what_a_job_started_ends_with_it(tmp_path, crash, error):
    path = tmp_path / "pids"
    with sharing(WITH_CHILD) as shared, worker_for(shared) as worker:
        with pytest.raises(error):
            worker.call(2, exec, {"path": path, "crash": crash})
        assert [ends(pid) for pid in path.read_text().split()] == [True, True]


def test_a_script_runs_once_and_its_worker_dies_with_it_and_imports_no_stray_file(tmp_path):
    (script := tmp_path / "script.py").write_text(
        "from cbr.models.isolation import sharing, worker_for\n"
        "with sharing('job()') as shared, worker_for(shared) as worker:\n"
        "    import functools, os, time\n"
        "    print(worker.call(60, eval, {'job': os.getpid}), flush=True)\n"
        "    worker.call(60, eval, {'job': functools.partial(time.sleep, 60)})\n"
    )
    (folder := tmp_path / "data").mkdir()
    (folder / "random.py").write_text("open('imported', 'w')")
    with subprocess.Popen([sys.executable, script], stdout=subprocess.PIPE, cwd=folder) as process:
        pid = int(process.stdout.readline())
        time.sleep(0.3)
        process.kill()
    assert ends(pid)
    assert not (folder / "imported").exists()
