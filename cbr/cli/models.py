"""`cbr models`: rank trained models or any table of alternatives, and use the winner."""

import shlex
import textwrap
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from casebase.errors import InputError
from casebase.tables import TableOptions, read_table
from cbr import wording
from cbr.cli import options as opt
from cbr.cli.app import app
from cbr.cli.groups import grouped
from cbr.cli.options import option
from cbr.cli.output import emit, emit_each, note, say, say_table, warn
from cbr.engine.base import Base
from cbr.engine.costs import read_costs
from cbr.engine.open_base import ON_DISK
from cbr.models.opinion import chosen_model
from cbr.models.plan import Plan, Priorities
from cbr.reuse.risk import least_risk

if TYPE_CHECKING:
    from cbr.models.ranking import Ranking
    from cbr.models.trained import TrainedModel

models = typer.Typer(no_args_is_help=True, rich_markup_mode=None)
app.add_typer(models, name="models", help="Train, tune and rank models, and use the winner.")


WIDTH = 100
Many = list[str] | None
Weights = Annotated[Many, option("NAME=W", "A criterion's weight; repeatable.")]
Plugins = Annotated[list[Path] | None, option("FILE", "Python code that adds parts; repeatable.")]
Report = Annotated[Path | None, option("FILE", "Write an HTML report with plots.")]
Named = Annotated[str | None, option("NAME", "Train this candidate, such as fft/svm, for it.")]


@models.command()
def rank(
    base_path: opt.BasePath,
    model: Annotated[Many, option("NAME", "Try only these models; repeatable.")] = None,
    preprocessing: Annotated[Many, option("NAME", "Try only these inputs; repeatable.")] = None,
    budget: Annotated[float, option("SECONDS", "Time for comparing and tuning.")] = Plan.budget,
    timeout: Annotated[
        float | None, option("SECONDS", "Time for one candidate; by default, budget / 4.")
    ] = None,
    trials: Annotated[int, option("N", "Trials per tuned model; 0 for none.")] = Plan.trials,
    weight: Weights = None,
    most: Annotated[Many, option("NAME=X", "A hard limit: predict_time=0.01.", "--max")] = None,
    least: Annotated[Many, option("NAME=X", "A hard limit: recall=0.9.", "--min")] = None,
    tolerance: Annotated[
        float, option("X", "Rank only what is within this of the best F1.")
    ] = Priorities.tolerance,
    positive: Annotated[
        str | None, option("DIAGNOSIS", "Give precision, recall and F for this one alone.")
    ] = None,
    group: Annotated[
        str | None, option("COLUMN", "Hold out by this field; by default, by machine.")
    ] = None,
    split: Annotated[str | None, option("group|k-fold|time", "How to split.")] = None,
    folds: Annotated[int, option("N", "Validation folds.")] = Plan.folds,
    sample: Annotated[int, option("N", "Use at most this many cases.")] = Plan.sample,
    window: Annotated[int, option("N", "The most samples in a signal's row.")] = Plan.window,
    undersample: Annotated[bool, typer.Option(help="Train on equally common diagnoses.")] = False,
    plugin: Plugins = None,
    seed: Annotated[int, option("N", "Shuffles the folds and seeds the models.")] = 0,
    fresh: Annotated[bool, typer.Option("--fresh", help="Repeat finished trials.")] = False,
    use: Annotated[
        bool, typer.Option(help="Adopt a model that beats the engine, for second opinions.")
    ] = True,
    report: Report = None,
    scheduler: opt.Scheduler = None,
    json: opt.Json = False,
) -> None:
    """Train, tune and rank models on the base, beside the engine. An interrupted run resumes."""
    from cbr.models.automl import rank_models

    plan = Plan(
        preprocessing or (),
        model or (),
        plugin or (),
        budget=budget,
        timeout=timeout,
        trials=trials,
        split=split,
        group=group,
        folds=folds,
        sample=sample,
        window=window,
        undersample=undersample,
        seed=seed,
        fresh=fresh,
    )
    limits = opt.numbers("--max", most), opt.numbers("--min", least)
    priorities = Priorities(opt.numbers("--weight", weight), *limits, tolerance, positive)
    opt.check_targets(base_path, (report, ".html"))
    with opt.open_base(base_path) as base:
        ranking = rank_models(replace(base, scheduler=scheduler), plan, priorities, use)
    _show(ranking, base_path, report, json)


