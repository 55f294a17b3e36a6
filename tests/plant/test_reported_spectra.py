import pytest

import cbr
from tests.casebase.read.writers import FILES


@pytest.mark.full
@pytest.mark.parametrize("name", ["spectrum.csv", "spectrum_cpm.csv"])
def test_a_collectors_spectrum_shows_misalignment(starter_file, name):
    with cbr.open(starter_file) as base:
        answer = base.diagnose(spectrum=FILES / name, rpm=1480, keep=False)
    assert answer.diagnoses[0].diagnosis == "misalignment"
    assert answer.condition.velocity_rms == pytest.approx(6.4, abs=0.3)
