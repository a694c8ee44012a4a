"""Ways to do the same work, such as by stream or by graph, and their times."""

from __future__ import annotations

from dataclasses import replace

import pandas as pd

from ..cases import others
from ..rows import group_ids
from ..words import byte_size
from .chart import Chart
from .curves import paint_curves
from .picture import Picture
from .sizes import is_transfer

# What differs between two ways to do one piece of work, besides the kernels copy and memcpy.
WAY_ASPECTS = ["launch", "asked_variant", "threads", "blocks", "block_size"]


def work_ids(points: pd.DataFrame, swept: str) -> pd.Series[int]:
    same_work = points.assign(kernel=points["kernel"].replace("memcpy", "copy"))
    return group_ids(same_work, others("machine", swept, *WAY_ASPECTS))


def if_launched(points: pd.DataFrame, x: pd.Series[float], swept: str) -> pd.Series[float]:
    """`x` for the work that was also timed with the host's cost. A total's time is not a pass's."""
    launched = ((points["launch"] != "") & x.notna()).groupby(work_ids(points, swept))
    return x.where(
        launched.transform("any") & (points["scope"] == "job") & (points["unit"] != "ns")
    )


def paint_times(picture: Picture) -> Chart:
    points = picture.points.assign(launch=picture.points["launch"].replace("", "fused"))
    if (points["asked_variant"] == "bounce").any():
        plain_copy = (points["kernel"] == "memcpy") & (points["asked_variant"] == "")
        points["asked_variant"] = points["asked_variant"].mask(plain_copy, "runtime")
    time = (1e6 * points["seconds"]).where(points["value"].notna())
    low, high = (time * points["value"] / points[end] for end in ("high", "low"))
    times = {"Time per pass (µs)": points.assign(value=time, low=low, high=high)}
    x_name = "Bytes copied" if is_transfer(points).any() else "Size of each array"
    chart = paint_curves(replace(picture, points=points), "size", x_name, byte_size, times)
    if (points["launch"] == "fused").any():
        chart.notes.append("Fused launches leave out the cost of launching.")
    return chart
