"""Finds the options that were swept, such as size or threads, and gives each its curves."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import pandas as pd

from ..rows import group_ids
from ..words import byte_size, short_place
from .chart import COLOURS, Chart
from .curves import paint_curves
from .loaded import load_percent, paint_loads
from .picture import QUANTITIES, Picture, groups, identity_less, slug
from .sizes import is_transfer, paint_sizes, working_set


class Sweep(NamedTuple):
    name: str
    aspect: str
    position: Callable[[pd.DataFrame], pd.Series[float]]
    paint: Callable[[Picture], Chart]
    fewest: int = 3
    title: str = "{quantity} against {name} on {place}"


def _number_in(column: str, points: pd.DataFrame) -> pd.Series[float]:
    return pd.to_numeric(points[column], errors="coerce")


def _plain(
    name: str, aspect: str, axis: str, show: Callable[[float], str] = "{:.0f}".format
) -> Sweep:
    paint = partial(paint_curves, aspect=aspect, x_name=axis, show=show)
    return Sweep(name, aspect, partial(_number_in, aspect.removeprefix("wide_")), paint)


def _paint_granules(picture: Picture) -> Chart:
    points = picture.points
    scale = points["accesses_per_second"] / 1e6 / points["value"]
    accesses = points.assign(**{name: points[name] * scale for name in ("value", "low", "high")})
    panels = {QUANTITIES["GB/s"]: points, "Accesses (millions/s)": accesses}
    chart = paint_curves(picture, "random", "Granule size", byte_size, panels)
    chart.notes.append("An access is one visit to a granule. Granules are visited in random order.")
    return chart


SWEEPS = [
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
        swept = points.assign(x=x, line=line)[on_curve].sort_values(["line", "x"])
        pictures.extend(_pictures(sweep, swept, points))
        shown |= on_curve
    return pictures, shown


def _pictures(sweep: Sweep, swept: pd.DataFrame, points: pd.DataFrame) -> Iterator[Picture]:
    swept = swept.assign(remote=swept["memory"] != "", transfer=is_transfer(swept))
    for group in groups(swept, ["machine", "on", "unit", "remote", "transfer"]):
        first = group.iloc[0]
        place = short_place(first["on"])
        quantity = "latency" if first["unit"] == "ns" else ""
        kind = slug(quantity, sweep.name)
        reach = "transfer" if first["transfer"] else "remote" if first["remote"] else ""
        title = sweep.title.format(
            quantity=quantity.title() or "Bandwidth", name=sweep.name, place=place
        )
        for batch in groups(group, ["line"], len(COLOURS)):
            yield Picture(kind, slug(kind, place, reach), title, batch, sweep.paint, points)
