"""Latency under load: the chase's latency against the bandwidth that its load reached."""

from __future__ import annotations

from dataclasses import replace

import pandas as pd

from ..rows import group_ids, is_load
from .chart import Chart
from .curves import mark_peak, paint_curves
from .picture import Picture

# What a chase and its load have in common. Appended runs number their cases the same.
PAIR = ["run", "rank", "case_number", "on", "load", "load_percent"]


def with_loads(rows: pd.DataFrame) -> pd.DataFrame:
    """Moves each load's rate to its chase, as `load_gbps`. Only a failed load keeps its own row."""
    loaded = rows[rows["load"] != ""].fillna({"case_number": 0})
    pair, loads = group_ids(loaded, PAIR), is_load(loaded)
    pairs = pd.DataFrame({"pair": pair, "nth": pair.groupby([pair, loads]).cumcount()})
    figures = loaded.loc[loads, ["value", "peak_gbps", "over_link"]].join(pairs)
    found = pairs[~loads].reset_index().merge(figures).set_index("index")
    rows = rows.assign(load_gbps=found["value"].reindex(rows.index))
    rows.loc[rows["load_percent"] == "0", "load_gbps"] = 0
    for name in ("peak_gbps", "over_link"):
        rows.loc[found.index, name] = found[name]
    return rows[~is_load(rows) | (rows["status"] == "failed")]


def load_percent(points: pd.DataFrame) -> pd.Series[float]:
    return points["load_percent_number"].mask(is_load(points))


def paint_loads(picture: Picture) -> Chart:
    points = picture.points.assign(x=picture.points["load_gbps"])
    look = picture.look._replace(x_scale=picture.look.x_scale or "linear")
    picture = replace(picture, points=points, look=look)
    chart = paint_curves(picture, "load_percent", "Bandwidth of the load (GB/s)", "{:g}".format)
    mark_peak(chart, points, chart.axes.axvline)
    chart.notes.append(
        "Each point is one --load-percent, at the rate that the load really reached."
    )
    return chart
