import pytest

from casebase.model import Evidence, Recording
from cbr.features.recording import analyse
from cbr.simulate.inspection import Damage, simulate_visit
from cbr.simulate.vibration import RATE, SimulatedMachine


def test_one_stray_frame_does_not_make_a_steady_machine_change_speed():
    machine = SimulatedMachine("P-101", "pump", 1480, 9, 0.2, vanes=6)
    damage = [Damage("misalignment", "MDE", 6.0), Damage("outer race", "PDE")]
    [samples] = simulate_visit(machine, damage, [("PNDE", "axial")], seed=3).values()
    [found] = analyse(Recording(samples[:, None], RATE), Evidence(rpm=1480))
    assert found.curve is None
    assert found.speed.rpm == pytest.approx(1480, rel=0.005)
