"""`cbr evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from casebase.errors import InputError
from cbr import wording
from cbr.cli import options as opt
from cbr.cli.app import app
from cbr.cli.options import option
from cbr.cli.output import emit_each, note, say, say_table
from cbr.engine.base import Base
from cbr.engine.remaining_life import Lives
from cbr.retrieve.own import method_typed


@app.command()
def evaluate(
    base_path: opt.BasePath,
    group: Annotated[
        str | None, option("COLUMN", "Hold out by this field; by default, by machine.")
    ] = None,
    split: Annotated[str | None, option("group|k-fold|leave-one-out|time", "How to split.")] = None,
    folds: Annotated[str | None, option("N|FILE", "How many folds, or a table of them.")] = None,
    method: Annotated[
        list[str] | None, option("NAME", "A method to score, or your own MODULE:NAME; repeatable.")
    ] = None,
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
    lives: Annotated[
        bool, typer.Option("--lives", help="Measure remaining life instead, leaving lives out.")
    ] = False,
    scheduler: opt.Scheduler = None,
    json: opt.Json = False,
) -> None:
    """Cross-validate the base, beside k-NN and forest baselines; by machine unless told."""
    from cbr.evaluate import files, of_base, summary

    saved = ((path, ".csv") for path in (save_folds, save_neighbours, save_features))
    opt.check_targets(base_path, (report, ".html"), *saved)
    with opt.open_base(base_path) as base:
        if lives or (not len(base.library()) and next(Lives(base).every(), None)):
            others = (group, split, method, where, sample, report)
            if (
                any((*others, save_folds, save_neighbours, save_features))
                or not (folds or "2").isdecimal()
            ):
                raise InputError("Of lives, only --folds N, --seed and --json apply.")
            _say_lives(base, int(folds) if folds else None, seed, json)
            return
        evaluation = of_base.evaluate(
            base,
            list(map(method_typed, method or ())),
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
        for caveat in summary.caveats(evaluation):
            note(f"Note: {caveat}")
        if Lives(base).fleets:
            note("Note: the base also has past lives. --lives measures remaining life on them.")
        if save_folds:
            files.write_folds(evaluation, save_folds)
        if save_neighbours:
            files.write_neighbours(evaluation, save_neighbours)
        if save_features:
            files.write_features(evaluation.library, save_features)
        if report:
            from cbr.evaluate.report import write_report

            write_report(evaluation, report, f"Evaluation of {base_path.name}")


def _say_lives(base: Base, folds: int | None, seed: int, json: bool) -> None:
    from cbr.evaluate.lives import evaluate_lives

    scores = evaluate_lives(base, folds, seed)
    if json:
        emit_each(map(vars, scores))
        return
    say("Remaining life of failed lives that were left out whole, and cut short:\n")
    header = ["Type", "Asked at", "Lives", "Error", "By age alone", "Range holds", "Width", "Unit"]
    rows = (
        [
            *(each.machine_type, f"{each.cut:.0%}" if each.cut else "all", each.lives),
            *map(wording.lasting, (each.error, each.age_alone)),
            *(f"{each.covered:.0%}", wording.lasting(each.width), each.unit),
        ]
        for each in scores
    )
    say_table(header, rows)
    note("Errors are root mean squares. The range should hold about 80%; few lives say little.")
