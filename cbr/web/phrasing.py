"""The engine's messages name commands and options. Here they name what is on the screen."""

import re
import shlex

_QUOTED = r"""(?:'[^']*'|"[^"]*")+|[^\s'"]*[^\s'".,]"""
_MAPPING = re.compile(rf"(?:([Gg]ive|with|Try) )?--map ({_QUOTED})")
_INSTEAD = {
    r" `cbr (list|queries|machines list|show|route)[^`]*` [^.]*\.| See `cbr history`\.": "",
    r"`cbr history` shows": "The history shows",
    r"`cbr edit` can": "Editing them can",
    r"Release it with `cbr pin --off`": "Unpin it first",
    r"Give --update to replace it": "Turn on “update” to replace it",
    r"(leave it out|keep the column as bookkeeping) with --ignore( \w+)?": "ignore the column",
    r"--ignore id": "ignore the id column",
    r"--(encoding|decimal|date-order|sheet)\b": r"the “\1” option",
    r"--set (\w+)=": r"\1 = ",
}


def for_the_web(message: str) -> str:
    message = _MAPPING.sub(_mapping, message)
    for pattern, words in _INSTEAD.items():
        message = re.sub(pattern, words, message)
    return message


def _mapping(found: re.Match[str]) -> str:
    column, _, field = "".join(shlex.split(found[2].replace("\\", "\\\\"))).rpartition("=")
    verb = {"Give": "Map", "Try": "Map", "with": "by mapping"}.get(found[1], "map")
    return f"{verb} {'it' if column == 'COLUMN' else f'“{column}”'} to {field}"
