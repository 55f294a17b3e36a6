"""Repeat offenders: machines that had the same fault again soon after its repair."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from itertools import pairwise

import numpy as np

from casebase.errors import InputError
from casebase.model import TEXT, name_key
from casebase.spending import Spending
from casebase.store.cases import get_cases
from cbr.engine.base import Base
from cbr.library import Library
from cbr.reuse.typical import costs_by_currency

WITHIN_DAYS = 30


@dataclass(frozen=True)
class Order:
    id: int
    key: str | None  # the plant's own number
    date: str
    days_after: int | None  # the order before it; None if it is not itself a repeat
    repairs: list[str]
    cost: float | None
    currency: str | None


@dataclass(frozen=True)
class Total:
    amount: float
    currency: str | None


@dataclass(frozen=True)
class Offender:
    """One machine's repeats of one fault.

    Attributes
    ----------
    machine, diagnosis
        Where, and what.
    repeats, cost
        How often it came back, and what those orders cost, in each currency.
    orders
        The repeats and the orders that they followed, oldest first.
    """

    machine: str
    diagnosis: str
    repeats: int
    cost: list[Total]
    orders: list[Order]


def repeat_offenders(base: Base, within: int = WITHIN_DAYS) -> list[Offender]:
    """Worst first: by the number of repeats, then by their cost.

    Parameters
    ----------
    base
        The open base.
    within
        The most days from one order to the next.
    """
    if within < 1:
        raise InputError(f"--within is a number of days: 1 or more, not {within}.")
    library, found = base.library(), []
    for fault, rows in _histories(library):
        if gaps := dict(_gaps(library, fault, rows, within)):
            shown = (row for pair in pairwise(rows) if pair[1] in gaps for row in pair)
            found.append(_offender(base, library, fault, {row: gaps.get(row) for row in shown}))
    # Amounts in two currencies have no order, so the base's commonest decides.
    currencies = [total.currency for each in found for total in each.cost]
    usual = max(dict.fromkeys(currencies), key=currencies.count, default=None)

    def badness(each: Offender) -> tuple[float, ...]:
        days = sum(order.days_after or 0 for order in each.orders)
        return -each.repeats, -sum(t.amount for t in each.cost if t.currency == usual), days

    return sorted(found, key=badness)


def _histories(library: Library) -> Iterator[tuple[str, list[int]]]:
    """Each real machine's dated cases of each fault, oldest first."""
    placed = library["machine"].astype(bool) & library["date"].astype(bool)
    rows = np.flatnonzero(library.trusted & placed & ~library["healthy"] & ~library["simulated"])
    found = defaultdict(list)
    for row in sorted(rows.tolist(), key=library["date"].__getitem__):
        for fault in library.faults[library.labels[row]]:
            found[name_key(library["machine"][row]), fault].append(row)
    return ((fault, its) for (_, fault), its in found.items())


def _gaps(library: Library, fault: str, rows: list[int], within: int) -> Iterator[tuple[int, int]]:
    """The repeats, each with its days. A fault that was only measured twice had no repair."""
    for before, row in pairwise(rows):
        first, second = library["date"][before], library["date"][row]
        days = (date.fromisoformat(second[:10]) - date.fromisoformat(first[:10])).days
        is_order = library[TEXT][before] or library.finding(before, fault).repairs
        if is_order and first != second and days <= within:
            yield row, days


def _offender(base: Base, library: Library, fault: str, days: dict[int, int | None]) -> Offender:
    orders, spent = [], []
    for row, case in zip(days, get_cases(base.store, library["id"][list(days)]), strict=True):
        spending, when = Spending.of(case.meta), library["date"][row]
        repairs = [each.action for each in library.finding(row, fault).repairs]
        orders.append(
            Order(case.id, case.key, when, days[row], repairs, spending.cost, spending.currency)
        )
        spent += [] if days[row] is None else [spending]
    totals = [Total(round(sum(its), 2), name) for name, its in costs_by_currency(spent).items()]
    return Offender(library["machine"][min(days)], fault, len(spent), totals, orders)
