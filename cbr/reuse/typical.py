"""What a repair typically takes, from the orders that say."""

from collections import defaultdict
from collections.abc import Iterable
from statistics import median

from casebase.spending import Spending
from cbr.answer import Typical


def typical(values: Iterable[float | None], currency: str | None = None) -> Typical | None:
    known = [value for value in values if value is not None]
    return Typical(round(median(known), 2), len(known), currency) if known else None


def typical_cost(orders: Iterable[Spending]) -> Typical | None:
    """In the commonest currency, and of the orders in that currency alone."""
    costs = costs_by_currency(orders)
    currency = max(costs, key=lambda each: len(costs[each]), default=None)
    return typical(costs.get(currency, ()), currency)


def costs_by_currency(orders: Iterable[Spending]) -> dict[str | None, list[float]]:
    """A bare figure is in the currency of the others, if they have only one."""
    costs: defaultdict[str | None, list[float]] = defaultdict(list)
    for each in orders:
        if each.cost is not None:
            costs[each.currency].append(each.cost)
    if None in costs and len(costs) == 2:
        bare = costs.pop(None)
        next(iter(costs.values())).extend(bare)
    return dict(costs)
