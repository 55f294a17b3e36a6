"""An answer in a technician's words, for the terminal and the web app alike."""

from collections.abc import Sequence
from datetime import UTC, datetime

from casebase.counting import counted
from cbr.answer import (
    Answer,
    Decision,
    FoundFault,
    NextCheck,
    Reason,
    RepairRecord,
    Severity,
    SimilarCase,
)
from cbr.features.doubts import Rule, unusable
from cbr.features.speed import Speed
from cbr.remaining import PastLife, RemainingLife

NO_CAUSE = "no cause on record"
WHEN = {
    "watch": "Run on, and measure again sooner. If it grows",
    "plan": "Plan for the next stop",
    "soon": "Within days",
    "now": "Act now",
}


def number(value: object, unit: str | None = None) -> str:
    text = str(value)
    if isinstance(value, float):
        text = f"{value:.0f}" if 1e3 <= abs(value) < 1e9 else f"{value:.4g}"
    return f"{text} {unit}" if unit else text


def percent(share: float) -> str:
    """Never 100%: no finite number of past cases shows that."""
    return f"{min(share, 0.99):.0%}"


def headline(answer: Answer) -> tuple[str, str]:
    """The finding, and how sure it is. A guess is never worded as a finding."""
    if answer.status == "unknown" and (doubt := unusable(answer.doubts)):
        return f"Unknown: the recording cannot be used ({doubt.rule})", doubt.reason
    if answer.status == "unknown" and answer.cases and not answer.cases[0].diagnosis:
        return "Unknown: the closest case has no cause on record", "Its repair may give a lead."
    if not answer.diagnoses:
        return "No answer", "No stored case can be compared with this."
    best = answer.diagnoses[0]
    if answer.status == "unknown":
        return (
            "Unknown: this is unlike any case in the base",
            "The nearest cases are shown for reference only. Confirm what you find, to teach it.",
        )
    if answer.status == "uncertain":
        if len(answer.findings) > 1:
            return (
                f"Uncertain: possibly {_together(answer)}",
                "These are leads to check, not findings.",
            )
        if is_part_unclear(answer):
            return "Uncertain: a bearing fault, part unclear", f"The likeliest is {best.diagnosis}."
        names = " or ".join(each.diagnosis for each in answer.leads[:2])
        return f"Uncertain: possibly {names}", "This is a lead to check, not a finding."
    checked = {
        "other machines": "checked on other machines",
        "same machine": "checked only on machines that the base already knows",
        "simulated machines": "checked on simulated machines only",
    }
    several = len(answer.findings) > 1
    chances = [each.confidence for each in answer.findings] or [best.confidence]
    return (
        f"Likely fault{'s' * several}: {_together(answer)}",
        f"Confidence {' and '.join(map(percent, chances))}, {checked[answer.validated_on]}.",
    )


def finding(answer: Answer) -> str:
    """The findings in a few words, for a table."""
    best = _together(answer)
    if answer.status == "match":
        return best
    if len(answer.findings) > 1 or _by_tones(answer):
        return f"possibly {best}"
    if any(doubt.rule == Rule.FAINT_LINE for doubt in answer.doubts):
        return f"a faint bearing line, possibly {best}"
    return f"a bearing fault, possibly {best}" if is_part_unclear(answer) else f"possibly {best}"


def answered(status: str, faults: Sequence[str]) -> str:
    """A kept answer in a few words."""
    return (
        "unknown" if status == "unknown" else "possibly " * (status != "match") + " + ".join(faults)
    )


def _together(answer: Answer) -> str:
    return " and ".join(map(fault, answer.findings)) or answer.diagnoses[0].diagnosis


def _by_tones(answer: Answer) -> bool:
    return any(each.shows_in == "tones" for each in answer.findings)


def fault(found: FoundFault) -> str:
    return f"{found.diagnosis} at {found.point}" if found.point else found.diagnosis


def action(found: FoundFault) -> str:
    """What to do about a finding, and when."""
    repair = found.repairs[0].repair if found.repairs else f"Deal with the {found.diagnosis}"
    return f"{WHEN[found.urgency]}: {repair}" if found.urgency else repair


