"""Which staged row is which case. The result is `existing` in the temporary table `fates`."""

import re
from collections import defaultdict

from casebase.errors import InputError
from casebase.names import order_number_in
from casebase.store.case_cells import CaseCells, shown
from casebase.store.cases import select_rows, stored_row
from casebase.store.columns import CASE_COLUMNS, DIGEST, Row, content_hash, files
from casebase.store.connection import Store
from casebase.store.origins import KNOWN_BY, Source, last_said, marks
from casebase.store.renames import Renames
from casebase.store.rows import from_json

_UNMATCHED = "FROM staged JOIN fates USING (position) WHERE existing IS NULL"
_TAKEN = "(SELECT existing FROM fates WHERE existing NOT NULL)"
_BY_ORIGIN = (
    "SELECT cases.id FROM origins JOIN cases ON cases.id = origins.case_id"
    f" WHERE cases.id NOT IN {_TAKEN} AND {{}} ORDER BY cases.state = 'removed'"
).format
_FILES = [f"SELECT {DIGEST} FROM {files(f'{each}.observations')}" for each in ("row", "cases")]
# Tables in two folders may name different files alike.
_SAME_FILES = "(NOT EXISTS ({0}) OR NOT EXISTS ({1}) OR EXISTS ({0} INTERSECT {1}))".format(*_FILES)
_RULES = (
    "coalesce((SELECT id FROM cases WHERE state != 'removed' AND uuid = row.given_uuid),"
    " (SELECT id FROM cases WHERE state != 'removed' AND key = row.key AND key NOT NULL))",
    _BY_ORIGIN("origins.key = row.key"),
    _BY_ORIGIN(
        "row.key IS NULL AND row.given_uuid IS NULL AND origins.key IS NULL"
        " AND origins.content = row.content AND origins.occurrence = fates.occurrence"
    ),
    _BY_ORIGIN(
        "origins.digest = row.digest AND origins.digest_occurrence = fates.digest_occurrence"
        f" AND {_SAME_FILES}"
    ),
)
_IN_WORDS = ("diagnosis", "repair", "text", "notes")


def count_occurrences(store: Store) -> None:
    """Few rows are identical, and only those without an id can be."""
    store.execute(
        "INSERT INTO fates (position, occurrence, digest_occurrence)"
        " SELECT position, 1, 1 FROM staged"
    )
    for count, hashed in (("occurrence", "content"), ("digest_occurrence", "digest")):
        store.execute(
            f"UPDATE fates SET {count} = number FROM (SELECT position, row_number() OVER"
            f" (PARTITION BY {hashed} ORDER BY position) AS number FROM staged"
            f" WHERE key IS NULL AND {hashed} NOT NULL) AS row"
            " WHERE number > 1 AND row.position = fates.position"
        )


def match_rows(store: Store, name: str, source: Source) -> None:
    """Removed cases count, unless they went because their import was undone."""
    if not store.value("SELECT 1 FROM cases"):
        return
    if order_number_in(source.fields):
        _respell_order_numbers(store)
    for rule in _RULES:
        store.execute(
            f"UPDATE fates SET existing = (SELECT ({rule}) FROM staged AS row"
            " WHERE row.position = fates.position) WHERE existing IS NULL"
        )
    _refuse_shared_cases(store, name)
    store.execute(
        "UPDATE fates SET existing = cases.id FROM staged, cases, changes"
        " WHERE existing IS NULL AND staged.position = fates.position AND given_uuid NOT NULL"
        " AND cases.uuid = given_uuid AND changes.id = created_in AND undone_by IS NULL"
    )
    _match_new_ids(store, source)
    _match_renamed(store)
    _match_by_values(store)


def purged_rows(store: Store) -> list[Row]:
    """The `position` and `line` of the rows that were purged cases."""
    purged = {mark for (mark,) in store.execute("SELECT mark FROM purged")}
    sql = f"SELECT position, line, given_uuid AS uuid, {KNOWN_BY} {_UNMATCHED}"
    rows = select_rows(store, sql) if purged else []
    # An exported row goes by its UUID alone: the base that it is from may have restored it.
    return [r for r in rows if purged & {*marks({"uuid": r["uuid"]} if r["uuid"] else r)}]


def same_values(before: Row, row: Row) -> bool:
    """Whether two readings look like one row under two mappings, where no digest can tell."""
    old, new = _values(before), _values(row)
    moved = old.keys() != new.keys() or old.get((0, "diagnosis")) == old.get(((0, 0), "repair"))
    agree = (old[at] == new[at] or (moved and at[1] in _IN_WORDS) for at in old.keys() & new.keys())
    return _words(old) == _words(new) and all(agree)


