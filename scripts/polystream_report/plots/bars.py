"""Bars: kernels against the peak, and any case that no curve or matrix shows."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import pandas as pd
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from ..cases import ASPECTS, is_plain_stream, natural_order, others, varying
from ..rows import CACHED, Row, as_dicts, group_ids
from ..schema import FINDINGS, findings_that
from ..words import figure, short_place
from .chart import ALARM, COLOURS, INK, MUTED, Chart, axis_name, make_logarithmic
from .picture import QUANTITIES, Picture, groups, local_at_full_width, names_of, side_by_side, slug

MOST_SERIES = 3
MOST_BARS = 20
# Beside a bar that is so many times longer, as an L1 is beside a link, a bar could not be seen.
LOG_RATIO = 50


def find_bars(points: pd.DataFrame, shown: pd.Series[bool]) -> Iterator[Picture]:
    """`shown` marks the points that other pictures hold."""
    # A kernel that only reads has no `stores`, yet belongs with those that do.
    setups = group_ids(points, others("kernel", "stores", "beside"))
    remote = points["memory"] != ""
    # A few kernels over a link belong with the other transfers, not in a picture of their own.
    fewest = remote.map({False: 2, True: 4})
    in_family = points.groupby(setups)["kernel"].transform("nunique") >= fewest
    in_family &= points["unit"] != "ns"
    wanted = ~shown | _at_defaults(points)
    families = in_family & wanted.groupby(setups).transform("any")
    for group in groups(points[families], ["on", "backend", "memory"]):
        first = group.iloc[0]
        place = short_place(first["on"])
        usual = first["backend"] in ("host", "device") and not first["memory"]
        name = slug("kernels", place, "" if usual else f"{first['backend']} {first['memory']}")
        for batch in side_by_side(group, others("kernel"), MOST_SERIES):
            yield Picture("kernels", name, f"Bandwidth by kernel on {place}", batch, _paint_kernels)
    # Links between GPUs are many times the host's, so they get a scale of their own.
    linked = remote & (points["unit"] != "ns")
    rest = points.assign(remote=linked, peers=linked & (points["backend"] == "device"))
    for group in groups(rest[~in_family & ~shown], ["unit", "remote", "peers"]):
        same_case = group_ids(group, others("machine", "threads"))
        group = group.iloc[same_case.argsort(kind="stable")]
        name, title = "cases", "Bandwidth by case"
        if group["unit"].iloc[0] == "ns":
            name, title = "latency", "Latency by case"
        elif group["remote"].iloc[0]:
            name, title = "links", "Bandwidth between places"
        for batch in groups(group, ASPECTS, MOST_BARS):
            yield Picture(name, name, title, batch, _paint_cases)


def _at_defaults(points: pd.DataFrame) -> pd.Series[bool]:
    """The headline figures, which get their bars even where a sweep passes through them."""
    left_open = points[["size", "blocks", "block_size"]].isin(["", "auto"])
    return left_open.all(axis=1) & is_plain_stream(points) & local_at_full_width(points)


def _paint_kernels(picture: Picture) -> Chart:
    points = picture.points
    kernels = sorted(set(points["kernel"]), key=natural_order)
    placed = points.assign(
        category=points["kernel"].map(kernels.index),
        series=group_ids(points, others("kernel")),
        series_name=names_of(points, others("kernel")),
    )
    return paint_bars(picture, placed, kernels, without=["on"])


def _paint_cases(picture: Picture) -> Chart:
    points = picture.points
    names = names_of(points, ASPECTS) if varying(points) else points["kernel"].tolist()
    return paint_bars(picture, points.assign(category=range(len(points)), series=0), names)


def paint_bars(
    picture: Picture, points: pd.DataFrame, categories: list[str], without: Sequence[str] = ()
) -> Chart:
    """Points have a `category` and a `series`, both counted from 0. The caption is `without` some
    aspects."""
    series = points["series"].nunique()
    names = [axis_name(category, lines=3) for category in categories]
    pitch = max(0.22 * series + 0.1, 0.18 * max(n.count("\n") + 1 for n in names) + 0.08)
    chart = picture.chart(picture.caption(without), 0.85 + pitch * len(categories))
    thickness = min(0.8 / series, 0.24 / pitch)
    peaks = points["peak_gbps"].where((points["unit"] != "ns") & points["value"].notna())
    ends = points["high"].fillna(points["value"]).fillna(0)
    extent = float(max(ends.max(), peaks.fillna(0).max())) or 1.0
    one_peak = peaks.nunique() == 1 and not (peaks.isna() & points["value"].notna()).any()
    for point, peak in zip(as_dicts(points), peaks):
        number = point["series"]
        y = point["category"] + (number - (series - 1) / 2) * thickness
        _paint_bar(chart, point, y, thickness, COLOURS[number])
        if series > 1:
            chart.legend[point["series_name"]] = Patch(color=COLOURS[number])
        if not one_peak and peak > 0:
            span = [y - thickness * 0.6, y + thickness * 0.6]
            (chart.legend["peak"],) = chart.axes.plot([peak, peak], span, color=INK, linewidth=2)
    if one_peak:
        chart.mark_peak("peak", peaks.max(), chart.axes.axvline)
    axes = chart.axes
    axes.set_yticks(range(len(names)), names)
    axes.set(xlim=(0, extent * 1.02), ylim=(len(names) - 0.4, -0.6))
    axes.set_xlabel(QUANTITIES[points["unit"].iloc[0]])
    if points["value"].isna().all():
        axes.set_xticks([])
    elif chart.look.is_log("x", points["value"].max() > LOG_RATIO * points["value"].min()):
        axes.set_xlim(10 ** math.floor(math.log10(points["value"].min() / 1.5)), extent * 1.1)
        axes.set_xscale("log")
        make_logarithmic(axes.xaxis)
        axes.set_xlabel(axes.get_xlabel() + ", log scale" * (not chart.look.x_scale))
    else:
        axes.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10]))
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x")
    chart.notes = [
        picture.spread_note("whisker")
        + (" Percentages are of the peak." if peaks.notna().any() else "")
    ]
    return chart


def _paint_bar(chart: Chart, point: Row, y: float, thickness: float, colour: str) -> None:
    axes, value = chart.axes, point["value"]
    across = axes.get_yaxis_transform()
    if math.isnan(value):
        tone = ALARM if point["status"] == "failed" else MUTED
        axes.text(
            0.01, y, point["status"], transform=across, va="center", color=tone, style="italic"
        )
        return
    axes.barh(y, value, thickness * 0.92, color=colour)
    if point["high"] > point["low"]:
        axes.plot([point["low"], point["high"]], [y, y], color=INK, marker="|", linewidth=1)
    # Figures stand in a column beside the axes, where neither whisker nor peak can cross them.
    tone = ALARM if point["failures"] or point["status"] == "slow" else INK
    size = chart.scaled(10)
    axes.text(1.015, y, _figures(point), transform=across, va="center", fontsize=size, color=tone)


def _figures(point: Row) -> str:
    # The name of a level already says that the arrays are in a cache, where modules do not matter.
    unsaid = ["unchecked", "in-cache" if "level" in point else ""]
    unsaid += ["empty-channels", "unseen-modules"] * ("in-cache" in point["findings"])
    flags = [code for code in FINDINGS if code in point["findings"] and code not in unsaid]
    flags.sort(key=lambda code: code not in findings_that("spoils"))  # only the first is shown
    words = [figure(point["value"])]
    if point["peak_gbps"] > 0 and point["unit"] != "ns" and not set(CACHED) & set(flags):
        words.append(f"({100 * point['value'] / point['peak_gbps']:.0f}%)")
    if point["failures"]:
        flags.insert(0, f"{point['failures']} failed")
    elif point["status"] == "slow":
        flags.insert(0, "slow")
    return " ".join(words + flags[:1])
