"""Draws curves: a line for each case, with its quartiles as a band."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullFormatter

from ..cases import others
from ..words import byte_size
from .chart import COLOURS, MARKERS, Chart, make_logarithmic
from .picture import QUANTITIES, Picture, groups, names_of

MOST_TICKS = 7
MOST_MARKERS = 60
# A quantity whose largest value is this many times its smallest gets a log axis.
LOG_RATIOS = {"Bandwidth (GB/s)": 100}
USUAL_LOG_RATIO = 20


def paint_curves(
    picture: Picture,
    aspect: str,
    x_name: str,
    show: Callable[[float], str],
    panels: Mapping[str, pd.DataFrame] | None = None,
) -> Chart:
    """Points have an `x` and a `line`, and are joined in the order that they come.

    `panels` gives each y axis its name and its points; by default, the picture's own.
    """
    points = picture.points
    panels = panels or {QUANTITIES[points["unit"].iloc[0]]: points}
    caption = picture.caption(without=[aspect, "on"])
    chart = picture.chart(caption, 2.2 + 1.5 * len(panels), len(panels))
    names = dict(zip(points["line"], names_of(points, others(aspect))))
    for axes, drawn in zip(chart.panels, panels.values()):
        for number, line in enumerate(groups(drawn, ["line"])):
            key = _paint_line(axes, line, number)
            if name := names[line["line"].iloc[0]]:
                chart.legend[name] = key
    if QUANTITIES["GB/s"] in panels:
        mark_peak(chart, points, chart.axes.axhline)
    for axes, (name, drawn) in zip(chart.panels, panels.items()):
        _set_y_axis(chart, axes, drawn["value"], name)
    _mark_absences(chart, points)
    _set_x_axis(chart, points["x"].dropna().drop_duplicates(), x_name, show)
    chart.notes = [picture.spread_note("band")]
    return chart


def mark_peak(chart: Chart, points: pd.DataFrame, draw: Callable[..., Line2D]) -> None:
    over_link = points["over_link"].any()
    peaks = points.loc[points["value"].notna() & (points["over_link"] == over_link), "peak_gbps"]
    if peaks.nunique() == 1:
        chart.mark_peak("link peak" if over_link else "memory peak", peaks.max(), draw)


def _paint_line(axes: Axes, line: pd.DataFrame, number: int) -> Line2D:
    """A point with no figure is NaN, which leaves a gap."""
    x, y = line["x"].to_numpy(), line["value"].to_numpy()
    axes.fill_between(x, line["low"], line["high"], color=COLOURS[number], alpha=0.2, linewidth=0)
    every = math.ceil(len(x) / MOST_MARKERS)
    return axes.plot(x, y, color=COLOURS[number], marker=MARKERS[number], markevery=every)[0]


def _mark_absences(chart: Chart, points: pd.DataFrame) -> None:
    absent = {"skipped": points["status"] == "skipped", "failed": points["failures"] > 0}
    for status, rows in absent.items():
        if places := points.loc[rows, "x"].dropna().unique().tolist():
            chart.mark_stripes(status, places)


def _set_x_axis(chart: Chart, x: pd.Series[float], name: str, show: Callable[[float], str]) -> None:
    axes = chart.panels[-1]
    even_steps = x.sort_values().diff().nunique() == 1
    whole = bool((x % 1 == 0).all())
    most_ticks = max(3, round(MOST_TICKS * chart.room))
    low, high = x[x > 0].min(), x.max()
    if low < high and chart.look.is_log("x", high >= 4 * x.min() > 0 and not even_steps):
        axes.set_xscale("log", base=2)
        first, last = math.ceil(math.log2(low)), math.floor(math.log2(high))
        powers = range(first, last + 1, math.ceil((last - first + 1) / most_ticks) or 1)
        even_ratios = x[x > 0].sort_values().pct_change().nunique() == 1
        if len(x) <= most_ticks and even_ratios:
            axes.set_xticks(x[x > 0].tolist())
        else:
            axes.set_xticks([2.0**power for power in powers] if powers[1:] else [low, high])
        slack = (high / low) ** 0.03
        axes.set_xlim(low / slack, high * slack)
    elif len(x) <= most_ticks and even_steps and whole:
        axes.set_xticks(x.tolist())
    elif show is byte_size and high > 0:
        unit = 1024 ** math.floor(math.log(high, 1024))
        left, right = axes.get_xlim()
        ticks = MaxNLocator(most_ticks - 1).tick_values(left / unit, right / unit)
        axes.set_xticks([tick * unit for tick in ticks if left <= tick * unit <= right])
    else:
        axes.xaxis.set_major_locator(MaxNLocator(most_ticks, steps=[1, 2, 5, 10], integer=whole))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: show(value)))
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.set_xlabel(name)


def _set_y_axis(chart: Chart, axes: Axes, values: pd.Series[float], name: str) -> None:
    axes.set_ylabel(name)
    axes.grid(axis="y")
    wide = values.max() > LOG_RATIOS.get(name, USUAL_LOG_RATIO) * values.min()
    if values.isna().all():
        axes.set_yticks([])
    elif chart.look.is_log("y", wide):
        axes.set_yscale("log")
        axes.set_ylim(axes.get_ylim())  # or a stripe would stretch the axis down to 1
        make_logarithmic(axes.yaxis)
        if not chart.look.y_scale:
            axes.set_ylabel(f"{name}\nlog scale")
    else:
        axes.set_ylim(0, 1.04 * axes.get_ylim()[1])
