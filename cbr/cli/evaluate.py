"""`cbr evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from cbr.cli import options as opt
from cbr.cli.app import app
from cbr.cli.options import option
from cbr.cli.output import emit_each, note, say, say_table
from cbr.engine.uncompared import caveats, partly_compared


@app.command()
def evaluate(
    base_path: opt.BasePath,
    group: Annotated[
        str | None, option("COLUMN", "Hold out by this field; by default, by machine.")
    ] = None,
    split: Annotated[str | None, option("group|k-fold|leave-one-out|time", "How to split.")] = None,
    folds: Annotated[str | None, option("N|FILE", "How many folds, or a table of them.")] = None,
    method: Annotated[list[str] | None, option("NAME", "A method to score; repeatable.")] = None,
    baselines: Annotated[bool, typer.Option(help="Also score plain k-NN and a forest.")] = True,
    where: opt.Where = None,
    sample: Annotated[int | None, option("N", "Ask only this many held-out cases.")] = None,
    top: Annotated[int, option("K", "The k of top-k and precision@k.")] = 3,
    seed: Annotated[int, option("N", "Shuffles the folds and the sample.")] = 0,
    report: Annotated[Path | None, option("FILE", "Write an HTML report with plots.")] = None,
    save_folds: Annotated[Path | None, option("FILE", "Write each case's fold as CSV.")] = None,
    save_neighbours: Annotated[
        Path | None, option("FILE", "Write each query's neighbours as CSV.")
    ] = None,
    save_features: Annotated[
        Path | None, option("FILE", "Write the feature matrix as CSV.")
    ] = None,
    scheduler: opt.Scheduler = None,
    json: opt.Json = False,
) -> None:
    """Cross-validate the base, beside k-NN and forest baselines; by machine unless told."""
    from cbr.evaluate import files, of_base, summary

    saved = ((path, ".csv") for path in (save_folds, save_neighbours, save_features))
    opt.check_targets(base_path, (report, ".html"), *saved)
    with opt.open_base(base_path) as base:
        evaluation = of_base.evaluate(
            base,
            method or (),
            split=split,
            group=group,
            folds=int(folds) if folds and folds.removeprefix("-").isdecimal() else folds,
            baselines=baselines,
            where=opt.filters(where),
            sample=sample,
            top=top,
            seed=seed,
            scheduler=scheduler,
        )
        if json:
            emit_each(evaluation.to_dicts())
        else:
            say(summary.overview(evaluation))
            tables = [summary.accuracy_table(evaluation), summary.honesty_table(evaluation)]
            if len(evaluation.library.compound):
                tables.append(summary.faults_table(evaluation))
            for table in tables:
                say()
                say_table(*table)
        for caveat in summary.caveats(evaluation) + caveats(partly_compared(base)):
            note(f"Note: {caveat}")
        if save_folds:
            files.write_folds(evaluation, save_folds)
        if save_neighbours:
            files.write_neighbours(evaluation, save_neighbours)
        if save_features:
            files.write_features(evaluation.library, save_features)
        if report:
            from cbr.evaluate.report import write_report

            write_report(evaluation, report, f"Evaluation of {base_path.name}")