def _respell_order_numbers(store: Store) -> None:
    """A spreadsheet drops the zeros that pad them, and the order is still the same."""
    known = {key for (key,) in store.execute("SELECT key FROM origins WHERE key GLOB '[0-9]*'")}
    staged = dict(store.execute("SELECT key, position FROM staged WHERE key GLOB '[0-9]*'"))
    purged = {mark for (mark,) in store.execute("SELECT mark FROM purged")}
    widths = {0, *(len(key) for key in known if key.startswith("0"))}
    for key in staged.keys() - known:
        for spelt in {key.lstrip("0").zfill(width) for width in widths} - staged.keys():
            if spelt in known or purged.intersection(marks({"key": spelt})):
                staged[spelt] = staged[key]
                store.execute("UPDATE staged SET key = ? WHERE position = ?", [spelt, staged[key]])
                break


def _refuse_shared_cases(store: Store, name: str) -> None:
    """One row may name a case by its UUID, and another by the id that the first gives up."""
    shared = store.execute(
        "SELECT existing, min(line), max(line) FROM fates JOIN staged USING (position)"
        " WHERE existing IS NOT NULL AND (key IS NOT NULL OR given_uuid IS NOT NULL)"
        " GROUP BY existing HAVING count(*) > 1"
    ).fetchone()
    if shared:
        case_id, first, last = shared
        raise InputError(
            f"{name}, rows {first} and {last}: both stand for case {case_id}, one by its id and"
            " one by its case_uuid. Give the new case an id of its own."
        )


def _match_new_ids(store: Store, source: Source) -> None:
    """The column that is now the id may have been kept as bookkeeping before.

    A column called id was kept so on purpose, because it names no order.
    """
    title = order_number_in(source.fields)
    if not title or not store.value(f"SELECT 1 {_UNMATCHED}"):
        return
    holders = defaultdict(list)
    for case_id, meta in store.execute(
        "SELECT id, meta FROM cases WHERE key IS NULL AND meta NOT NULL"
        f" AND id IN (SELECT case_id FROM origins) AND id NOT IN {_TAKEN}"
    ):
        holders[from_json(meta).get(title)].append(case_id)
    for position, key in store.execute(f"SELECT position, key {_UNMATCHED}").fetchall():
        if key and len(holders.get(key, ())) == 1:
            _match(store, position, holders[key][0])


def _match_renamed(store: Store) -> None:
    """A table without ids may have taken over the new name of a machine, point or diagnosis."""
    unmatched = f"{_UNMATCHED} AND key IS NULL AND given_uuid IS NULL"
    if not ((renames := Renames.of(store)) and store.value(f"SELECT 1 {unmatched}")):
        return
    cases = defaultdict(list)
    for case_id, content, is_as_read in store.execute(
        "SELECT cases.id, cases.content, max(origins.content IS cases.content) FROM cases"
        " JOIN origins ON case_id = cases.id AND origins.key IS NULL AND exported IS NULL"
        f" WHERE cases.id NOT IN {_TAKEN} GROUP BY 1 ORDER BY 1 DESC"
    ).fetchall():
        if not is_as_read and (said := last_said(store, stored_row(store, case_id))[0]):
            content = content_hash(renames.row(said))
        cases[content].append(case_id)
    for row in select_rows(store, f"SELECT * {unmatched}") if cases else ():
        if alike := cases.get(
            content_hash(renames.row({name: row[name] for name in CASE_COLUMNS}))
        ):
            _match(store, row["position"], alike.pop())


def _match_by_values(store: Store) -> None:
    """For cases without an id that a format 1 base imported: it kept no digest of their rows."""
    if not store.value(f"SELECT 1 {_UNMATCHED} AND digest NOT NULL"):
        return
    candidates = defaultdict(list)
    for case in select_rows(
        store,
        f"SELECT * FROM cases WHERE key IS NULL AND NOT simulated AND id NOT IN {_TAKEN} AND id IN"
        " (SELECT case_id FROM origins GROUP BY 1 HAVING count(digest) + count(exported) = 0)",
    ):
        before = last_said(store, case)[0]
        candidates[_words(_values(before))].append((case["id"], before))
    for row in select_rows(store, f"SELECT * {_UNMATCHED}") if candidates else ():
        alike = candidates.get(_words(_values(row)), [])
        if found := next((each for each in alike if same_values(each[1], row)), None):
            alike.remove(found)
            _match(store, row["position"], found[0])


def _match(store: Store, position: int, case_id: int) -> None:
    store.execute("UPDATE fates SET existing = ? WHERE position = ?", [case_id, position])


def _values(row: Row) -> dict[tuple[object, str], str]:
    cells = CaseCells.of(row).flat().items()
    return {at: shown(value).casefold() for at, value in cells if at[1] != "meta:currency"}


def _words(values: dict[tuple[object, str], str]) -> frozenset[str]:
    """The same for a date or an amount, whether it was read as one or kept as typed."""
    text = re.sub(r"(?<=\d)[,.](?=\d{3}(?!\d))", "", " ".join(values.values()))
    text = re.sub(r"(?<=\d[.,]\d)0(?!\d)|(?<=\d)t(?=\d)", " ", text)
    return frozenset(word.lstrip("0") for word in re.findall(r"[^\W\d_]+|\d+", text)) - {""}
