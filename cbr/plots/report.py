"""Self-contained HTML reports: sections of text, tables and figures. All text is escaped."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from cbr.plots.figures import data_url


@dataclass(frozen=True)
class ReportTable:
    """Cells are shown as given; None is a dash. Columns after `text_columns` align right."""

    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    text_columns: int = 1


@dataclass(frozen=True)
class Picture:
    url: str
    caption: str

    @classmethod
    def of(cls, figure: Figure, caption: str) -> Self:
        with warnings.catch_warnings():
            # The browser draws the text, with fonts of its own.
            warnings.filterwarnings("ignore", "Glyph .* missing from font")
            return cls(data_url(figure), caption)


@dataclass(frozen=True)
class Note:
    """A caveat that the reader should not miss."""

    text: str


@dataclass(frozen=True)
class Section:
    heading: str
    parts: Sequence[str | Note | ReportTable | Picture]  # a string is a paragraph


def render_report(title: str, summary: str, sections: Sequence[Section]) -> str:
    """The page; write it as UTF-8."""
    pages = Environment(
        loader=PackageLoader("cbr.plots"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return pages.get_template("report.html").render(title=title, summary=summary, sections=sections)
