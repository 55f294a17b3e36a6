"""An answer on the terminal."""

from cbr import wording
from cbr.answer import Answer, Diagnosis, SimilarCase
from cbr.cli.output import say, say_table
from cbr.features.doubts import unusable

DIAGNOSES_SHOWN = REPAIRS_SHOWN = REASONS_SHOWN = CASES_SHOWN = 3


def say_answer(answer: Answer, cases_shown: int | None = None) -> None:
    for line in (*wording.headline(answer), *wording.circumstances(answer)):
        say(line)
    if answer.verdict:
        say(f"Verdict of the {answer.method} method: {answer.verdict}.")
    if answer.status == "match":
        if severity := answer.diagnoses[0].severity:
            say(f"Severity: {wording.severity(severity)}")
        _say_repairs(answer.diagnoses[0], "Repairs")
    elif answer.status == "uncertain":
        for diagnosis in answer.diagnoses[:DIAGNOSES_SHOWN]:
            chance = wording.percent(diagnosis.confidence)
            _say_repairs(diagnosis, f"If it is {diagnosis.diagnosis} ({chance})")
    extras = wording.condition(answer)
    if answer.next_check:
        extras.append(f"Check next: {wording.next_check(answer.next_check)}")
    if answer.decision:
        extras.append(f"Least-risk decision: {wording.decision(answer.decision)}")
    if opinion := answer.second_opinion:
        chance = wording.percent(opinion.probability)
        extras.append(f"Second opinion ({opinion.model}): {opinion.diagnosis}, {chance}")
    if extras:
        say("\n" + "\n".join(extras))
    if not unusable(answer.doubts) or answer.status != "unknown":
        _say_cases(answer, cases_shown or CASES_SHOWN)


def _say_cases(answer: Answer, count: int) -> None:
    if shown := answer.cases[:count]:
        say(f"\nClosest cases ({len(shown)} of the {len(answer.cases)} that voted):")
        for case in shown:
            _say_case(case)


def _say_repairs(diagnosis: Diagnosis, title: str) -> None:
    rows = [
        [record.repair, f"({wording.repair_record(record)})"]
        for record in diagnosis.repairs[:REPAIRS_SHOWN]
    ]
    say(f"\n{title}:" + ("" if rows else " no repair is on record"))
    say_table(["", ""], rows, indent=2)


def _say_case(case: SimilarCase) -> None:
    facts = [
        case.diagnosis + (f" ({case.severity})" if case.severity else ""),
        case.machine,
        case.date and case.date[:10],
        case.other_machine_type and f"another type of machine ({case.machine_type})",
        case.simulated and "simulated",
        f"similarity {case.similarity:.2f}",
    ]
    say(f"  Case {case.id}: {', '.join(fact for fact in facts if fact)}")
    if case.repair:
        say(f"    Repair: {case.repair}")
    for why in case.why[:REASONS_SHOWN]:
        say(f"    - {wording.reason(why)}")