@models.command()
def show(base_path: opt.BasePath, report: Report = None, json: opt.Json = False) -> None:
    """Show the last ranking again."""
    from cbr.models.ranking import last_ranking

    opt.check_targets(base_path, (report, ".html"))
    with opt.open_base(base_path) as base:
        if (ranking := last_ranking(base)) is None:
            raise InputError(f"{base_path} has no ranking yet. Make one with `cbr models rank`.")
    _show(ranking, base_path, report, json)


@models.command()
@grouped
def topsis(
    table: Annotated[Path, typer.Argument(metavar="TABLE", help="A row per alternative.")],
    cost: Annotated[Many, option("COLUMN", "A column where less is better; repeatable.")] = None,
    weight: Weights = None,
    ignore: Annotated[Many, option("COLUMN", "A column to leave out; repeatable.")] = None,
    sweep: Annotated[
        bool, typer.Option("--sweep", help="Also move the weight from the benefits to the costs.")
    ] = False,
    *,
    reading: Annotated[TableOptions, opt.table_options("date_order")],
    json: opt.Json = False,
) -> None:
    """Rank any table of alternatives. The first column names them; the others are criteria."""
    from cbr.models import topsis
    from cbr.models.alternatives import read_alternatives

    read = read_table(ON_DISK(str(table)), reading)
    given = read_alternatives(read, cost or (), opt.numbers("--weight", weight), ignore or ())
    warn(read.notes)
    problem, names = (given.values, given.weights, given.costs), given.names
    closeness, swept = topsis.closeness(*problem), topsis.sweep(*problem) if sweep else None
    ranks = topsis.ranks(closeness)
    if json:
        for at in ranks.argsort():
            curve = {} if swept is None else {"sweep": swept[:, at].tolist()}
            emit({"name": names[at], "closeness": closeness[at], "rank": ranks[at], **curve})
        return
    rows = [[ranks[at], names[at], f"{closeness[at]:.5f}"] for at in ranks.argsort()]
    say_table(["Rank", "Name", "Closeness"], rows)
    if swept is not None:
        say()
        say_table(*topsis.sweep_table(names, swept, "benefits"))


@models.command()
def use(
    base_path: opt.BasePath,
    name: Annotated[
        str,
        typer.Argument(
            metavar="NAME", help="Such as fft/svm; `best` of the last ranking; or `none`."
        ),
    ],
    plugin: Plugins = None,
    json: opt.Json = False,
) -> None:
    """Train a candidate on today's cases to give the second opinions, or stop them."""
    from cbr.engine.settings import stop_second_opinions
    from cbr.models.automl import use_model

    with opt.open_base(base_path) as base:
        if stop := name == "none":
            stop_second_opinions(base)
        else:
            name = use_model(base, name, Plan(plugins=plugin or ()))
    if json:
        emit({"model": None if stop else name})
    else:
        say(f"{'No model' if stop else name} now gives second opinions in `cbr diagnose`.")


@models.command()
def predict(
    base_path: opt.BasePath,
    table: Annotated[Path, typer.Argument(metavar="TABLE", help="A row per query.")],
    costs: Annotated[Path | None, option("FILE", "Also give the decision of least risk.")] = None,
    mappings: opt.Mappings = None,
    ignore: opt.Ignored = None,
    json: opt.Json = False,
) -> None:
    """Give the chosen model's probabilities for each row of a table. Nothing is kept."""
    losses = read_costs(costs) if costs else None
    rows: list[dict] = []
    with opt.open_base(base_path) as base:
        model = _model(base, None)
        queries = opt.query_table(base, table, mappings, ignore)
        for line, case in queries.queries():
            try:
                found = model.probabilities(base.query(case.evidence))
            except InputError as error:
                warn([f"{queries.name}, row {line}: {model.name} cannot judge it: {error}"])
                rows.append({"row": line, "diagnosis": None, "probabilities": None})
                continue
            chances = dict(zip(model.diagnoses, found.tolist(), strict=True))
            rows.append(
                {
                    "row": line,
                    "diagnosis": model.diagnoses[found.argmax()],
                    "probabilities": chances,
                }
                | ({"decision": least_risk(chances, losses)} if losses else {})
            )
    if json:
        emit_each(rows)
    else:
        say_table(["Row", "Diagnosis", "Probability", "Least-risk decision"], map(_cells, rows))


