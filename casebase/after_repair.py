"""What is known only after the repair, such as its cost. It is kept, and is never evidence."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import lru_cache

from casebase.cells.amounts import CURRENCY, Elsewhere, hours, money, plain_decimal
from casebase.cells.durations import HOURS_IN
from casebase.cells.text import words_of
from casebase.model import MEASUREMENTS, Evidence

COST, LABOUR, DOWNTIME, TECHNICIAN = "cost", "labour_hours", "downtime_hours", "technician"
AMOUNTS = (COST, LABOUR, DOWNTIME)

# Patterns are for a name's letters alone, since ACTLABHRS has no spaces. The best comes first.
_ACTUAL = "(?:act|actual|total|tot|sum)*"
_UNIT = f"(?:in)?(?:{'|'.join(HOURS_IN)})?"
_FIGURES = {
    COST: (
        "cost",
        f"{_ACTUAL}costs?{_ACTUAL}(?:usd|eur|gbp)?",
        f"{_ACTUAL}(?:repair|job|wo|workorder|order|maintenance)costs?|(?:gesamt)?(?:ist)?kosten",
    ),
    LABOUR: (
        "labourhours",
        f"{_ACTUAL}(?:labou?r(?:time)?|lab(?=h)|(?:wo)?man(?=h)|wrenchtime){_UNIT}",
        f"(?:hours|hrs)(?:worked|spent|logged|actual)|actual(?:hours|hrs|work|duration){_UNIT}",
        f"(?:dbl)?{_ACTUAL}(?:timespent|timelogged|repairtime|repairhours|timetorepair){_UNIT}",
    ),
    DOWNTIME: (
        "downtimehours",
        f"{_ACTUAL}(?:asset|machine)?(?:downtime|breakdowndur|breakdown(?=time|h))"
        f"(?:ation|duration|time)?{_UNIT}|hoursdown|down(?:hours|hrs)",
    ),
    TECHNICIAN: (
        "technician",
        "(?:lead)?(?:technicians?|mechanic|fitter|electrician)(?:name)?|techname|techniker",
        "(?:completed|repaired|performed|done|fixed|closed)by(?:users?)?",
        "assignedto(?:users?)?|assignees?|assignedusers?",
    ),
}
# A sensor may be called so too. These count only beside a name that leaves no doubt.
_DOUBTFUL_FIGURES = {
    LABOUR: f"(?:act|actual|total)?(?:hours|hrs)|(?:totaltime|duration|timetaken){_UNIT}",
    TECHNICIAN: "tech|lead|engineer|worker|laborcode",
}
_COST_PART = re.compile(
    f"{_ACTUAL}(?:lab|labou?r|time|mat|materials?|parts?|spares?|serv|services?|tools?"
    "|additional|other|misc|contractor)costs?"
)
_OTHERS = re.compile(
    r"(?:act|est).*cost|(?:wo|workorder|order|job|system|user)status|(?:parts?|spares?)(?:used|replaced)"
    r"|(?:str)?(?:completion|closing|closure|close|closeout|resolution|technician|tech)"
    r"(?:notes?|comments?|remarks?|code)|(?:completion|completed|closed?|closing)(?:date|on|at)"
    r"|date(?:completed|closed)|actfinish|(?:labourhours|downtimehours)note"
)
_WORDS = {"cost", "costs", "invoice", "technician", "downtime", "labour", "labor"}
_DOUBTFUL = re.compile("status|closed|completed|parts|spares|currency|price|warranty")
_ORDER_STATE = re.compile(r"closed?|comp|completed?|done|teco|clsd|noco|finished|cancell?ed", re.I)


@lru_cache(maxsize=4096)
def figure_named(name: str, among_orders: bool = False) -> tuple[str, int] | None:
    """The cost, hours or technician that a name stands for, and how far it is from the best."""
    letters = "".join(words_of(name))
    for figure, patterns in _FIGURES.items():
        doubtful = _DOUBTFUL_FIGURES.get(figure) if among_orders else None
        for rank, pattern in enumerate(filter(None, (*patterns, doubtful))):
            if re.fullmatch(pattern, letters):
                return figure, rank
    return None


def is_cost_part(name: str) -> bool:
    return bool(_COST_PART.fullmatch("".join(words_of(name))))


@lru_cache(maxsize=4096)
def is_after_repair(name: str, among_orders: bool = False) -> bool:
    """`among_orders` says that it stands beside a work order's other details."""
    words = words_of(name)
    letters = "".join(words)
    return bool(
        figure_named(name, among_orders)
        or not _WORDS.isdisjoint(words)
        or is_cost_part(name)
        or _OTHERS.fullmatch(letters)
        or (among_orders and _DOUBTFUL.fullmatch(letters))
    )


def after_repair(names: Collection[str]) -> set[str]:
    among_orders = any(map(is_after_repair, names))
    return {name for name in names if among_orders and is_after_repair(name, True)}


def without_measurements(evidence: Evidence, names: Collection[str]) -> Evidence:
    observations = [
        replace(each, content={k: v for k, v in each.content.items() if k not in names})
        if each.kind == MEASUREMENTS
        else each
        for each in evidence.observations
    ]
    kept = (each for each in observations if each.content or each.kind != MEASUREMENTS)
    return replace(evidence, observations=tuple(kept))


def is_order_status(name: str, cells: Iterable[str]) -> bool:
    """Whether this is the status of an order, and not that of a valve or a sensor."""
    return words_of(name) == ["status"] and any(map(_ORDER_STATE.fullmatch, cells))


def amount_columns(
    figure: str,
    title: str,
    cells: Sequence[str],
    units: Sequence[str],
    decimal: str | None,
    elsewhere: Elsewhere,
) -> dict[str, list[str | None]]:
    """A column of one of the AMOUNTS as bookkeeping. A word among them goes to `cost_note`, say.

    `units` has any that the table gives for each cell, apart from the one in its `title`.
    """
    if figure == COST:
        amounts = money(cells, decimal, elsewhere)
        named = re.search(rf"(?<![^\W_])(?:{CURRENCY})(?!\w)", title)
        usual = named[0] if named else None
    else:
        words = re.findall("[a-z]{2,}", re.sub("(?<=[a-z])(?=[A-Z])", " ", title).casefold())
        usual = next((word for word in reversed(words) if word in HOURS_IN), "h")
        amounts = hours(cells, [unit or usual for unit in units], decimal, elsewhere)
    columns = {
        figure: [None if each.value is None else plain_decimal(each.value) for each in amounts],
        f"{figure}_note": [each.word for each in amounts],
    }
    if figure == COST:
        columns["currency"] = [
            None if each.value is None else each.currency or unit or usual
            for each, unit in zip(amounts, units, strict=True)
        ]
    return columns
