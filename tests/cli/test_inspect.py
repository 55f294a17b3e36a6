import json

import numpy as np
import pytest
from scipy.io import savemat

from cbr.cli.app import main


def test_inspect_lists_the_channels(tmp_path, capsys):
    path = str(tmp_path / "rig.mat")
    savemat(path, {"drive": np.arange(500.0) % 7, "fan": np.zeros(500), "fs": 1000})
    with pytest.raises(SystemExit, match="0"):
        main(["inspect", path, "--json"])
    drive, fan = map(json.loads, capsys.readouterr().out.splitlines())
    assert (drive["channel"], drive["seconds"], drive["high"]) == ("drive", 0.5, 6)
    assert fan["note"] == "constant"
    with pytest.raises(SystemExit, match="0"):
        main(["inspect", path])
    assert "--set channel=" in capsys.readouterr().out
