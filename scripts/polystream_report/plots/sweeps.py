"""Finds the options that were swept, such as size or threads, and gives each its curves."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import pandas as pd

from ..cases import others
from ..rows import group_ids, rescaled
from ..words import byte_size, short_place
from .chart import COLOURS, Chart
from .curves import paint_curves
from .loaded import load_percent, paint_loads
from .picture import QUANTITIES, Picture, groups, side_by_side, slug
from .sizes import array_size, is_transfer, paint_sizes, working_set
from .ways import if_launched, paint_times, work_ids


class Sweep(NamedTuple):
    name: str
    aspect: str
    position: Callable[[pd.DataFrame], pd.Series[float]]
    paint: Callable[[Picture], Chart]
    fewest: int = 3
    title: str = "{quantity} against {name} on {place}"
    # Each piece of work gets its own picture, so that the lines in it compete.
    by_work: bool = False


def _number_in(column: str, points: pd.DataFrame) -> pd.Series[float]:
    return points[f"{column}_number"]


def _plain(
    name: str, aspect: str, axis: str, show: Callable[[float], str] = "{:.0f}".format
) -> Sweep:
    paint = partial(paint_curves, aspect=aspect, x_name=axis, show=show)
    return Sweep(name, aspect, partial(_number_in, aspect.removeprefix("wide_")), paint)


def _paint_granules(picture: Picture) -> Chart:
    points = picture.points
    accesses = rescaled(points, points["accesses_per_second"] / 1e6)
    panels = {QUANTITIES["GB/s"]: points, "Accesses (millions/s)": accesses}
    chart = paint_curves(picture, "random", "Granule size", byte_size, panels)
    chart.notes.append("An access is one visit to a granule. Granules are visited in random order.")
    return chart


def _launched_granule(points: pd.DataFrame) -> pd.Series[float]:
    return if_launched(points, _number_in("random", points), "random")


def _launched_size(points: pd.DataFrame) -> pd.Series[float]:
    return if_launched(points, array_size(points), "size")


# Where two are equally long, the earlier one draws the points.
SWEEPS = [
    Sweep("time", "size", _launched_size, paint_times, 2, "Time per pass on {place}", True),
    Sweep(
        "scattered",
        "random",
        _launched_granule,
        _paint_granules,
        2,
        "Scattered pieces on {place}",
        True,
    ),
    Sweep("size", "size", working_set, paint_sizes),
    Sweep(
        "random",
        "random",
        partial(_number_in, "random"),
        _paint_granules,
        title="Random access on {place}",
    ),
    _plain("stride", "wide_stride", "Stride", byte_size),
    _plain("threads", "threads", "Threads")._replace(fewest=2),
    _plain("blocks", "blocks", "Blocks"),
    _plain("block size", "block_size", "Threads per block"),
    Sweep("load", "load_percent", load_percent, paint_loads, 1, "Latency under load on {place}"),
]


def find_sweeps(points: pd.DataFrame) -> tuple[list[Picture], pd.Series[bool]]:
    """The pictures, and which points they show."""
    positions = [sweep.position(points) for sweep in SWEEPS]
    lines = [group_ids(points, others(sweep.aspect)) for sweep in SWEEPS]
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
        swept = points.assign(x=x, line=line)[on_curve].sort_values(["line", "x"])
        pictures.extend(_pictures(sweep, swept, points))
        shown |= on_curve
    return pictures, shown


def _pictures(sweep: Sweep, swept: pd.DataFrame, points: pd.DataFrame) -> Iterator[Picture]:
    swept = swept.assign(remote=swept["memory"] != "", transfer=is_transfer(swept))
    apart = work_ids(swept, sweep.aspect) if sweep.by_work else swept["transfer"]
    for group in groups(swept.assign(apart=apart), ["on", "unit", "remote", "apart"]):
        first = group.iloc[0]
        place = short_place(first["on"])
        quantity = "latency" if first["unit"] == "ns" else ""
        kind = slug(quantity, sweep.name)
        reach = "transfer" if first["transfer"] else "remote" if first["remote"] else ""
        if sweep.by_work and reach:
            reach = f"{first['backend']} {first['memory']}"
        title = sweep.title.format(
            quantity=quantity.title() or "Bandwidth", name=sweep.name, place=place
        )
        for batch in side_by_side(group, others(sweep.aspect), len(COLOURS)):
            yield Picture(kind, slug(kind, place, reach), title, batch, sweep.paint, points)
