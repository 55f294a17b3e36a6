"""A case's facts, in the groups that its page shows."""

from collections import Counter
from dataclasses import dataclass

from casebase.after_repair import AMOUNTS, TECHNICIAN
from casebase.cells.text import cell_text
from casebase.model import Case, Evidence
from casebase.names import FURTHER, STATUS, Names, finding_part, is_file
from cbr.engine.listing import after_repair_in_brief, case_facts, inspection_rows
from cbr.web.rendering import link

_BOOKKEEPING = ("id", "inspection", "source")


@dataclass(frozen=True)
class Cell:
    text: str
    address: str | None = None


def fact_groups(case: Case) -> dict[str, dict[str, str]]:
    """All but the findings, the symptom, the notes and the rows of an inspection."""
    spent = dict(zip((*AMOUNTS, TECHNICIAN), after_repair_in_brief(case), strict=True))
    groups: dict[str, dict[str, str]] = {"evidence": {}, "kept": {}}
    groups["spent"] = {name: value for name, value in spent.items() if value}
    shown = {*groups["spent"], *STATUS, "notes", "text", *["currency"] * bool(spent["cost"])}
    facts = dict(case_facts(case))
    names = Names({}, facts)
    for name, value in facts.items():
        slot = names.slot(name)
        if slot.role != "measurement" and (slot.name in shown or finding_part(name)):
            continue
        is_kept = slot.role == "meta" or name in _BOOKKEEPING or FURTHER.fullmatch(name)
        groups["kept" if is_kept else "evidence"][name] = value
    return groups


def inspection_table(evidence: Evidence, address: str) -> list[dict[str, Cell]]:
    """Each file leads to its download, under the `address` of the evidence."""
    counts, table = Counter[str](), []
    for row in inspection_rows(evidence):
        counts.update(filter(is_file, row))
        table.append(
            {
                name: Cell(
                    cell_text(value),
                    link(f"{address}/files/{name}", number=counts[name]) if is_file(name) else None,
                )
                for name, value in row.items()
                if value is not None
            }
        )
    return table
