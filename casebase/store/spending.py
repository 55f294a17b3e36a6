"""Reading what some orders cost, without building their cases."""

from collections.abc import Sequence

from casebase.spending import Spending
from casebase.store.connection import Store
from casebase.store.rows import to_json


def spending_of(store: Store, ids: Sequence[int]) -> dict[int, Spending]:
    """By case number. A case of which nothing is known may be absent."""
    cells = ", ".join(f"meta ->> '{name}'" for name in Spending._fields)
    rows = store.execute(
        f"SELECT cases.id, {cells} FROM json_each(?) AS asked"
        " CROSS JOIN cases ON cases.id = asked.value WHERE json_valid(meta)",
        [to_json(list(ids))],
    )
    return {key: Spending.of(dict(zip(Spending._fields, its, strict=True))) for key, *its in rows}
