"""The frame that every picture shares: title, caption, legend, the axes, then notes."""

from __future__ import annotations

import textwrap
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from ..errors import BadRequest
from ..words import figure, shortened

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
COLOURS = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#000000"]
ALARM = "#D55E00"
MARKERS = ["o", "s", "^", "D", "v", "P"]
INK = "#1A1A1A"
MUTED = "#595959"
FAINT = "#E4E4E4"

STYLE: dict[Any, Any] = {
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "text.color": INK,
    "text.parse_math": False,  # a label with two dollar signs is not a formula
    "axes.axisbelow": True,
    "axes.edgecolor": MUTED,
    "axes.formatter.useoffset": False,
    "axes.xmargin": 0.03,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "grid.color": FAINT,
    "legend.borderaxespad": 0,
    "legend.borderpad": 0,
    "legend.columnspacing": 1.4,
    "legend.frameon": False,
    "legend.loc": "upper left",
    "pdf.fonttype": 42,
    "savefig.dpi": 160,
    "svg.fonttype": "none",
    "svg.hashsalt": "polystream",
}

# Sizes in points, which shrink with a narrow picture.
SCALED_STYLE = {
    "font.size": 10.5,
    "legend.fontsize": 10,
    "lines.linewidth": 1.5,
    "lines.markersize": 4.5,
}
# Journals ask for text of at least 6 or 7 points.
LEAST_SCALE = 0.7

# Lengths are in inches, so that text has one size whatever a picture's height.
WIDTH = 7.0
MARGIN = 0.14
LINE = 0.2
X_AXIS_HEIGHT = 0.5
NAME_HEIGHT = 1.2
LEAST_PANEL_HEIGHT = 0.75
# Each format, and the metadata that leaves its date out, so that the same rows give the same file.
FORMATS: dict[str, Any] = {"png": None, "svg": {"Date": None}, "pdf": {"CreationDate": None}}


class Look(NamedTuple):
    """What the user may choose. None leaves the choice to each picture."""

    title: str | None = None
    captions: bool = True
    width: float = WIDTH
    height: float | None = None
    x_scale: str | None = None
    y_scale: str | None = None

    @property
    def scale(self) -> float:
        return min(1, max(LEAST_SCALE, self.width / WIDTH))

    @property
    def style(self) -> dict[Any, Any]:
        return STYLE | {name: size * self.scale for name, size in SCALED_STYLE.items()}

    def is_log(self, axis: str, by_default: bool) -> bool:
        asked = self.x_scale if axis == "x" else self.y_scale
        return asked == "log" if asked else by_default


