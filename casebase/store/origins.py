"""What tables have said of each case, which an update is compared against."""

import hashlib
import shlex
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass, field, replace

from casebase.model import Case
from casebase.names import order_number_in
from casebase.stamps import NUMBER, VERSION
from casebase.store.cases import select_rows
from casebase.store.columns import CASE_COLUMNS, Row, content_hash
from casebase.store.connection import Store
from casebase.store.merging import Gives, differences
from casebase.store.rows import case_row, from_json

# To select from `origins`: what `marks` needs.
KNOWN_BY = "key, content, occurrence, digest, digest_occurrence"
_NO_STANDING = {"state": "active", "state_reason": None, "pinned": 0}


@dataclass(frozen=True)
class Source:
    """What a table knows of its rows, besides the cases that they were read as.

    `fields` has, by title, the name of the cell that each column gives: a field, `meta:NAME` or
    `measurement:NAME`. `digest` gives, by line, a hash of a case's rows that no mapping changes.
    """

    fields: Mapping[str, str] = field(default_factory=dict)
    digest: Callable[[int], bytes | None] = lambda _: None
    healthy: Container[str] = ()  # the diagnoses that cannot stand beside a fault

    @property
    def id_column(self) -> str:
        """As it is typed in a command."""
        return shlex.quote(order_number_in(self.fields) or "id")

    def has_all(self, earlier: Mapping[str, str]) -> bool:
        """`earlier` are the `fields` of the tables that a case was read from before."""
        return bool(earlier) and earlier.keys() <= self.fields.keys()

    def lacks_diagnosis(self) -> bool:
        return bool(self.fields) and "diagnosis" not in self.fields.values()

    def gives(self, earlier: Mapping[str, str]) -> Gives:
        """Whether an empty cell was emptied, and is not just lacking from this table."""
        titles = self.fields.keys()
        names = {*self.fields.values(), *(earlier[title] for title in titles & earlier.keys())}
        bare = {*titles, *(name.rpartition(":")[2] for name in names)}
        bare |= {"currency"} if "cost" in bare else set()
        names |= {f"{role}:{name}" for name in bare for role in ("meta", "measurement")}
        given = {name.casefold() for name in names}
        if "inspection" in given:  # its rows give several findings from one set of columns
            return lambda name: name.casefold() in given or name.rstrip("_0123456789") in given
        return lambda name: name.casefold() in given

    def shortened(self, earlier: Mapping[str, str]) -> set[str]:
        """The fields that several columns fed, of which this table has only some."""
        lacking = {name for title, name in earlier.items() if title not in self.fields}
        renewed = {name for title, name in self.fields.items() if earlier.get(title) != name}
        return (lacking - renewed) & set(self.fields.values())


def version_of(row: Row) -> str:
    """Names a case's present content in an export. The letter keeps spreadsheets off it."""
    return f"v{content_hash({name: row[name] for name in CASE_COLUMNS}).hex()[:12]}"


def with_stamp(case: Case, number: bool) -> Case:
    """For an export: with its version, and its `number` if that is wanted."""
    stamp = {VERSION: version_of(case_row(case))} | ({NUMBER: str(case.id)} if number else {})
    return replace(case, meta=case.meta | stamp)


def without_stamp(case: Case) -> tuple[Case, str | None]:
    """With the version that an exported row names: empty if none, and None for any other row."""
    if NUMBER not in case.meta and VERSION not in case.meta:
        return case, "" if case.uuid else None
    meta = {name: value for name, value in case.meta.items() if name not in (NUMBER, VERSION)}
    return replace(case, meta=meta), case.meta.get(VERSION, "") if case.uuid else None


def versions(store: Store, case: Row) -> list[tuple[float, Row]]:
    """Oldest first, each with the change that replaced it."""
    sql = "SELECT change_id, before FROM replaced_cases WHERE case_id = ? ORDER BY change_id"
    earlier = [(until, from_json(text)) for until, text in store.execute(sql, [case["id"]])]
    return [*earlier, (float("inf"), {name: case[name] for name in CASE_COLUMNS})]


def last_said(store: Store, case: Row, exported: bool = False) -> tuple[Row, dict[str, str]]:
    """The case as its tables had it, and their `Source.fields`. Empty if no table had it."""
    origins = select_rows(
        store,
        "SELECT change_id, said, fields FROM origins LEFT JOIN imported_columns USING (change_id)"
        " WHERE case_id = ? AND (exported NOT NULL) = ? ORDER BY id",
        [case["id"], exported],
    )
    if not origins:
        return {}, {}
    fields = {k: v for each in origins for k, v in (from_json(each["fields"]) or {}).items()}
    if said := origins[-1]["said"]:
        return from_json(said), fields
    after = (row for until, row in versions(store, case) if until > origins[-1]["change_id"])
    # An update of format 1 kept the case's standing, of which its table said nothing.
    return next(after) | ({} if fields or exported else _NO_STANDING), fields


def last_exported(store: Store, case: Row, row: Row) -> Row:
    """The case as an exported row had it before anyone edited that."""
    sql = "SELECT exported FROM origins WHERE case_id = ? AND exported NOT NULL ORDER BY id DESC"
    imported = store.value(sql, [case["id"]])
    known = [version for _, version in reversed(versions(store, case))]
    named = [version for version in known if version_of(version) == row["exported"]]
    if named and imported != row["exported"]:
        return named[0]
    if imported is not None:
        return last_said(store, case, exported=True)[0]
    return min(known, key=lambda version: len(differences(version, row)))


def marks(row: Row) -> list[bytes]:
    """Stand for a row without telling what it said. `row` has KNOWN_BY, or a `uuid`, or both."""
    names = [
        ("uuid", row.get("uuid")),
        ("key", row.get("key")),
        ("content", row.get("content"), row.get("occurrence")),
        ("digest", row.get("digest"), row.get("digest_occurrence")),
    ]
    return [hashlib.sha256(repr(name).encode()).digest()[:16] for name in names if name[1]]
