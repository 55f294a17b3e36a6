"""An answer in a technician's words, for the terminal and the web app alike."""

from cbr.answer import Answer, Decision, NextCheck, Reason, RepairRecord, Severity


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
    if not answer.diagnoses:
        return "No answer", "No stored case can be compared with this."
    best = answer.diagnoses[0]
    if answer.status == "unknown":
        return (
            "Unknown: this is unlike any case in the base",
            "The nearest cases are shown for reference only. Confirm what you find, to teach it.",
        )
    if answer.status == "uncertain":
        names = " or ".join(each.diagnosis for each in answer.diagnoses[:2])
        return f"Uncertain: possibly {names}", "This is a lead to check, not a finding."
    checked = {
        "other machines": "checked on other machines",
        "same machine": "checked only on machines that the base already knows",
    }
    return (
        f"Likely fault: {best.diagnosis}",
        f"Confidence {percent(best.confidence)}, {checked[answer.validated_on]}.",
    )


def repair_record(record: RepairRecord) -> str:
    tried = record.fixed + record.not_fixed
    parts = [f"fixed it {record.fixed} of {tried} times"] if tried else ["outcome not recorded"]
    if record.simulated:
        parts.append("simulated")
    if record.other_machine_type:
        parts.append("on another type of machine")
    return "; ".join(parts)


def reason(why: Reason) -> str:
    if why.query == why.case:
        named = isinstance(why.query, str) and why.feature.endswith(f" {why.query}")
        return f"{why.feature}: " + (
            "in both" if named else f"{number(why.query, why.unit)} in both"
        )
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