@models.command()
def rules(base_path: opt.BasePath, model: Named = None, json: opt.Json = False) -> None:
    """Print fuzzy rules in words: the chosen model's if it is fuzzy, else those of a new one."""
    from cbr.models.fuzzy.classifier import FuzzyClassifier
    from cbr.models.fuzzy_wording import worded_rules

    with opt.open_base(base_path) as base:
        trained = None if model else chosen_model(base)
        if trained is None or not isinstance(trained.pipeline.predictor, FuzzyClassifier):
            trained = _model(base, model or "features/fuzzy")
    if not isinstance(fuzzy := trained.pipeline.predictor, FuzzyClassifier):
        raise InputError(f"{model} has no rules. Name a fuzzy model, such as features/fuzzy.")
    for number, rule in enumerate(worded_rules(trained, fuzzy), 1):
        if json:
            emit({"rule": rule.sentence(), **vars(rule)})
        else:
            say(f"{number}. {rule.sentence()}")


@models.command()
def export(
    base_path: opt.BasePath,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The .onnx file to write.")],
    model: Named = None,
    json: opt.Json = False,
) -> None:
    """Write the chosen model, with its preprocessing, as ONNX."""
    from cbr.models.export import to_onnx

    opt.check_targets(base_path, (file, ".onnx"))
    with opt.open_base(base_path) as base:
        trained = _model(base, model)
    file.write_bytes(to_onnx(trained))
    shape = trained.input_shape
    if json:
        emit(
            {
                "model": trained.name,
                "file": str(file),
                "diagnoses": trained.diagnoses,
                "shape": shape,
            }
        )
    else:
        row = " × ".join(map(str, shape))
        say(f"Wrote {trained.name} to {file}. It takes float32 rows of {row}.")


def _model(base: Base, name: str | None) -> "TrainedModel":
    """The one that is named, else the chosen one, else the best of the last ranking."""
    if not name and (chosen := chosen_model(base)):
        return chosen
    from cbr.models.automl import BEST, best_name, train_candidate
    from cbr.models.catalogue import Catalogue, read_plugins
    from cbr.models.trained import TrainedModel

    if not name or name == BEST:
        name = best_name(base)
        note(f"Note: training {name}, the best model of the last ranking, for this command.")
    return TrainedModel.from_bytes(train_candidate(base, name), Catalogue.load(read_plugins()))


def _cells(row: dict) -> list[object]:
    chances, decision = row["probabilities"], row.get("decision")
    chance = chances and wording.percent(max(chances.values()))
    return [row["row"], row["diagnosis"], chance, decision and wording.decision(decision)]


def _show(ranking: "Ranking", base_path: Path, report: Path | None, json: bool) -> None:
    from cbr.models import summary

    if json:
        emit_each(ranking.to_dicts())
    else:
        say("\n".join(ranking.verdict))
        for table in summary.tables(ranking):
            say(f"\n{table.title.upper()}\n{textwrap.fill(table.introduction, WIDTH)}\n")
            say_table(table.header, table.rows)
            for term in table.terms:
                say(textwrap.fill(term, WIDTH, initial_indent="  ", subsequent_indent="    "))
    for caveat in summary.unranked(ranking.entries) + ranking.notes:
        note(f"Note: {caveat}")
    if not ranking.adopted and any(entry.is_usable for entry in ranking.entries):
        command = f"cbr models use {shlex.quote(str(base_path))} best"
        note(f"Note: To have the best model all the same, as for the monitor: {command}")
    if report:
        from cbr.models.report import report_html

        report.write_text(report_html(ranking, base_path.name), "utf-8")
