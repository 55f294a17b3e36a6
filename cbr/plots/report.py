"""Self-contained HTML reports: sections of text, tables and figures. All text is escaped."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from cbr.plots.figures import data_url


@dataclass(frozen=True)
class Link:
    """A cell that leads to the section with this `anchor`."""

    label: str
    anchor: str


@dataclass(frozen=True)
class ReportTable:
    """Cells are shown as given; None is a dash. Columns after `text_columns` align right.

    `styles` gives columns another class, by their header: number, short or strong.
    """

    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    text_columns: int = 1
    styles: Mapping[str, str] = field(default_factory=dict)

    def style(self, column: int) -> str:
        return self.styles.get(self.header[column], "number" * (column >= self.text_columns))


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
class Bullets:
    lines: Sequence[str]


@dataclass(frozen=True)
class Gallery:
    """Small pictures in two columns, each under its caption."""

    pictures: Sequence[Picture]


Part = str | Note | Bullets | ReportTable | Picture | Gallery  # a string is a paragraph


@dataclass(frozen=True)
class Section:
    """One with an `anchor` can be linked to, and is printed on a page of its own."""

    heading: str
    parts: Sequence[Part]
    anchor: str | None = None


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