def is_part_unclear(answer: Answer) -> bool:
    """Whether a bearing clearly knocks, and only its part is a guess."""
    rules = {doubt.rule for doubt in answer.doubts}
    clear = rules.isdisjoint({Rule.FAINT_LINE, Rule.USUAL_LINE})
    return Rule.PART_UNCLEAR in rules and clear and not _by_tones(answer)


def circumstances(answer: Answer) -> list[str]:
    """When it happened, at what speed, and what speaks against the answer."""
    found = [f"Heard {spans(answer.when)} of the recording."] if answer.when else []
    found += [f"Speed: {speed(answer.speed)}."] if answer.speed else []
    said = headline(answer)[1]
    return found + [doubt.reason for doubt in answer.doubts if doubt.reason != said]


def condition(answer: Answer) -> list[str]:
    """That an unusable recording is below its limits is no comfort, and is not said."""
    found = answer.condition
    if found is None or (unusable(answer.doubts) and found.zone not in ("alarm", "trip")):
        return []
    return found.sentences()


def other_warnings(answer: Answer) -> list[str]:
    """Those that neither the headline nor the circumstances give."""
    return [text for text in answer.warnings if all(text != d.reason for d in answer.doubts)]


def spans(seconds: Sequence[tuple[float, float]]) -> str:
    shown = " and ".join(f"from {start:.4g} to {end:.4g} s" for start, end in seconds[:3])
    return shown + (f" and {counted(len(seconds) - 3, 'more time')}" if len(seconds) > 3 else "")


def speed(found: Speed) -> str:
    source = {
        "given": "as given",
        "register": "as registered",
        "file": "as the file says",
        "tachometer": "from the tachometer",
        "measured": "measured from the signal",
    }
    text = f"{found.rpm:,.0f} rpm, {source[found.source]}"
    if found.refined_from:
        text = (
            f"{found.rpm:,.0f} rpm, refined from {found.refined_from:,.0f} {source[found.source]}"
        )
    if found.stated:
        text += f", not the {found.stated:,.0f} rpm that was stated"
    if found.low and found.high:
        text += f"; it varied from {found.low:,.0f} to {found.high:,.0f} rpm and was tracked"
    return text


def repair_record(record: RepairRecord) -> str:
    tried = record.fixed + record.not_fixed
    parts = (
        [f"fixed it {record.fixed} of {counted(tried, 'time')}"]
        if tried
        else ["outcome not recorded"]
    )
    if record.simulated:
        parts.append("simulated")
    elif simulated := record.simulated_fixed + record.simulated_not_fixed:
        parts.append(f"{record.simulated_fixed} of {simulated} in simulation")
    if record.other_machine_type:
        parts.append("on another type of machine")
    return "; ".join(parts)


def repairs_shown(records: Sequence[RepairRecord], most: int) -> list[RepairRecord]:
    """The best, and those that have failed here: nobody should try them again unwarned."""
    return [*records[:most], *[each for each in records[most:] if each.failed_on][:most]]


def repair_notes(record: RepairRecord) -> list[str]:
    """Why it ranks low, and what it takes."""
    notes = []
    if record.failed_on:
        then = f", where “{record.then_fixed_by}” then worked" if record.then_fixed_by else ""
        notes.append(f"Failed on {record.failed_on}{then}")
    figures = []
    if cost := record.cost:
        figures.append((money(cost.median, cost.currency), cost.count))
    for hours, of in ((record.labour_hours, "labour"), (record.downtime_hours, "downtime")):
        figures += [(f"{number(hours.median)} h of {of}", hours.count)] if hours else []
    if len({count for _, count in figures}) == 1:
        figures = [(", ".join(text for text, _ in figures), figures[0][1])]
    said = ", ".join(f"{text} ({n} order{'s' * (n > 1)})" for text, n in figures)
    return notes + [f"Typically {said}"] * bool(said)


def money(amount: float, currency: str | None, bare: bool = False) -> str:
    """`bare` where a heading already says that it is a cost."""
    figure = f"{amount:,.2f}".removesuffix(".00")
    if not currency:
        return figure if bare else f"a cost of {figure}"
    if currency[-1].isalpha():
        return f"{figure} {currency}"
    return f"{'-' * (amount < 0)}{currency}{figure.removeprefix('-')}"


