import json
import os
import time
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets, which are not part of the project."""
    if not os.environ.get("CBR_DATA"):
        pytest.skip("set CBR_DATA to the folder of public data sets")
    return Path(os.environ["CBR_DATA"]).resolve()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """With the data at hand nothing has a reason to skip, so a skip is a failure."""
    report = yield
    if report.skipped and os.environ.get("CBR_DATA"):
        report.outcome = "failed"
        report.longrepr = f"skipped although CBR_DATA is set: {report.longrepr}"
    return report


@dataclass
class Run:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture
def cli(capfd, tmp_path, monkeypatch):
    """Runs `cbr` in this process, in an empty folder. It must succeed unless `fails` is set."""
    from cbr.cli.app import main

    monkeypatch.chdir(tmp_path)

    def run(*arguments, fails=False):
        code = 0
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as stop:
            code = stop.code or 0
        result = Run(code, *capfd.readouterr())
        assert bool(code) == fails, result
        return result

    return run


@pytest.fixture(scope="session")
def wait_for():
    def wait(condition):
        deadline = time.monotonic() + 90
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.05)

    return wait
