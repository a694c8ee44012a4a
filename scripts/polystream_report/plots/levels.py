"""The memory hierarchy of one processor: bars for each cache level, memory and the host link."""

from __future__ import annotations

from collections.abc import Iterator

import pandas as pd

from ..cases import describe, others, varying
from ..rows import group_ids, is_level
from ..words import short_place
from .bars import MOST_SERIES, paint_bars
from .chart import Chart
from .picture import Picture, groups, local_at_full_width, names_of, side_by_side, slug

# What follows from the level: a crowded L3 is measured with fewer threads.
LEVEL_ASPECTS = ["size", "threads", "backend", "memory"]


def find_levels(points: pd.DataFrame) -> Iterator[Picture]:
    cached = is_level(points)
    if not cached.any():
        return
    full_size = points["size"] == "auto"
    in_memory = local_at_full_width(points) | (points["unit"] == "ns") & (points["memory"] == "")
    in_memory &= points["backend"].isin(["host", "device"])
    on_host = (points["backend"] == "pinned") & (points["reach"] == "host-link")
    on_host &= points["from"].isin(["", "cpu"]) & points["to"].isin(["", "cpu"])
    level = pd.Series("", points.index, dtype=object).mask(cached, points["size"].str.upper())
    level = level.mask(full_size & in_memory, "memory").mask(full_size & on_host, "host link")
    series = group_ids(points, others(*LEVEL_ASPECTS))
    kept = (level != "") & cached.groupby(series).transform("any")
    # Memory's peak is no limit for a cache.
    placed = points.assign(level=level, kind=series, peak_gbps=points["peak_gbps"].mask(cached))
    for group in groups(placed[kept], ["on", "unit"]):
        if group["level"].nunique() > 1:
            place = short_place(group["on"].iloc[0])
            quantity = "latency" if group["unit"].iloc[0] == "ns" else ""
            kind = slug(quantity, "levels")
            title = f"{quantity.title() or 'Bandwidth'} by level on {place}"
            for batch in side_by_side(group, others(*LEVEL_ASPECTS), MOST_SERIES):
                yield Picture(kind, slug(kind, place), title, batch, _paint)


def _paint(picture: Picture) -> Chart:
    points = picture.points
    points = points.assign(series=group_ids(points, ["kind"]), far=points["level"] == "host link")
    points = points.sort_values(["far", "level"], kind="stable")
    machines = groups(points[~points["far"]], ["machine"])
    differing = {aspect for each in machines for aspect in varying(each, LEVEL_ASPECTS[1:])}
    apart = describe(points, [aspect for aspect in LEVEL_ASPECTS if aspect in differing])
    names = [
        level if far else ", ".join(filter(None, [level, words]))
        for level, far, words in zip(points["level"], points["far"], apart)
    ]
    numbers, categories = pd.factorize(pd.Series(names))
    points = points.assign(category=numbers, series_name=names_of(points, others(*LEVEL_ASPECTS)))
    return paint_bars(picture, points, categories.tolist(), without=["on"])
