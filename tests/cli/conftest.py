from pathlib import Path

import pytest

import cbr
from casebase.store.documents import SETTINGS

PUMPS = """id,machine,diagnosis,repair,outcome,oil temp,vibration,size
a1,P-1,bearing wear,Replace bearing,fixed,80,7.0,large
a2,P-2,bearing wear,Replace bearing,fixed,82,7.5,small
a3,P-3,bearing wear,Grease,not-fixed,78,6.5,large
b1,P-1,imbalance,Balance rotor,fixed,50,12.0,large
b2,P-2,imbalance,Balance rotor,fixed,52,11.0,small
b3,P-3,imbalance,Clean impeller,,48,12.5,small
"""


class Shell:
    """Commands on `plant.db`, which answers by plain k-NN because that is quick."""

    def __init__(self, cli):
        self.cli, self.path = cli, Path("plant.db")
        with cbr.open(self.path, create=True) as base, base.changing("settings") as change:
            change.put(SETTINGS, "method", "knn")

    def __call__(self, command, *arguments):
        return self.cli(command, self.path, *arguments)

    def json(self, *arguments):
        return self(*arguments, "--json").json

    def load(self, table, *options):
        """How many rows were added, updated and skipped."""
        Path("table.csv").write_text(table, "utf-8")
        [report] = self.json("import", "table.csv", *options)
        return report["added"], report["updated"], report["skipped"]

    def listed(self, *options, field="id"):
        return [case[field] for case in self.json("list", *options)]

    def ask(self, *evidence):
        [answer] = self.json("diagnose", *evidence)
        return answer

    def refused(self, command, *arguments):
        """The one message of a command that fails and leaves every file as it was."""
        before = _files()
        run = self.cli(command, self.path, *arguments, fails=True)
        assert _files() == before
        assert not run.out
        [message] = run.err.splitlines()
        assert message.startswith("Error: ")
        return message

    def refused_table(self, table, *options):
        Path("table.csv").write_text(table, "utf-8")
        return self.refused("import", "table.csv", *options)


def _files():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@pytest.fixture
def shell(cli):
    """With an empty base."""
    return Shell(cli)


@pytest.fixture
def pumps(shell):
    """With cases 1-3 of bearing wear and 4-6 of imbalance, from `table.csv`."""
    shell.load(PUMPS)
    return shell
