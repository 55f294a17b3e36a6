"""One look for every figure, and ways to hand one over."""

import base64
import io
import warnings
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from casebase.errors import InputError

# A figure's width in inches. Paper's fits a card on A4 and Letter, so that no label is shrunk.
WIDTHS = {"screen": 8.0, "phone": 3.9, "paper": 6.9}
FORMATS = ("png", "svg", "pdf")
BLUE, ORANGE, GREEN, RED, GREY = "#1f5fa8", "#d9730d", "#2e7d4f", "#b3261e", "#6b7280"

_STYLE = {
    "text.parse_math": False,  # a dollar sign in a user's text is not a formula
    "svg.fonttype": "none",  # the viewer's fonts cover more scripts than matplotlib's
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "legend.frameon": False,
    "lines.linewidth": 1.0,
}


def new_figure(width: float = 8, height: float = 4) -> Figure:
    """Not registered with pyplot, so it needs no display and no closing."""
    # The bundled font lacks some scripts. An SVG shows them all the same, in the viewer's fonts.
    warnings.filterwarnings("ignore", "Glyph .* missing from font")
    matplotlib.rcParams.update(_STYLE)  # type: ignore[arg-type]
    return Figure((width, height), dpi=130, layout="constrained")


def check_picture(path: Path) -> str:
    """Gives its ending."""
    if path.suffix.lower().removeprefix(".") not in FORMATS:
        raise InputError(f"{path}: a picture's name must end in .{', .'.join(FORMATS)}.")
    return path.suffix.lower()


def save_figure(figure: Figure, path: Path) -> None:
    check_picture(path)
    figure.savefig(path)


def svg(figure: Figure) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format="svg", metadata={"Date": None, "Creator": None})
    return file.getvalue()


def data_url(figure: Figure) -> str:
    """For the `src` of an image in a self-contained page."""
    return f"data:image/svg+xml;base64,{base64.b64encode(svg(figure)).decode()}"
