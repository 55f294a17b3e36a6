"""Evaluating a case base: which cases take part, how they are split, and which methods compete."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from difflib import get_close_matches

import numpy as np

from casebase.cells.text import listed, quoted
from casebase.errors import InputError
from casebase.flattened import prefixed_fields, without_prefix
from casebase.in_memory import TableSource, is_frame
from casebase.model import spelling_key
from casebase.store.cases import STORED, Selection, find_ids
from cbr.engine.base import Base
from cbr.engine.uncompared import caveats, partly_compared
from cbr.evaluate import splits
from cbr.evaluate.baselines import BASELINES, BaselineModel
from cbr.evaluate.files import read_folds
from cbr.evaluate.validation import TOP, Evaluation, cross_validate
from cbr.library import Library
from cbr.retrieve.method import Method
from cbr.retrieve.pipeline import as_method

SPLITS = ("group", "k-fold", "leave-one-out", "time")
# The library knows these better than a case does: the register fills in a machine's type.
_LIBRARY_GROUPS = ("machine", "machine_type", "source")

Methods = str | Method | Iterable[str | Method] | Mapping[str, str | Method]


def evaluate(
    base: Base,
    methods: Methods = (),
    *,
    split: str | None = None,
    group: str | None = None,
    folds: "int | TableSource | None" = None,
    baselines: bool = True,
    where: Mapping[str, object] | None = None,
    sample: int | None = None,
    top: int = TOP,
    seed: int = 0,
    scheduler: str | None = None,
) -> Evaluation:
    """Cross-validate; by machine unless told otherwise. The base is not changed.

    Parameters
    ----------
    base
        An open case base.
    methods
        Names or Method objects, perhaps under labels of your own; by default, the base's method.
    split
        "group", "k-fold", "leave-one-out" or "time".
    group
        The field whose values are held out together.
    folds
        Their number, or a table of them: a path or a DataFrame.
    baselines
        Whether plain k-NN and a random forest compete too.
    where
        The values of fields that a case must have to take part.
    sample
        Answer only so many held-out cases, drawn at random.
    top
        How many places count for top-k accuracy and precision.
    seed
        For the folds and the sample.
    scheduler
        The address of a Dask cluster to work on.
    """
    if is_frame(base):
        raise InputError("`evaluate` takes a base. Import the frame into one with `import_table`.")
    if seed < 0 or (sample is not None and sample < 1):
        raise InputError("--seed must be 0 or more, and --sample 1 or more.")
    if isinstance(methods, str) or not isinstance(methods, Iterable):
        methods = [methods]
    given = list(methods.values() if isinstance(methods, Mapping) else methods)
    labels = list(methods) if isinstance(methods, Mapping) else []
    contestants = _contestants(base, given, labels) | (BASELINES if baselines else {})
    library = _cases(base, where)
    tested = ~library["simulated"] | library["simulated"].all()
    chosen = split_of(base, library.take(tested), split, group, folds, seed).within(tested)
    asked = np.isin(chosen.folds, chosen.numbers)
    notes = _notes(library, tested) + caveats(partly_compared(base))
    if sample is not None and sample < asked.sum():
        notes.append(f"Only {sample:,} of {asked.sum():,} held-out cases were asked, at random.")
        asked[np.random.default_rng(seed).permutation(np.flatnonzero(asked))[sample:]] = False
    evaluation = cross_validate(
        library,
        contestants,
        chosen,
        top=top,
        asked=asked,
        processes=all(isinstance(each, str) for each in given),
        scheduler=scheduler or base.scheduler,
        progress=base.progress,
    )
    return replace(evaluation, notes=evaluation.notes + notes)


def _contestants(
    base: Base, given: list[str | Method], labels: list[str]
) -> dict[str, Method | BaselineModel]:
    """Under their labels, else their names; namesakes are told apart by their options."""
    methods = [
        (BASELINES.get(each) or base.method(each)) if isinstance(each, str) else as_method(each)
        for each in given or [base.method()]
    ]
    if not labels:
        names = [each.name for each in {repr(each): each for each in methods}.values()]
        labels = [each.name if names.count(each.name) == 1 else repr(each) for each in methods]
    return dict(zip(labels, methods, strict=True))


def _cases(base: Base, where: Mapping[str, object] | None) -> Library:
    library = base.library()
    wanted = library.trusted
    if where:
        wanted = wanted & np.isin(library["id"], find_ids(base.store, Selection(STORED, where)))
    if wanted.sum() < 2:
        mend = "Loosen the filter." if where else "Add some with `cbr import`."
        raise InputError(f"Evaluation needs two cases or more, and has {wanted.sum()}. {mend}")
    return library.take(wanted)


def _notes(library: Library, tested: np.ndarray) -> list[str]:
    notes = []
    if library["simulated"].all():
        notes.append("Every case is simulated. These scores say nothing about real machines.")
    elif not tested.all():
        notes.append(f"{np.sum(~tested):,} simulated cases were learned from, but not tested.")
    if retired := np.sum(~library.active):
        notes.append(
            f"{retired:,} cases retired as redundant were tested too. Pruning had seen the"
            " held-out cases, so the scores may be off either way."
        )
    return notes


def split_of(
    base: Base,
    library: Library,
    split: str | None,
    group: str | None,
    folds: "int | TableSource | None",
    seed: int,
) -> splits.Split:
    if split not in (None, *SPLITS):
        raise InputError(f"There is no split called {split}. Choose from {', '.join(SPLITS)}.")
    if isinstance(folds, np.integer):
        folds = int(folds)
    if not isinstance(folds, int | None):
        if split or group:
            raise InputError("A table of folds settles the split. Leave out --split and --group.")
        return read_folds(folds, library, lambda: _field(base, library, "id"))
    if group and split not in (None, "group"):
        raise InputError(f"--group splits by group, not {split}. Leave out --split or --group.")
    if group or split == "group":
        name = group or "machine"
        return splits.by_group(library, _field(base, library, name, True), name, folds, seed)
    if split == "leave-one-out":
        if folds is not None:
            raise InputError("Leave-one-out has a fold for each case. Leave out --folds.")
        return splits.leave_one_out(library)
    if split == "time":
        return splits.by_time(library, folds)
    return (splits.k_fold if split else splits.default_split)(library, folds, seed)


def _field(base: Base, library: Library, name: str, folded: bool = False) -> list[Hashable]:
    """Each case's value of a field, a measurement or a bookkeeping column."""
    key, values = spelling_key(name), []
    if key in _LIBRARY_GROUPS:
        values = library[key].tolist()
    else:
        found, spellings = {}, {}
        for case in base.cases(Selection(STORED)):
            for field, value in prefixed_fields(case).items():
                if field not in spellings:
                    spellings[field] = spelling_key(field), spelling_key(without_prefix(field))
                if key in spellings[field]:
                    found[case.id] = value
        if not found:
            names = [without_prefix(field) for field in spellings if not field.startswith("case_")]
            close = get_close_matches(name, names, 1)
            mend = f"Did you mean {quoted(close[0])}?" if close else f"They have {listed(names)}."
            raise InputError(f"No case has a field called {quoted(name)}. {mend}")
        values = [found.get(case_id) for case_id in library["id"].tolist()]
    return [spelling_key(each) if folded and isinstance(each, str) else each for each in values]
