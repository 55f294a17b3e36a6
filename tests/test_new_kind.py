"""A new kind of evidence takes one file, such as this."""

from pathlib import Path

import pytest

import cbr
from casebase import names
from casebase.errors import InputError
from casebase.model import Evidence, Observation
from cbr import kinds
from cbr.engine.answering import QueryOptions
from cbr.evaluate import evaluate
from cbr.kinds.kind import NumberKind
from cbr.retrieve.pipeline import Pipeline


class OilColour(NumberKind):
    name, hint = "oil_colour", "a colour (--set oil_colour=#RRGGBB)"

    def features(self, content):
        if len(content) != 7:
            raise InputError(f"{content} is no colour. Write it as #RRGGBB.")
        return dict(
            zip(("red", "green", "blue"), map(float, bytes.fromhex(content[1:])), strict=True)
        )


def forget():
    kinds.KINDS.pop(OilColour.name, None)
    names.REGISTERED.pop(OilColour.name, None)


@pytest.fixture
def base(cli):
    kinds.register(OilColour())
    rows = [
        f"{fault},#{red + at:02x}{green + at:02x}{blue + 2 * at:02x},M{at},{words}"
        for fault, (red, green, blue), words in (
            ("water in oil", (220, 210, 190), "milky"),
            ("oxidised oil", (70, 40, 10), "smells burnt"),
        )
        for at in range(12)
    ]
    Path("oil.csv").write_text("\n".join(["diagnosis,oil_colour,machine,text", *rows]))
    cli("import", "plant.db", "oil.csv")
    with cbr.open("plant.db") as opened:
        yield opened
    forget()


@pytest.mark.parametrize("method", ["learned", "knn", Pipeline], ids=str)
def test_the_methods_compare_and_explain_it(base, method):
    method = method if isinstance(method, str) else method()
    answer = base.diagnose(oil_colour="#4b2d14", method=method)
    assert (answer.status, answer.diagnoses[0].diagnosis) == ("match", "oxidised oil")
    assert answer.cases[0].why[0].feature in ("red", "green", "blue")


def test_what_is_unlike_every_case_is_unknown(base):
    assert base.diagnose(oil_colour="#0000ff").status == "unknown"


def test_it_is_checked_joined_confirmed_evaluated_and_exported(base, cli):
    assert "no colour" in cli("diagnose", "plant.db", "--set=oil_colour=red", fails=True).err
    answer = base.diagnose(oil_colour="#e0d5c5", text="milky")
    assert {"word milky"} < {why.feature for why in answer.cases[0].why}
    assert base.confirm(answer.query_id, "water in oil").evidence.content("oil_colour") == "#e0d5c5"
    assert evaluate(base, {"ours": "learned"})["ours"].accuracy == 1
    base.export("out")
    assert "#e0d5c5" in Path("out/cases.csv").read_text("utf-8")


def test_what_is_not_compared_is_named(base):
    seen = [Observation("oil_colour", "#4b2d14", point) for point in ("sump", "filter")]
    query = base.query(Evidence(observations=[*seen, Observation("smell", "sour")]))
    first, second = base.answer(query, QueryOptions(), keep=False).warnings
    assert "first of the 2 observations of oil_colour" in first
    assert "smell is not known" in second


def test_a_program_without_the_kind_loses_none_of_it(base, cli):
    base.add(diagnosis="water in oil", oil_colour="#dcd2be", text="milky")
    base.export("out")
    before = [case.evidence for case in base.cases()]
    forget()
    cli("import", "copy.db", "out/cases.csv")
    assert "not compared" in cli("maintain", "copy.db", "--apply").err
    assert cli("health", "copy.db", "--json").json[0]["duplicates"] == []
    assert "not compared" in cli("evaluate", "copy.db").err
    for command in (["edit", "1"], ["add", "--diagnosis=x"]):
        refusal = cli(command[0], "copy.db", *command[1:], "--set=oil_colour=#000000", fails=True)
        assert "is a kind of evidence" in refusal.err
    refusal = cli("import", "copy.db", "oil.csv", "--map=oil_colour=measurement", fails=True)
    assert "is a kind of evidence" in refusal.err
    with cbr.open("copy.db") as copy:
        assert [case.evidence for case in copy.cases()] == before
