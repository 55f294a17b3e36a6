"""The names and values in a file's header lines, and which channel each is meant for."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from casebase.cells.rates import hertz_in, seconds_in
from casebase.cells.text import words_of
from casebase.read.frequency_axis import axis_unit
from casebase.read.signal import Signal
from casebase.read.units import familiar_unit
from casebase.tables.sniffing import find_separator, split_line

Setting = tuple[str, object]  # a name and its value
_NUMBER = (
    r"(?:1 ?[:/] ?)?[-+]?\.?\d(?:[.,'’]?\d|[ \xa0\u202f\u2009]\d{3}(?!\d))*\.?(?:[eE][-+]?\d+)?"
)
_UNIT = r"[(\[]?(?>(?:1?/ ?|per )?[\w%]+(?:(?: ?/ ?| per )[\w^]+){0,2})(?!\s*[:=])"
AMOUNT = re.compile(rf"(?!\d+[-/.]\d\d?[-/.]\d\d(?:\d\d)?\b)({_NUMBER})[^\S\t]*({_UNIT})?")
_NAME = r"(?:[(\[]1/\w+|\b[xfXF]0|[^\d:=,;\t\"])+?"
_IN_LINE = re.compile(rf"[#%\s\"]*({_NAME})([\s:=,;\"]+)({AMOUNT.pattern})")
_WORDED = re.compile(
    r"(?i)\W*([\w -]*(?:units?|einheit|fill.?value|missing.value|no.?data))([\s:=,;\"].*)"
)
_CHANNEL = r"(?:ch|chan|channel|kanal)[ _#]*(\d{1,3})"
# "Gain CH1: x10" says the same as "CH1 Gain: 10".
_CHANNEL_LAST = re.compile(
    r"(?i)^\W*([a-z][a-z _]{2,}?)[ _]*(?:ch[a-z]*[ _#]*)?(\d{1,3}) ?"
    r"(?:=|: |(?<=[a-z]\d)[,;\t])(?=[^:=]+$)"
)
_TIMES = re.compile(r"(?<=[:=,;\t]) ?[x×*] ?(?=[\d.]+$)")


def settings_in(lines: Iterable[str]) -> Iterator[Setting]:
    """Such as "Sample rate: 12.8 kHz", "fs=1000, rpm=1480" and "Sample rate;12,8;kHz"."""
    return (setting for line in lines for setting in _settings_of(line[:1000].strip()))


@lru_cache(256)  # the files of one table share their header
def _settings_of(line: str) -> tuple[Setting, ...]:
    return tuple(_parsed(line))


def _parsed(line: str) -> Iterator[Setting]:
    if not re.match(rf"(?i)\W*{_CHANNEL}", line):
        line = _CHANNEL_LAST.sub(r"ch \2 \1: ", line)
    line = _TIMES.sub("", line)
    mark = re.match(rf"(?i)\W*{_CHANNEL}[ _.:-]+(?=[a-z])", line)
    of, line = (f"ch {mark[1]} ", line[mark.end() :]) if mark else ("", line)
    if worded := _WORDED.match(re.sub(r"(?i).*[,;] ?(?=units?\s*[:=])", "", line)):
        yield from ((of + worded[1], cell) for cell in _words_in(worded[2]))
    name, *cells = split_line(line, find_separator([line]) or "\t")
    if cells and not re.search(r"[:=]\s*\d|\s\d+$", name) and AMOUNT.match(cells[0]):
        for before, cell, after in zip([name, *cells], cells, [*cells[1:], ""], strict=False):
            name = name if AMOUNT.match(before) or is_unit(before) else before
            if AMOUNT.match(cell):
                yield of + name.strip("#%:= "), f"{cell} {after}" if is_unit(after) else cell
    else:
        for found in _IN_LINE.finditer(line := line[:200]):
            after = line[found.end() :].strip(',;"\t ')
            yield of + found[1].strip(), f"{found[3]} {after}" if is_unit(after) else found[3]


def _words_in(rest: str) -> list[str]:
    """The cells that follow a name, up to the next name."""
    rest = re.sub(r'^[ "]*[:=]?[,;\t]? *', "", rest[:200])
    rest = re.sub(r"[,;\t][^,;\t]*[:=].*|\s\S+\s*[:=].*", "", rest)
    cells = [cell.strip(' "[]()') for cell in re.split(r"[,;\t]", rest.rstrip(",;\t "))]
    if len(cells) == 1 and all(is_unit(word) or familiar_unit(word) for word in cells[0].split()):
        return cells[0].split()
    return cells[:1] if any(cell[:1].isdigit() for cell in cells) else cells


def is_unit(text: str) -> bool:
    return bool(hertz_in(text) or seconds_in(text) or text == "%")


def key_of(name: str) -> str:
    words = " ".join(words_of(re.sub(r"(?<=[_ ]k)Hz", "hz", name)))
    return re.sub("units|einheit", "unit", words)


def by_channel(settings: Iterable[Setting], signals: list[Signal]) -> list[list[tuple[str, str]]]:
    """A setting holds for all, unless it names a channel or has a value for each."""
    lists: dict[str, list[str]] = {}
    for key, value in settings:
        lists.setdefault(key, []).append(str(value).strip())
    marks = {key: re.search(rf"\b{_CHANNEL}\b|(?<=unit) (\d+)$", key_of(key)) for key in lists}
    numbers = {key: int(mark[1] or mark[2]) for key, mark in marks.items() if mark}
    titles = [key_of(each.label) for each in signals]
    places = [int(n[1]) for title in titles if (n := re.fullmatch(_CHANNEL, title))]
    if not (titled := len(places) == len(signals)):
        places = [at + (0 not in numbers.values()) for at in range(len(signals))]
    by_number = titled or set(numbers.values()) <= set(places)
    own: list[list[tuple[str, str]]] = [[] for _ in signals]
    for key, texts in lists.items():
        words, mark = key_of(key), marks[key]
        bare = re.sub(mark[0], "", words) + "".join(re.findall(r" ?[(\[].*", key)) if mark else key
        if words == "unit" and texts[1:] and (is_unit(texts[0]) or axis_unit(texts[0])):
            own = [[*each, ("x unit", texts[0])] for each in own]
            texts = texts[1:]
        # A row of values may begin above the column of times.
        each_its_own = len(texts) == len(own) + (texts[0] in ("", "-"))
        named = re.fullmatch(r"(.+) (unit|fs)|(unit|fs) (.+)", words)
        title = named and (named[1] or named[4])
        owner = (titles.index(title), named[2] or named[3]) if named and title in titles else None
        # Beside columns X and Y, these may be the units of a plot's axes.
        if mark or (words == "x unit" and not familiar_unit(texts[0])):
            owner = None
        for at, place in enumerate(places):
            if (owner and owner[0] != at) or (mark and by_number and numbers[key] != place):
                continue
            values = [texts[at - len(own)]] if each_its_own else texts
            own[at] += [(owner[1] if owner else bare, text) for text in values]
    return own
