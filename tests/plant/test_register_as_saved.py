"""The machine list as people save it."""

import pytest

from casebase.errors import InputError
from casebase.model import Attachment
from cbr.plant.machine_table import MachineTable


def facts(text):
    [row] = MachineTable(Attachment.from_bytes("m.csv", text.encode()), {})
    return {name: value for name, value in row.facts.items() if value is not None}


def test_a_row_of_units_counts_like_units_in_the_titles():
    found = facts("machine,rpm,alarm,power\n,rpm,in/s,hp\nP-1,1480,0.2,10\n")
    assert found == pytest.approx({"rpm": 1480, "alarm": 5.08, "power": 7.457})
    with pytest.raises(InputError, match="turns a minute"):
        facts("machine,rpm\n,Hz\nP-1,25\n")


def test_an_order_may_be_titled_in_words():
    assert facts("machine,Order Belt\nF-1,0.31\n") == {"order_belt": 0.31}
