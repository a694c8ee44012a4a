"""The frame that every picture shares: title, caption, legend, the axes, then notes."""

import textwrap
from collections.abc import Callable, Sequence
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from ..words import figure, shortened

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
COLOURS = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#000000"]
ALARM = "#D55E00"
MARKERS = ["o", "s", "^", "D", "v", "P"]
INK = "#1A1A1A"
MUTED = "#595959"
FAINT = "#E4E4E4"

STYLE: dict[Any, Any] = {
    "font.size": 10.5,
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "text.color": INK,
    "text.parse_math": False,  # a label with two dollar signs is not a formula
    "axes.axisbelow": True,
    "axes.edgecolor": MUTED,
    "axes.formatter.useoffset": False,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "grid.color": FAINT,
    "legend.borderaxespad": 0,
    "legend.borderpad": 0,
    "legend.columnspacing": 1.4,
    "legend.fontsize": 10,
    "legend.frameon": False,
    "legend.loc": "upper left",
    "pdf.fonttype": 42,
    "savefig.dpi": 160,
    "svg.fonttype": "none",
    "svg.hashsalt": "polystream",
}

# Lengths are in inches, so that text has one size whatever a picture's height.
WIDTH = 7.0
MARGIN = 0.14
LINE = 0.2
# Each format, and the metadata that leaves its date out, so that the same rows give the same file.
FORMATS: dict[str, Any] = {"png": None, "svg": {"Date": None}, "pdf": {"CreationDate": None}}


class Chart:
    def __init__(
        self, title: str, caption: Sequence[str], axes_height: float, panels: int = 1
    ) -> None:
        self.figure = Figure(figsize=(WIDTH, axes_height))
        FigureCanvasAgg(self.figure)
        self.panels = list(self.figure.subplots(panels, sharex=True, squeeze=False)[:, 0])
        self.axes: Axes = self.panels[0]
        self.title = title
        self.caption = caption
        self.legend: dict[str, Artist] = {}
        self.notes: list[str] = []

    def lay_out(self) -> None:
        caption, notes = _wrapped(self.caption, 80), _wrapped(self.notes, 92)
        names = [shortened(name, 78) for name in self.legend]
        columns = max(1, 82 // (max(map(len, names), default=0) + 7))
        legend_lines = -(-len(names) // columns)
        above = MARGIN + LINE * (1.5 + len(caption) + 1.1 * legend_lines)
        below = MARGIN / 2 + LINE * 0.9 * len(notes)
        height = self.figure.get_figheight() + above + below
        self.figure.set_figheight(height)

        def write(line: str, depth: float, **style: Any) -> None:
            self.figure.text(MARGIN / WIDTH, 1 - depth / height, line, va="top", **style)

        write(shortened(self.title, 56), MARGIN, fontsize=13, fontweight="bold")
        for number, line in enumerate(caption):
            write(line, MARGIN + LINE * (1.4 + number), fontsize=10, color=MUTED)
        for number, line in enumerate(notes):
            write(line, height - below + LINE * 0.9 * number, fontsize=9, color=MUTED)
        if names:
            corner = MARGIN / WIDTH, 1 - (MARGIN + LINE * (1.7 + len(caption))) / height
            keys, blanks = list(self.legend.values()), ["-"] * len(names)
            legend = self.figure.legend(keys, blanks, bbox_to_anchor=corner, ncol=columns)
            # Set afterwards, since matplotlib drops entries that start with an underscore.
            for text, name in zip(legend.get_texts(), names):
                text.set_text(name)
            legend.set_in_layout(False)
        self.figure.tight_layout(rect=(0, below / height, 1, 1 - above / height), pad=0.9)

    def mark_stripes(self, status: str, places: Sequence[float]) -> None:
        """A stripe from top to bottom: a mark at any one height would read as a figure."""
        style: dict[str, Any] = (
            {"color": ALARM} if status == "failed" else {"color": MUTED, "ls": (0, (0.4, 0.4))}
        )
        upright = self.axes.get_xaxis_transform()
        self.legend[status] = self.axes.vlines(
            places, 0, 1, transform=upright, alpha=0.35, lw=7, **style
        )

    def mark_peak(self, name: str, peak: float, draw: Callable[..., Artist]) -> None:
        line = draw(peak, color=INK, linestyle="--", linewidth=1.2)
        self.legend[f"{name}, {figure(peak)} GB/s"] = line


def _wrapped(paragraphs: Sequence[str], width: int) -> list[str]:
    return [line for paragraph in paragraphs for line in textwrap.wrap(paragraph, width)]


def axis_name(text: str, width: int = 30, lines: int = 2) -> str:
    """A category's name, narrow enough to leave the axes their room."""
    return "\n".join(textwrap.wrap(shortened(text, lines * (width - 3)), width))
