"""Bandwidth against the share of each array that lies on the second of two memories."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from ..cases import others
from ..reading.places import Place
from ..rows import group_ids, mapped, rescaled
from ..words import short_place
from .chart import COLOURS
from .curves import paint_curves
from .picture import Picture, groups, side_by_side, slug

SIDES = {"from": "sources", "to": "targets"}


def find_splits(points: pd.DataFrame) -> Iterator[Picture]:
    """Each memory alone and the even split are points too, but only weights call for a curve."""
    points = points[(points["unit"] != "ns") & (points["scope"] == "job")]
    weighted = {side for column in SIDES.values() for side in points[column] if _has_weights(side)}
    for pair in dict.fromkeys(_pair(side, weighted) for side in sorted(weighted)):
        shares = {
            s: mapped(points[c], partial(_share, pair)).astype(float) for s, c in SIDES.items()
        }
        both = shares["from"].mask(points["from"] == "", shares["to"])
        both = both.where((points["to"] == "") | (shares["to"] == both))
        # Either all the arrays are split, or those of one side while the other stays where it is.
        curves = [points.assign(x=both, memory="")] + [
            points.assign(x=shares[side], memory=f"{other} " + points[other])[points[other] != ""]
            for side, other in (("from", "to"), ("to", "from"))
        ]
        swept = pd.concat(curves).dropna(subset="x")
        line = group_ids(swept, others("backend"))
        on_curve = swept["x"].groupby(line.to_numpy()).transform("nunique") > 1
        on_curve &= (swept["x"] % 50 > 0).groupby(line.to_numpy()).transform("any")
        swept = swept.assign(line=line)[on_curve].sort_values(["line", "x"])
        # A link carries only its share, and two memories have no one peak.
        swept = rescaled(swept, swept["gbps"].where(swept["value"].notna()))
        swept = swept.assign(over_link=False, peak_gbps=np.nan, backend="", point=swept.index)
        axis = f"Share of each array on {pair[1]}; the rest is on {pair[0]}"
        paint = partial(paint_curves, aspect="backend", x_name=axis, show="{:g}%".format)
        for group in groups(swept.reset_index(drop=True), ["on"]):
            place = short_place(group["on"].iloc[0])
            title = f"Bandwidth of split arrays on {place}"
            for batch in side_by_side(group, others(), len(COLOURS)):
                yield Picture("split", slug("split", place, *pair), title, batch, paint)


def _has_weights(side: tuple[Place, ...]) -> bool:
    return len(side) == 2 and side[0].weight != side[1].weight


def _pair(side: tuple[Place, ...], all_sides: set[tuple[Place, ...]]) -> tuple[str, ...]:
    """As it was typed, unless it was typed in both orders."""
    names = tuple(place.name for place in side)
    orders = {tuple(place.name for place in other) for other in all_sides}
    return min(orders & {names, names[::-1]})


def _share(pair: tuple[str, ...], side: tuple[Place, ...]) -> float:
    if not side or any(place.name not in pair for place in side):
        return np.nan
    on_second = sum(place.weight for place in side if place.name == pair[1])
    return 100 * on_second / sum(place.weight for place in side)
