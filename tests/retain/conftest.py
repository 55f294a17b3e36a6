import numpy as np
import pytest

CENTRES = {"bearing wear": (0, 0), "imbalance": (10, 0), "looseness": (0, 10)}


class Plant:
    """A base of three clear clusters, cases 1-20, 21-40 and 41-60, driven by the command."""

    def __init__(self, cli, folder):
        self.cli, self.folder, random = cli, folder, np.random.default_rng(0)
        self.load(
            (*random.normal(centre).round(3), name, f"mend {name}", "fixed")
            for name, centre in CENTRES.items()
            for _ in range(20)
        )
        self("settings", "--method", "knn")

    def __call__(self, command, *arguments, fails=False):
        return self.cli(command, "base.db", *arguments, fails=fails)

    def json(self, *arguments):
        return self(*arguments, "--json").json

    def load(self, rows, *options, header="x,y,diagnosis,repair,outcome", fails=False):
        lines = [header, *(",".join(map(str, row)) for row in rows)]
        (self.folder / "cases.csv").write_text("\n".join(lines), "utf-8")
        return self("import", "cases.csv", *options, fails=fails)

    def ask(self, x, y):
        return self.json("diagnose", "--set", f"x={x}", "--set", f"y={y}")[0]

    def confirm(self, answer, diagnosis, *options):
        return self.json("confirm", answer["query_id"], "--diagnosis", diagnosis, *options)[0]

    def cases(self):
        """Everything about the stored cases but their revisions."""
        return {case["id"]: case | {"revision": None} for case in self.json("list", "--all")}

    def active(self):
        return {case["id"] for case in self.json("list")}


@pytest.fixture
def plant(cli, tmp_path):
    return Plant(cli, tmp_path)
