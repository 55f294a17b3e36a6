"""An answer on the terminal."""

from cbr import wording
from cbr.answer import Answer, FoundFault, RepairRecord, SimilarCase
from cbr.cli.output import say, say_table
from cbr.features.doubts import unusable

REPAIRS_SHOWN = REASONS_SHOWN = CASES_SHOWN = 3
CASES_PER_FINDING = 2


def say_answer(answer: Answer, cases_shown: int | None = None) -> None:
    for line in (*wording.headline(answer), *wording.circumstances(answer)):
        say(line)
    if answer.verdict:
        say(f"Verdict of the {answer.method} method: {answer.verdict}.")
    several = len(answer.findings) > 1
    for found in answer.findings:
        _say_finding(found, answer.status == "match", several)
    if answer.status == "uncertain" and not several:
        for rival in answer.leads[1:]:
            _say_repairs(
                rival.repairs, f"If it is {rival.diagnosis} ({wording.percent(rival.confidence)})"
            )
    extras = wording.condition(answer)
    extras += wording.life_sentences(answer.life) if answer.life else []
    if answer.next_check:
        extras.append(f"Check next: {wording.next_check(answer.next_check)}")
    if answer.decision:
        extras.append(f"Least-risk decision: {wording.decision(answer.decision)}")
    if opinion := answer.second_opinion:
        chance = wording.percent(opinion.probability)
        extras.append(f"Second opinion ({opinion.model}): {opinion.diagnosis}, {chance}")
    if extras:
        say("\n" + "\n".join(extras))
    if several:
        for found in answer.findings:
            say(f"\nClosest cases of {wording.fault(found)}:")
            for case in found.cases[: cases_shown or CASES_PER_FINDING]:
                _say_case(case)
    elif not unusable(answer.doubts) or answer.status != "unknown":
        _say_cases(answer, cases_shown or CASES_SHOWN)


def _say_finding(found: FoundFault, sure: bool, several: bool) -> None:
    name, chance = wording.fault(found), wording.percent(found.confidence)
    title = f"If it is {name} ({chance})"
    if sure:
        title = f"Repairs for {name}" if several else "Repairs"
    if found.urgency:
        title += f". Stage: {found.stage}. {wording.WHEN[found.urgency]}"
    if sure and found.severity:
        say(f"Severity{f' of {name}' * several}: {wording.severity(found.severity)}")
    _say_repairs(found.repairs, title)
    if found.heard_at:
        say(f"  It is also heard at {', '.join(found.heard_at)}, but more weakly.")


def _say_cases(answer: Answer, count: int) -> None:
    if shown := answer.cases[:count]:
        say(f"\nClosest cases ({wording.cases_shown(shown, answer)}):")
        for case in shown:
            _say_case(case)


def _say_repairs(repairs: list[RepairRecord], title: str) -> None:
    rows = []
    for record in wording.repairs_shown(repairs, REPAIRS_SHOWN):
        rows.append([record.repair, f"({wording.repair_record(record)})"])
        rows += [["", note] for note in wording.repair_notes(record)]
    say(f"\n{title}:" + ("" if rows else " no repair is on record"))
    say_table(["", ""], rows, indent=2)


def _say_case(case: SimilarCase) -> None:
    facts = [
        (case.diagnosis or wording.NO_CAUSE) + (f" ({case.severity})" if case.severity else ""),
        case.also and f"with {' and '.join(case.also)}",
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
