"""Curves against size, with the capacities at which they should bend."""

from __future__ import annotations

import numpy as np
import pandas as pd
from matplotlib.transforms import offset_copy

from ..cases import others
from ..rows import as_dicts, is_level
from ..schema import KERNELS
from ..words import byte_size, figure
from .chart import COLOURS, MARKERS, MUTED, Chart
from .curves import paint_curves
from .picture import Picture, groups

ARRAYS = {name: kernel["arrays"] for name, kernel in KERNELS.items()}
L1_NOTE = "Reads that fit in the SMs' L1 caches are served there. --size L2 measures L2 alone."


def is_transfer(points: pd.DataFrame) -> pd.Series[bool]:
    return (points["kernel"] == "memcpy") & (points["from"] != points["to"])


def array_size(points: pd.DataFrame) -> pd.Series[float]:
    """`--size L2` may run other code than the same size in bytes, so it is no part of a curve."""
    size = points["size_number"].fillna(points["array_bytes"])
    return size.where((points["size"] != "auto") & ~is_level(points) & (size > 0))


def working_set(points: pd.DataFrame) -> pd.Series[float]:
    """All of a kernel's arrays, so that every kernel meets a cache's size at the same place."""
    return array_size(points) * points["kernel"].map(ARRAYS).where(~is_transfer(points)).fillna(1)


def paint_sizes(picture: Picture) -> Chart:
    points = picture.points
    if points["transfer"].any():
        return paint_curves(picture, "size", "Bytes copied", byte_size)
    chart = paint_curves(picture, "size", "Working set (all arrays)", byte_size)
    first = points.iloc[0]
    same = picture.context["machine"].isin(points["machine"]) & (
        picture.context["on"] == first["on"]
    )
    own = picture.context[same & (picture.context["memory"] == "")]
    on_gpu = first["runner_kind"] == "gpu"
    caches = _caches(points)
    if on_gpu and first["unit"] != "ns":
        l2_points = _mark_l2_rates(chart, points, own[own["size"] == "l2"])
        caches = _caches(pd.concat([points, l2_points]))
        # Older files give no L1, and L2's mark alone would seem to name L1's plateau.
        caches = caches if "L1" in caches else {}
        reads_own = (points["from"] == points["on"]) & (points["kernel"] != "memcpy")
        if (reads_own & (points["x"] < points["cache_bytes"])).any():
            chart.notes.append(L1_NOTE)
    capacities = dict(caches)
    if on_gpu and (points["backend"] == "managed").any() and points["machine"].nunique() == 1:
        capacities["GPU memory"] = own["memory_bytes"].max()
    if caches.keys() & _mark_capacities(chart, capacities):
        chart.notes.append(
            f"Cache sizes are totals over the {'SMs' if on_gpu else 'cores'} in use."
        )
    return chart


def _caches(points: pd.DataFrame) -> dict[str, float]:
    """The levels whose size is the same in every row that gives one."""
    given = {cache for levels in points["cache_levels"].unique() for cache in levels}
    if not given and points["cache_bytes"].nunique() == 1:
        return {"cache": points["cache_bytes"].max()}
    names = [name for name, _ in given]
    return {name: size for name, size in sorted(given) if names.count(name) == 1}


def _mark_l2_rates(chart: Chart, points: pd.DataFrame, in_l2: pd.DataFrame) -> pd.DataFrame:
    """Adds each line's `--size L2` figure, where there is one, and returns those points."""
    lines = pd.concat([line.head(1) for line in groups(points, ["line"])])
    keys = others("size", "label")
    found = in_l2.dropna(subset="value").merge(lines[keys].assign(number=range(len(lines))))
    for point in as_dicts(found.drop_duplicates("number")):
        name = f"{point['kernel']} from L2 alone, {figure(point['value'])} GB/s"
        (chart.legend[name],) = chart.axes.plot(
            point["array_bytes"] * ARRAYS.get(point["kernel"], 1),
            point["value"],
            linestyle="",
            marker=MARKERS[point["number"]],
            markersize=chart.scaled(8),
            color=COLOURS[point["number"]],
            markerfacecolor="white",
        )
    return found


def _mark_capacities(chart: Chart, capacities: dict[str, float]) -> list[str]:
    """Marks those that lie within the axis, and returns their names."""
    axes = chart.axes
    left, right = axes.get_xlim()
    within = sorted((size, name) for name, size in capacities.items() if left < size < right)
    to_axes = axes.transScale + axes.transLimits
    across = [-1, *(to_axes.transform((size, 1))[0] for size, _ in within), 2]
    close = np.diff(across) * chart.room < 0.15
    for (size, name), *neighbours in zip(within, close, close[1:]):
        axes.axvline(size, color=MUTED, linestyle=":", linewidth=1.2)
        # A name steps aside from a close neighbour, or above two of them.
        side = "center" if neighbours[0] == neighbours[1] else "left" if neighbours[0] else "right"
        lift = chart.scaled(0.375 if all(neighbours) else 0.028)
        above = offset_copy(axes.get_xaxis_transform(), chart.figure, y=lift)
        style = {"ha": side, "va": "bottom", "size": chart.scaled(9), "color": MUTED}
        axes.text(size, 1, f"{name}\n{byte_size(size)}", style, transform=above)
    return [name for _, name in within]
