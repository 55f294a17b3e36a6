"""Does following `next_check` reach the answer in fewer measurements than a random order?

python -m benchmarks.next_check [--data FOLDER] [--queries N] [TABLE ...]

Each held-out case starts with one measurement, drawn at random, and gains one at a time until the
answer is a `match` or it has no more. Where the answer names nothing that the case has, the guided
order takes the next of the random one.
"""

import numpy as np

from benchmarks.headline import base_of, parser_with_data
from benchmarks.headline_data import Example, bearing_statistics, dissolved_gases
from benchmarks.headline_tasks import by_checksum
from benchmarks.timing import print_header, print_row
from casebase.model import Evidence
from cbr.evaluate.summary import share
from cbr.kinds import extract

BUDGETS = (1, 2, 3, 5, 10)


def soybean(data):
    """UCI's plant diseases: 35 categorical observations, some of them missing."""
    text = (data / "uci-reduction-classics" / "soybean.arff").read_text()
    rows = [line for line in text.split("@DATA")[1].splitlines() if line.strip(" %")]
    examples = []
    for row in rows:
        *cells, diagnosis = map(str.strip, row.split(","))
        evidence = {f"sign {at}": f"is {cell}" for at, cell in enumerate(cells) if cell != "?"}
        examples.append(Example(diagnosis, evidence, str(cells)))
    return examples


TABLES = {
    "transformer-gas": dissolved_gases,
    "bearing-table": bearing_statistics,
    "soybean": soybean,
}


def consultation(diagnoser, values, order, guided):
    """The answer after each measurement."""
    answers, known = [], order[:1]
    while True:
        evidence = Evidence(measurements={name: values[name] for name in known})
        answer = diagnoser.answer(extract(evidence), explain=guided)
        answers.append(answer)
        left = [name for name in order if name not in known]
        if answer.status == "match" or not left:
            return answers
        advised = answer.next_check and answer.next_check.field
        known.append(advised if advised in left else left[0])


def consultations(examples, count):
    """For each order, a (truth, answers) per held-out case."""
    cases, queries = by_checksum(examples)[0]
    random = np.random.default_rng(0)
    runs = {"random": [], "guided": []}
    with base_of(cases) as base:
        diagnoser = base.memory.diagnoser(base.method())
        for at in random.permutation(len(queries))[:count]:
            values = base.evidence(queries[at].evidence).measurements
            order = random.permutation(sorted(values)).tolist()
            for name, its in runs.items():
                answers = consultation(diagnoser, values, order, name == "guided")
                its.append((queries[at].diagnosis, answers))
    return runs


def is_right(answer, truth):
    return [each.diagnosis for each in answer.diagnoses[:1]] == [truth]


def summary(run):
    sure = [is_right(answers[-1], truth) for truth, answers in run if answers[-1].status == "match"]
    accuracies = [
        np.mean([is_right(answers[:budget][-1], truth) for truth, answers in run])
        for budget in (*BUDGETS, None)
    ]
    right_when_sure = share(np.mean(sure)) if sure else "–"
    return [*map(share, accuracies), share(len(sure) / len(run)), right_when_sure]


def main():
    parser = parser_with_data(__doc__)
    parser.add_argument("--queries", type=int, default=150)
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=", ".join(TABLES))
    arguments = parser.parse_args()
    header = ["Table", "n", "Order", "Measurements", "Saved (95% interval)"]
    header += [f"Right after {budget}" for budget in BUDGETS]
    print_header(*header, "Right at the end", "`match`", "Right when `match`")
    for table in arguments.tables or TABLES:
        runs = consultations(TABLES[table](arguments.data), arguments.queries)
        taken = {name: np.array([len(its) for _, its in run]) for name, run in runs.items()}
        for name, run in runs.items():
            saved = taken["random"] - taken[name]
            reach = 1.96 * saved.std(ddof=1) / np.sqrt(len(saved))
            saving = f"{saved.mean():.2f} ± {reach:.2f}" if name == "guided" else ""
            print_row([table, len(run), name, f"{taken[name].mean():.2f}", saving, *summary(run)])


if __name__ == "__main__":
    main()
