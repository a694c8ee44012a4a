"""A picture that is chosen but not yet drawn, and what all kinds need to choose theirs."""

from __future__ import annotations

import io
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

import matplotlib.style
import pandas as pd

from ..cases import describe, others, shared, varying
from ..rows import as_dicts, group_ids, has_finding
from ..schema import FINDINGS, MEASURED, findings_that
from ..words import counted, plain, shortened
from .chart import COLOURS, FORMATS, Chart, Look

QUANTITIES = {"ns": "Latency (ns)", "GB/s": "Bandwidth (GB/s)"}
LINK_NOTE = "Where data crosses a link, the rate is that of the link's busier direction."
TOTAL_NOTE = (
    "“Busier direction” and “busiest link” are one link's rate until the last job ends, not a sum."
)


@dataclass(frozen=True)
class Picture:
    kind: str
    name: str
    title: str
    points: pd.DataFrame
    paint: Callable[[Picture], Chart]
    # All the points, for a picture that takes a landmark from those that it does not show.
    context: pd.DataFrame = field(default_factory=pd.DataFrame)
    look: Look = field(default_factory=Look)

    def chart(self, caption: Sequence[str], axes_height: float, panels: int = 1) -> Chart:
        return Chart(self.look, self.title, caption, axes_height, panels)

    def caption(self, without: Sequence[str] = ()) -> list[str]:
        """The hardware, then what the points share."""
        hardware = []
        for machine in groups(self.points, ["machine"]):
            devices = ", ".join([device for device in machine["device"].unique() if device][:3])
            words = " · ".join(filter(None, [machine["machine"].iloc[0], devices]))
            hardware.append(shortened(plain(words), 200))
        return [*hardware, shared(self.points, others("machine", *without))]

    def spread_note(self, mark: str) -> str:
        repeats = self.points["repeats"].max()
        median = f"Median of up to {repeats:,} rows" if repeats > 1 else "Median"
        estimated = ", estimated from the spread" if self.points["estimated"].any() else ""
        return f"{median}; the {mark} spans the quartiles{estimated}."

    @contextmanager
    def painted(self) -> Iterator[Chart]:
        # "default" first, so that a user's matplotlibrc cannot send labels through LaTeX.
        with matplotlib.style.context(["default", self.look.style]), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing from")
            chart = self.paint(self)
            if self.points["over_link"].any() and self.kind != "time":
                chart.notes.append(LINK_NOTE)
            if (self.points["over_link"] & (self.points["scope"] == "total")).any():
                chart.notes.append(TOTAL_NOTE)
            chart.notes += _spoilers(self.points) + _absences(self.points)
            chart.lay_out()
            yield chart

    def encoded(self, file_format: str) -> bytes:
        with self.painted() as chart, io.BytesIO() as data:
            chart.figure.savefig(data, format=file_format, metadata=FORMATS[file_format])
            return data.getvalue()


def side_by_side(points: pd.DataFrame, series: list[str], most: int) -> Iterator[pd.DataFrame]:
    """The points, `most` series at a time, with the same series of several machines together."""
    if points["machine"].nunique() == 1:
        return groups(points, series, most)
    # Machines differ in their cores, and so in their threads.
    same = group_ids(points, [aspect for aspect in series if aspect not in ("machine", "threads")])
    machines = points["machine"].nunique()
    ordered = points.iloc[same.argsort(kind="stable")]
    return groups(ordered, series, len(COLOURS) // machines * machines or len(COLOURS))


def groups(points: pd.DataFrame, keys: Sequence[str], most: int = 1) -> Iterator[pd.DataFrame]:
    """The points, `most` combinations of `keys` at a time."""
    if not points.empty:
        for _, group in points.groupby(group_ids(points, keys) // most):
            yield group


def local_at_full_width(points: pd.DataFrame) -> pd.Series[bool]:
    """Points in their processor's own memory, on the most threads that it was seen to use."""
    threads = points["threads_number"].fillna(0).where(points["memory"] == "")
    return threads == threads.groupby(group_ids(points, ["machine", "on"])).transform("max")


def names_of(points: pd.DataFrame, aspects: Sequence[str]) -> list[str]:
    """For each point, the words that set it apart from the others in `aspects`."""
    differing = varying(points, aspects)
    plainest = "alone" if differing == ["together"] else "default" if differing else ""
    return [name or plainest for name in describe(points, differing)]


def _spoilers(points: pd.DataFrame) -> list[str]:
    counts = {code: int(has_finding(points, code).sum()) for code in findings_that("spoils")}
    return [
        f"{counted(count, 'figure')} marked {code}: {FINDINGS[code]['meaning']}."
        for code, count in counts.items()
        if count
    ]


def _absences(points: pd.DataFrame) -> list[str]:
    """Why points have no figure: a line for each of the first few reasons."""
    lines: dict[str, str] = {}
    for point in as_dicts(
        points[~points["status"].isin(MEASURED)].drop_duplicates(["status", "notes"])
    ):
        line = shortened(plain(f"{point['status']}: {point['notes']}"), 170)
        lines.setdefault(re.sub(r"[\d.]+( [KMGT]iB)?", "", line), line)  # one reason, many sizes
    return list(lines.values())[:3]


def slug(*words: str) -> str:
    """A file name that needs no quoting, whatever a host or a device is called."""
    text = "".join(c if c.isascii() and c.isalnum() else " " for c in " ".join(words).lower())
    return "-".join(text.split())[:80]