def cases_shown(shown: Sequence[SimilarCase], answer: Answer) -> str:
    voted = sum(bool(case.diagnosis) for case in shown)
    parts = [f"{voted} of the {len(answer.voters)} that voted"] if answer.voters else []
    parts += [f"{len(shown) - voted} without a cause"] if voted < len(shown) else []
    return ", and ".join(parts)


def reason(why: Reason) -> str:
    if why.query == why.case:
        named = isinstance(why.query, str) and why.feature.endswith(f" {why.query}")
        return f"{why.feature}: " + (
            "in both" if named else f"{number(why.query, why.unit)} in both"
        )
    if isinstance(why.query, str) and why.feature.endswith(f" {why.query}"):
        return f'{why.feature}: written "{why.case}" in that case'
    return f"{why.feature}: {number(why.query, why.unit)} now, {number(why.case, why.unit)} then"


def severity(estimate: Severity) -> str:
    text = f"about {number(estimate.value, estimate.unit)}"
    if estimate.low == estimate.high:
        return text
    return f"{text} (similar cases: {number(estimate.low)} to {number(estimate.high)})"


def next_check(check: NextCheck) -> str:
    usual = "; ".join(f"{number(value)} with {name}" for name, value in check.typical.items())
    return check.field + (f" (typically {usual})" if usual else "")


def decision(choice: Decision) -> str:
    losses = ", ".join(f"{action} {number(loss)}" for action, loss in choice.expected_loss.items())
    return f"{choice.action} (expected loss: {losses})"


def lasting(time: float | None) -> str:
    """To no more digits than anyone should believe."""
    return "" if time is None else f"{float(f'{time:.3g}'):,.0f}" if time >= 10 else f"{time:.2g}"


def life_left(life: RemainingLife) -> str:
    """For a table."""
    if life.over_trip and life.basis != "histories":
        return "over the trip limit"
    if life.remaining is None:
        return "no date"
    goal = f" to {life.limit}" if life.limit else ", but over the trip limit" * life.over_trip
    return (
        f"{lasting(life.remaining)} {life.unit}{goal} ({lasting(life.low)} to {lasting(life.high)})"
    )


def is_overdue(life: RemainingLife) -> bool:
    return (life.day(life.high) or "9") < datetime.now(UTC).date().isoformat()


def due(life: RemainingLife) -> str | None:
    day = life.day(life.remaining) if life.high else None
    return day and day + " (passed)" * is_overdue(life)


def life_due(life: RemainingLife) -> str:
    """Shorter still."""
    when = due(life) or f"in {lasting(life.remaining)} {life.unit}"
    return f"{life.limit or 'failure'} due {when}"


def life_sentences(life: RemainingLife) -> list[str]:
    if life.remaining is None or (life.high == 0 and life.limit):
        return [life.note]
    goal = f"Time to the {life.limit} limit" if life.limit else "Remaining life"
    since = f"on {life.last_read}" if life.last_read else f"at age {number(life.age)}"
    days = [life.day(each) for each in (life.remaining, life.low, life.high)]
    dates = " That is around {}, between {} and {}.".format(*days) if all(days) else ""
    dates += " That has passed: measure it again." * is_overdue(life)
    return [
        f"{goal}: about {lasting(life.remaining)} {life.unit} from the reading {since}"
        f" (80% range: {lasting(life.low)} to {lasting(life.high)}).{dates}",
        life.note,
    ]


def chance(life: RemainingLife) -> str:
    if life.chance is None:
        return ""
    return {0.95: "95% or more", 0.05: "5% or less"}.get(life.chance, f"{life.chance:.0%}")


def chance_sentence(life: RemainingLife, until: str) -> str:
    goal = f"staying below the {life.limit} limit" if life.limit else "lasting"
    when = f"until {until}" if "-" in until else f"another {until} {life.unit}"
    return f"Chance of {goal} {when}: {chance(life)}."


def ended(past: PastLife) -> str:
    how = {None: "still running", "replaced": "replaced before it failed", "failed": "failed"}
    return ": ".join(filter(None, (how[past.end], past.diagnosis)))


def ran_on(past: PastLife) -> str:
    return "at least " * (past.end != "failed") + lasting(past.ran_on)