class Chart:
    def __init__(
        self, look: Look, title: str, caption: Sequence[str], axes_height: float, panels: int
    ) -> None:
        self.look = look
        # How much text fits across, as a share of what a picture of the usual width holds.
        self.room = look.width / look.scale / WIDTH
        self.figure = Figure(figsize=(look.width, self.scaled(axes_height)))
        FigureCanvasAgg(self.figure)
        self.panels = list(self.figure.subplots(panels, sharex=True, squeeze=False)[:, 0])
        self.axes: Axes = self.panels[0]
        self.title = shortened(title, 56) if look.title is None else look.title
        self.caption = caption
        self.legend: dict[str, Artist] = {}
        self.notes: list[str] = []

    def scaled(self, size: float) -> float:
        return size * self.look.scale

    def lay_out(self, grey_lines: int = 2) -> None:
        """A picture that is too low for its grey lines loses its notes, then its caption."""
        grey_lines *= self.look.captions
        title = self._wrapped([self.title], 56)
        caption = self._wrapped(self.caption, 80) if grey_lines else []
        notes = self._wrapped(self.notes, 92) if grey_lines > 1 else []
        across = int(82 * self.room)
        names = [shortened(name, across - 4) for name in self.legend]
        lengths = [len(name) + 7 for name in names]
        fitting = (
            n
            for n in range(len(names), 1, -1)
            if sum(map(max, np.array_split(lengths, n))) <= across
        )
        columns = next(fitting, 1)
        margin, line = self.scaled(MARGIN), self.scaled(LINE)
        caption_top = margin + line * 1.4 * len(title)
        legend_top = caption_top + line * (len(caption) + 0.3 * bool(title or caption))
        above = legend_top + line * (1.1 * -(-len(names) // columns) - 0.2)
        below = margin / 2 + line * 0.9 * len(notes)
        height = self.look.height or self.figure.get_figheight() + above + below
        room = height - above - below - self.scaled(X_AXIS_HEIGHT) if self.look.height else np.inf
        if room < len(self.panels) * self.scaled(LEAST_PANEL_HEIGHT):
            if grey_lines:
                self.lay_out(grey_lines - 1)
                return
            raise BadRequest(
                f"a height of {height:g} inches leaves no room for the axes; "
                "give --size a greater height"
            )
        # A panel's name is written upwards, and would run into the next one's.
        for axes in self.panels if room < len(self.panels) * self.scaled(NAME_HEIGHT) else []:
            axes.set_ylabel(axes.get_ylabel().replace(" (", "\n("), fontsize=self.scaled(9))
        self.figure.set_figheight(height)
        left = margin / self.look.width

        def write(lines: list[str], top: float, pitch: float, size: float, **style: Any) -> None:
            for number, text in enumerate(lines):
                y = 1 - (top + line * pitch * number) / height
                self.figure.text(left, y, text, va="top", fontsize=self.scaled(size), **style)

        write(title, margin, 1.4, 13, fontweight="bold")
        write(caption, caption_top, 1, 10, color=MUTED)
        write(notes, height - below, 0.9, 9, color=MUTED)
        if names:
            corner = left, 1 - legend_top / height
            keys, blanks = list(self.legend.values()), ["-"] * len(names)
            legend = self.figure.legend(keys, blanks, bbox_to_anchor=corner, ncol=columns)
            # Set afterwards, since matplotlib drops entries that start with an underscore.
            for text, name in zip(legend.get_texts(), names):
                text.set_text(name)
            legend.set_in_layout(False)
        self.figure.tight_layout(rect=(0, below / height, 1, 1 - above / height), pad=0.9)
        for axes in (axes for axes in self.panels if axes.get_yscale() == "log"):
            self._thin_ticks(axes)

    def _thin_ticks(self, axes: Axes) -> None:
        """Leaves out the numbers that would touch their neighbours, and powers of ten last."""
        low, high = axes.get_ylim()
        kept: dict[float, float] = {}
        for tick in sorted(axes.get_yticks(), key=lambda tick: np.log10(tick) % 1):
            inches = axes.transData.transform((1, tick))[1] / self.figure.dpi
            if low <= tick <= high and all(abs(inches - y) > self.scaled(0.8 * LINE) for y in kept):
                kept[inches] = tick
        axes.set_yticks(sorted(kept.values()))

    def _wrapped(self, paragraphs: Sequence[str], usual_width: int) -> list[str]:
        width = int(usual_width * self.room)
        return [line for paragraph in paragraphs for line in textwrap.wrap(paragraph, width)]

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


def make_logarithmic(axis: Axis) -> None:
    """Plain numbers on an axis whose scale and limits are set, however many decades it spans."""
    low, high = axis.get_view_interval()
    steps = (1,) if high > 300 * low else (1, 2, 5) if high > 6 * low else range(1, 10)
    axis.set_major_locator(LogLocator(subs=tuple(steps)))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axis.set_minor_formatter(NullFormatter())


def axis_name(text: str, width: int = 30, lines: int = 2) -> str:
    """A category's name, narrow enough to leave the axes their room."""
    return "\n".join(textwrap.wrap(shortened(text, lines * (width - 3)), width))
