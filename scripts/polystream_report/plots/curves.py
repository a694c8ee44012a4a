"""Curves: rate or latency against size, stride, threads or launch shape."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter
from matplotlib.transforms import offset_copy

from ..cases import others
from ..rows import cache_sizes, group_ids
from ..schema import KERNELS
from ..words import byte_size, short_place
from .chart import COLOURS, MARKERS, MUTED, Chart
from .picture import QUANTITIES, Picture, groups, identity_less, names_of, slug

ARRAYS = {name: kernel["arrays"] for name, kernel in KERNELS.items()}
MOST_TICKS = 7
MOST_MARKERS = 60


def _typed(column: str, points: pd.DataFrame) -> pd.Series[float]:
    numbers = {text: float(text) for text in points[column].unique() if text.isdecimal()}
    return points[column].map(numbers).astype(float)


def _working_set(points: pd.DataFrame) -> pd.Series[float]:
    """All of a kernel's arrays, so that every kernel meets a cache's size at the same place."""
    per_array = _typed("size", points).fillna(points["array_bytes"]).where(points["size"] != "auto")
    return per_array * points["kernel"].map(ARRAYS).where(~_is_transfer(points)).fillna(1)


def _is_transfer(points: pd.DataFrame) -> pd.Series[bool]:
    return (points["kernel"] == "memcpy") & (points["from"] != points["to"])


class Sweep(NamedTuple):
    name: str
    aspect: str
    axis: str
    position: Callable[[pd.DataFrame], pd.Series[float]]
    fewest: int = 3
    show: Callable[[float], str] = "{:.0f}".format


SIZE = Sweep("size", "size", "Working set (all arrays)", _working_set, show=byte_size)
SWEEPS = [
    SIZE,
    Sweep("stride", "wide_stride", "Stride", partial(_typed, "stride"), show=byte_size),
    Sweep("threads", "threads", "Threads", partial(_typed, "threads"), fewest=2),
    Sweep("blocks", "blocks", "Blocks", partial(_typed, "blocks")),
    Sweep("block size", "block_size", "Threads per block", partial(_typed, "block_size")),
]


def find_curves(points: pd.DataFrame) -> tuple[list[Picture], pd.Series[bool]]:
    """The pictures, and which points they show."""
    positions = [sweep.position(points).where(lambda x: x > 0) for sweep in SWEEPS]
    lines = [group_ids(points, identity_less(sweep.aspect)) for sweep in SWEEPS]
    lengths = pd.DataFrame(index=points.index)
    for sweep, x, line in zip(SWEEPS, positions, lines):
        length = x.groupby(line).transform("count").where(x.notna(), 0)
        lengths[sweep.name] = length.where(length >= sweep.fewest, 0)
    # In a grid, the longer sweep is the axis and the shorter one gives the lines.
    longest = lengths.idxmax(axis=1).where(lengths.max(axis=1) > 0, "")
    pictures: list[Picture] = []
    shown = pd.Series(False, index=points.index)
    for sweep, x, line in zip(SWEEPS, positions, lines):
        on_curve = (longest == sweep.name).groupby(line).transform("any") & x.notna()
        pictures.extend(_pictures(sweep, points.assign(x=x, line=line)[on_curve]))
        shown |= on_curve
    return pictures, shown


def _pictures(sweep: Sweep, points: pd.DataFrame) -> Iterator[Picture]:
    points = points.assign(remote=points["memory"] != "", transfer=_is_transfer(points))
    for group in groups(points, ["machine", "on", "unit", "remote", "transfer"]):
        first = group.iloc[0]
        place = short_place(first["on"])
        quantity = "latency" if first["unit"] == "ns" else ""
        reach = "transfer" if first["transfer"] else "remote" if first["remote"] else ""
        name = slug(quantity, sweep.name, place, reach)
        title = f"{quantity.title() or 'Bandwidth'} against {sweep.name} on {place}"
        for batch in groups(group, ["line"], len(COLOURS)):
            yield Picture(slug(quantity, sweep.name), name, title, batch, partial(_paint, sweep))


def _paint(sweep: Sweep, picture: Picture) -> Chart:
    points = picture.points.assign(series=names_of(picture.points, others(sweep.aspect)))
    chart = Chart(picture.title, picture.caption(without=[sweep.aspect, "on"]), 3.7)
    for number, line in enumerate(groups(points, ["line"])):
        drawn = _paint_line(chart.axes, line.sort_values("x"), number)
        if name := line["series"].iloc[0]:
            chart.legend[name] = drawn
    _mark_absences(chart, points)
    _mark_peak(chart, points)
    _set_x_axis(chart.axes, sweep, points)
    _set_y_axis(chart.axes, points)
    chart.notes = [picture.spread_note("band")]
    if sweep is SIZE and points["transfer"].any():
        chart.axes.set_xlabel("Bytes copied")
    elif sweep is SIZE and _mark_caches(chart, points):
        chart.notes.append("Cache sizes are totals over the cores in use.")
    return chart


def _paint_line(axes: Axes, line: pd.DataFrame, number: int) -> Line2D:
    """A point with no figure is NaN, which leaves a gap."""
    x, y = line["x"].to_numpy(), line["value"].to_numpy()
    axes.fill_between(x, line["low"], line["high"], color=COLOURS[number], alpha=0.2, linewidth=0)
    every = math.ceil(len(x) / MOST_MARKERS)
    colour, marker = COLOURS[number], MARKERS[number]
    return axes.plot(x, y, color=colour, marker=marker, markersize=4.5, markevery=every)[0]


def _mark_absences(chart: Chart, points: pd.DataFrame) -> None:
    absent = {"skipped": points["status"] == "skipped", "failed": points["failures"] > 0}
    for status, rows in absent.items():
        if rows.any():
            chart.mark_stripes(status, points.loc[rows, "x"].unique().tolist())


def _mark_peak(chart: Chart, points: pd.DataFrame) -> None:
    over_link = points["over_link"].any()
    peaks = points.loc[points["value"].notna() & (points["over_link"] == over_link), "peak_gbps"]
    if peaks.nunique() == 1 and points["unit"].iloc[0] != "ns":
        name = "link peak" if over_link else "memory peak"
        chart.mark_peak(name, peaks.max(), chart.axes.axhline)


def _mark_caches(chart: Chart, points: pd.DataFrame) -> bool:
    """Marks the levels that are the same for every line, and says whether there were any."""
    listed = [set(cache_sizes(levels)) for levels in points["cache_levels"].unique() if levels]
    if not listed and points["cache_bytes"].nunique() == 1:
        listed = [{("cache", points["cache_bytes"].max())}]
    axes = chart.axes
    left, right = axes.get_xlim()
    caches = [c for c in set.intersection(*listed or [set()]) if left < c[1] < right]
    last = -1.0
    for name, size in sorted(caches, key=lambda cache: (cache[1], cache[0])):
        across = (axes.transScale + axes.transLimits).transform((size, 1))[0]
        crowded = across - last < 0.105
        axes.axvline(size, color=MUTED, linestyle=":", linewidth=1.2)
        above = offset_copy(axes.get_xaxis_transform(), chart.figure, y=0.375 if crowded else 0.028)
        words = f"{name}\n{byte_size(size)}"
        axes.text(size, 1, words, transform=above, ha="center", va="bottom", size=9, color=MUTED)
        last = -1.0 if crowded else across
    return bool(caches)


def _set_x_axis(axes: Axes, sweep: Sweep, points: pd.DataFrame) -> None:
    low, high = points["x"].min(), points["x"].max()
    even_steps = points["x"].drop_duplicates().sort_values().diff().nunique() == 1
    if high / low >= 4 and not even_steps:
        axes.set_xscale("log", base=2)
        first, last = math.ceil(math.log2(low)), math.floor(math.log2(high))
        step = math.ceil((last - first + 1) / MOST_TICKS)
        axes.set_xticks([2.0**power for power in range(first, last + 1, step)])
        slack = (high / low) ** 0.03
        axes.set_xlim(low / slack, high * slack)
    else:
        if points["x"].nunique() <= MOST_TICKS and even_steps:
            axes.set_xticks(points["x"].unique())
        else:
            axes.xaxis.set_major_locator(MaxNLocator(MOST_TICKS - 1, integer=True))
        slack = (high - low) * 0.03 or 1
        axes.set_xlim(low - slack, high + slack)
    axes.xaxis.set_major_formatter(FuncFormatter(lambda x, _: sweep.show(x)))
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.set_xlabel(sweep.axis)


def _set_y_axis(axes: Axes, points: pd.DataFrame) -> None:
    is_latency = points["unit"].iloc[0] == "ns"
    name = QUANTITIES[points["unit"].iloc[0]]
    if points["value"].max() > (20 if is_latency else 100) * points["value"].min():
        axes.set_yscale("log")
        wide = points["value"].max() > 1000 * points["value"].min()
        axes.yaxis.set_major_locator(LogLocator(subs=(1,) if wide else (1, 2, 5)))
        axes.yaxis.set_major_formatter(FuncFormatter(lambda y, _: f"{y:g}"))
        axes.yaxis.set_minor_formatter(NullFormatter())
        name = name.replace(")", ", log scale)")
    elif points["value"].notna().any():
        axes.set_ylim(0, 1.04 * axes.get_ylim()[1])
    else:
        axes.set_yticks([])
    axes.set_ylabel(name)
    axes.grid(axis="y")
