import os
import subprocess
import sys

import pytest

SCRIPT = """
from cbr.retrieve.search.compiled import kernel
double = kernel(lambda x: 2 * x)
print(double(21), len(double.stats.cache_hits))
"""


@pytest.mark.parametrize("writable", [True, False])
def test_kernels_are_cached_if_possible_and_work_regardless(tmp_path, writable):
    (tmp_path / "script.py").write_text(SCRIPT)
    home = tmp_path / "home"
    # A file in a folder's place stops even root, which permissions would not.
    (tmp_path / "__pycache__").touch()
    home.mkdir() if writable else home.touch()
    env = os.environ | {"HOME": str(home), "XDG_CACHE_HOME": str(home), "NUMBA_CACHE_DIR": ""}
    command = [sys.executable, tmp_path / "script.py"]
    first, second = (subprocess.check_output(command, env=env, text=True) for _ in range(2))
    assert first.split() == ["42", "0"]
    assert second.split() == ["42", "1" if writable else "0"]
