"""`cbr diagnose`."""

import shlex
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from casebase.errors import InputError
from casebase.model import Case, Evidence
from cbr import wording
from cbr.answer import Answer
from cbr.cli import options as opt
from cbr.cli.answer_text import say_answer
from cbr.cli.app import app
from cbr.cli.groups import Group, grouped
from cbr.cli.options import option
from cbr.cli.output import emit, note, say, say_table, warn
from cbr.engine.answering import QueryOptions
from cbr.engine.base import Base
from cbr.engine.costs import read_costs
from cbr.engine.following import asked
from cbr.features.doubts import unusable
from cbr.models.opinion import with_second_opinion
from cbr.retrieve.own import method_typed

SCRIPT_WAITS_SECONDS = 5
COLUMNS = (
    *("#", "Query", "Machine", "Zone", "Status"),
    *("Diagnosis", "Confidence", "Repair", "Second opinion"),
)


@app.command()
@grouped
def diagnose(
    base_path: opt.BasePath,
    fields: Annotated[dict, Group(opt.given_fields, **opt.EVIDENCE)],
    after: Annotated[str | None, option("QUERY_ID", "Add to this query's evidence.")] = None,
    correct: Annotated[
        bool, typer.Option("--correct", help='With --after: correct it instead; "" takes away.')
    ] = False,
    table: Annotated[Path | None, option("FILE", "Answer each row of this table.")] = None,
    keep: Annotated[
        bool | None,
        typer.Option(help="Keep queries for `confirm`; by default one query is, a table is not."),
    ] = None,
    k: Annotated[int | None, typer.Option("-k", metavar="N", help="How many cases vote.")] = None,
    where: opt.Where = None,
    method: opt.MethodName = None,
    weight: opt.Weights = None,
    costs: Annotated[Path | None, option("FILE", "Also give the decision of least risk.")] = None,
    plot: Annotated[
        Path | None, option("FILE", "Draw the query beside its best case (png, svg, pdf).")
    ] = None,
    mappings: opt.Mappings = None,
    ignore: opt.Ignored = None,
    *,
    reading: opt.Reading,
    json: opt.Json = False,
) -> None:
    """Show the most similar past faults, why they match, and the repairs that worked."""
    if table and (fields or plot or after):
        raise InputError("--table answers whole rows. Leave out the other evidence and --plot.")
    query_options = QueryOptions(
        method and method_typed(method),
        k,
        opt.filters(where),
        opt.numbers("--weight", weight),
        read_costs(costs) if costs else None,
    )
    with opt.open_base(base_path) as base:
        query_options = replace(query_options, afterwards=partial(with_second_opinion, base))
        if table is None:
            if reading.sheet:
                fields |= {"sheet": reading.sheet}
            evidence, earlier = asked(base, fields, after, correct)
            query_options = replace(query_options, follows=earlier, corrects=correct)
            _answer_one(base, evidence, query_options, keep is not False, plot, json)
            return
        queries = opt.query_table(base, table, mappings, ignore, reading)
        machines: list[str | None] = []

        def noted(row: tuple[int, Case]) -> tuple[int, Case]:
            machines.append(row[1].evidence.machine)
            return row

        rows = base.progress(map(noted, queries.queries()), "Diagnosing", len(queries))
        answers = base.answers(rows, queries.name, query_options, bool(keep))
        if json:
            for answer in answers:
                emit(answer.to_dict())
        else:
            lines = [_summary(n, machines[n - 1], each) for n, each in enumerate(answers, 1)]
            say_table(COLUMNS, lines)


def _answer_one(
    base: Base,
    evidence: Evidence,
    query_options: QueryOptions,
    keep: bool,
    plot: Path | None,
    json: bool,
) -> None:
    query = base.query(evidence)
    answer = base.answer(query, query_options, keep=False)
    if plot:
        from cbr.plots.comparison import save_comparison

        save_comparison(base, query, answer, plot)
        note(f"Drew {plot}.")
    keeping = partial(
        base.keep, query, answer, query_options.follows, corrects=query_options.corrects
    )
    if json:  # its one line holds the query's id
        kept = keeping() if keep else answer
        warn(kept.warnings)
        emit(kept.to_dict())
        return
    warn(wording.other_warnings(answer))
    say_answer(answer, query_options.k)
    sys.stdout.flush()
    if not keep:
        return
    # A person has read the answer by now, but a script may get it only when the command ends.
    kept = keeping(patience=None if sys.stdout.isatty() else SCRIPT_WAITS_SECONDS)
    warn(kept.warnings[len(answer.warnings) :])
    if kept.query_id:
        say(
            f"\nWhen you know the cause: cbr confirm {shlex.quote(str(base.path))}"
            f' {kept.query_id} --diagnosis "..." --repair "..." --outcome fixed'
        )


def _summary(number: int, machine: str | None, answer: Answer) -> list[object]:
    warn(f"query {number}: {warning}" for warning in answer.warnings)
    opinion = answer.second_opinion
    second = opinion and f"{opinion.diagnosis}, {wording.percent(opinion.probability)}"
    first = [number, answer.query_id, machine, answer.condition and answer.condition.iso_zone]
    if answer.status == "unknown":
        doubt = unusable(answer.doubts)
        return [*first, answer.status, doubt and f"({doubt.rule})", None, None, second]
    name = wording.finding(answer)
    repair = "; ".join(wording.action(each) for each in answer.findings if each.repairs)
    confidence = ", ".join(wording.percent(each.confidence) for each in answer.findings)
    return [*first, answer.status, name, confidence, repair, second]
