"""Accuracy and honesty of the default settings on public data, beside k-NN and a forest.

python -m benchmarks.headline [--data FOLDER] [TASK ...]
"""

import argparse
import csv
import os
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import cbr
from benchmarks.headline_tasks import TASKS
from benchmarks.timing import print_header, print_row
from cbr.engine.answering import QueryOptions
from cbr.evaluate.baselines import BASELINES
from cbr.evaluate.metrics import share_interval
from cbr.evaluate.replies import Reply
from cbr.evaluate.scores import score
from cbr.evaluate.summary import share, span
from cbr.folds import numbered

TOP = 3


def parser_with_data(description):
    parser = argparse.ArgumentParser(description=description)
    folder = os.environ.get("CBR_DATA")
    parser.add_argument(
        "--data", type=lambda path: Path(path).resolve(), default=folder, required=not folder
    )
    return parser


def saved(evidence, path):
    """The evidence with its series, if it has one, as a file."""
    if "series" not in evidence:
        return evidence
    steps = evidence["series"]
    sensors = ",".join(f"s{at}" for at in range(steps.shape[1]))
    np.savetxt(path, steps, fmt="%.7g", delimiter=",", header=sensors, comments="")
    return evidence | {"series": path}


@contextmanager
def base_of(cases):
    """A new base with default settings, made as a user would: by importing a table."""
    with TemporaryDirectory() as name, cbr.open(Path(name, "base.db"), create=True) as base:
        rows = [
            {"diagnosis": case.diagnosis, "machine": case.machine}
            | saved(case.evidence, Path(name, f"{number}.csv"))
            for number, case in enumerate(cases)
        ]
        header = list({column: None for row in rows for column in row})
        with Path(name, "cases.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([header, *(map(row.get, header) for row in rows)])
        base.import_table(Path(name, "cases.csv"))
        yield base


def replies_to(cases, examples, baselines):
    """By method. A query says neither its diagnosis nor its machine."""
    with base_of(cases) as base:
        scratch = base.store.path.with_name("query.csv")
        queries = [base.query(base.evidence(saved(each.evidence, scratch))) for each in examples]
        answers = [base.answer(query, QueryOptions(), keep=False) for query in queries]
        replies = {
            name: baseline.replies(base.library(), queries, TOP)
            for name, baseline in baselines.items()
        }
    replies["default"] = [
        Reply(
            [each.diagnosis for each in answer.diagnoses],
            answer.diagnoses[0].confidence if answer.diagnoses else 0.0,
            answer.status,
        )
        for answer in answers
    ]
    return replies


def measure(folds, seeks_new_faults, baselines=BASELINES):
    """Each method's scores, and the interval of the share of new faults that were `unknown`."""
    replies, asked, seen = defaultdict(list), [], []
    for cases, queries in folds:
        for name, its in replies_to(cases, queries, baselines).items():
            replies[name] += its
        known = {case.diagnosis for case in cases}
        asked += queries
        # Elsewhere, a rare diagnosis that a fold lacks simply counts as a miss.
        seen += [query.diagnosis in known or not seeks_new_faults for query in queries]
    truths, seen = [each.diagnosis for each in asked], np.array(seen)
    groups = numbered(each.group for each in asked)
    scores = {name: score(its, truths, seen, groups, TOP) for name, its in replies.items()}
    unknown = np.array([reply.status == "unknown" for reply in replies["default"]])[~seen]
    return scores, share_interval(unknown, groups[~seen]) if seeks_new_faults else None


def cells(scores, interval):
    ours, new_faults = scores["default"], "–"
    if interval:
        new_faults = f"{share(ours.unseen_unknown_rate)} of {ours.unseen} ({span(interval)})"
    return [
        ours.n,
        share(ours.accuracy),
        span(ours.accuracy_interval),
        share(scores["plain-knn"].accuracy),
        share(scores["forest"].accuracy),
        share(ours.match_rate),
        share(ours.match_accuracy) or "–",
        share(ours.unknown_rate),
        new_faults,
    ]


def main():
    parser = parser_with_data(__doc__)
    parser.add_argument("tasks", nargs="*", metavar="TASK", help=", ".join(TASKS))
    arguments = parser.parse_args()
    for name in set(arguments.tasks) - set(TASKS):
        parser.error(f"there is no task {name}; choose from {', '.join(TASKS)}")
    header = ["Task", "n", "Accuracy", "95% interval", "k-NN", "Forest", "`match`"]
    print_header(*header, "Right when `match`", "False `unknown`", "New faults `unknown`")
    for name in arguments.tasks or TASKS:
        try:
            folds = TASKS[name](arguments.data)
        except OSError as error:
            parser.error(f"{name} lacks its data (see docs/research.md): {error}")
        print_row([name, *cells(*measure(folds, name.endswith("new-fault")))])


if __name__ == "__main__":
    main()
