import os
import subprocess
import sys
import time

import pytest

from casebase.errors import InputError
from cbr import parallel


def test_short_work_stays_in_this_process_and_in_order():
    def work(job):
        time.sleep(0.01 * (job % 2))
        return job, os.getpid()

    results = parallel.in_parallel(work, range(9), processes_after=60)
    assert list(results) == [(job, os.getpid()) for job in range(9)]


def test_jobs_are_taken_as_they_are_needed():
    jobs = iter(range(10_000))
    assert next(parallel.in_parallel(abs, jobs)) == 0
    assert next(jobs) == parallel.usable_cores() + 1


def test_long_work_moves_to_processes_and_errors_come_back(monkeypatch):
    def work(job):
        if job == 3:
            raise InputError("job 3 is bad")
        return os.getpid()

    monkeypatch.setattr(parallel, "usable_cores", lambda: 2)
    results = parallel.in_parallel(work, range(4), processes_after=0)
    assert os.getpid() not in [next(results) for _ in range(3)]
    with pytest.raises(InputError, match="job 3"):
        next(results)


def test_workers_import_nothing_from_the_working_folder(tmp_path):
    (tmp_path / "joblib.py").write_text("open('imported', 'w')")
    script = (
        "from cbr import parallel; parallel.usable_cores = lambda: 2;"
        "print(*parallel.in_parallel(abs, [-1], processes_after=0))"
    )
    command = [sys.executable, "-P", "-c", script]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert done.stdout == "1\n" and not (tmp_path / "imported").exists()
