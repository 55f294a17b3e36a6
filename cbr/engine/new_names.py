"""A slip of the hand must not found a new diagnosis."""

from collections.abc import Iterable

from casebase.cells.text import quoted, tidy
from casebase.errors import InputError
from casebase.model import diagnosis_key
from casebase.names import near_miss
from casebase.store.cases import diagnosis_counts, leads_a_case
from casebase.store.renames import Renames
from cbr.engine.open_base import OpenBase
from cbr.retain.spellings import alike_spellings

COMPARED = 2000  # the commonest diagnoses


class MistypedError(InputError):
    """The name is much like a known one."""


def check_diagnoses(base: OpenBase, names: Iterable[str | None], new: bool = False) -> list[str]:
    """The names that the base does not know. Unless they are `new`, one like a known is refused."""
    renames, typed = Renames.of(base.store), filter(None, (tidy(name or "") for name in names))
    keyed = [(name, diagnosis_key(renames.diagnosis(name))) for name in typed]
    if all(leads_a_case(base.store, key) for _, key in keyed):
        return []
    known = list(dict.fromkeys([*diagnosis_counts(base.store), *base.register().healthy.names]))
    keys = set(map(diagnosis_key, known))
    unknown = [name for name, key in keyed if key not in keys]
    for name in () if new else unknown:
        if meant := _meant(name, known[:COMPARED]):
            raise MistypedError(
                f"No case has the diagnosis {quoted(name)}. Did you mean {quoted(meant)}?"
                " If not, say that it is a new diagnosis, with --new."
            )
    return unknown


def _meant(name: str, known: list[str]) -> str | None:
    if meant := near_miss(name, known):
        return meant
    group = next((each for each in alike_spellings([*known, name]) if name in each), [])
    return next((each for each in group if each != name), None)
