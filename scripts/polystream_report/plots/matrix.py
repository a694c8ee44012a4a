"""Heat maps: processors against memories, or sources against targets."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import Normalize

from ..cases import natural_order, others
from ..reading.places import places
from ..rows import Row, as_dicts, group_ids
from ..words import figure, plain, short_place, shortened
from .chart import ALARM, FAINT, INK, MUTED, Chart
from .picture import QUANTITIES, Picture, groups, slug

# Beyond this many rows or columns a figure no longer fits its cell.
MOST_FIGURES = 16
TITLES = {"gpu": "Peer", "numa": "NUMA", "rank": "Rank"}
PLACE_ASPECTS = ["on", "memory", "together", "beside", "local_rank"]
PLACE_ASPECTS += ["threads"]  # they follow the NUMA node


def find_matrices(points: pd.DataFrame) -> tuple[list[Picture], pd.Index]:
    """The pictures, and the index of the points that they show."""
    pictures: list[Picture] = []
    shown = pd.Series(False, index=points.index)
    for row_axis, column_axis, cells in _layouts(points):
        for group in _matrices(cells):
            if shown[group.index].all():
                continue
            shown[group.index] = True
            paint = partial(_paint, row_axis, column_axis)
            pictures.append(Picture("matrix", *_name_and_title(group), group, paint))
    return pictures, points.index[shown]


def _name_and_title(cells: pd.DataFrame) -> tuple[str, str]:
    first = cells.iloc[0]
    if _all_are("core", cells):
        return "matrix-core-to-core", "Core-to-core latency"
    kind = next((title for place, title in TITLES.items() if _all_are(place, cells)), "")
    case = first["kernel"]
    case += " both ways" if first["both_ways"] == "yes" else ""
    name = slug("matrix", kind, case, "total" * (first["scope"] == "total"))
    if first["scope"] == "total":
        case = f"{first['kernel']} {first['together']}"
    quantity = case if first["unit"] == "ns" else f"bandwidth: {case}"
    return name, f"{kind or 'Place to place'} {quantity}"


def _layouts(points: pd.DataFrame) -> Iterator[tuple[str, str, pd.DataFrame]]:
    """Each way that points may form a grid: its axes' names, and the points that it suits."""
    on, source, target = points["on"], points["from"], points["to"]
    is_job = points["scope"] != "total"
    # A job among others is another experiment, but both ways has a partner for every cell.
    crowd = points["joined"].where((points["joined"] != on) & (points["both_ways"] != "yes"), "")
    # Each rank may call its own GPU gpu0, so between ranks it goes by the rank's number.
    own = on.mask(points["local_rank"] != "", "rank" + points["local_rank"])
    source, target, on = source.mask(source == on, own), target.mask(target == on, own), own
    points = points.assign(row=on, runner="", crowd=crowd)
    one_place = is_job & ((source == target) | (source == "") | (target == ""))
    two_places = (source != "") & (target != "")
    reads, writes = (is_job & two_places & (place == on) for place in (source, target))
    yield "Runs on", "Data in", points.assign(column=source.mask(source == "", target))[one_place]
    yield "Runs on and reads", "Writes to", points.assign(column=target)[reads]
    yield "Runs on and writes", "Reads from", points.assign(column=source)[writes]
    copies = points.assign(row=source, column=target, runner=on.where(is_job, ""))
    yield "From", "To", copies[two_places]


def _matrices(cells: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """Grids of at least 2 by 2 that are more than each processor with its own memory."""
    if cells.empty:
        return
    keys = [*others(*PLACE_ASPECTS), "runner", "crowd", "scope", "both_ways"]
    cells = cells.assign(grid=group_ids(cells, keys))
    # A processor seen only in its own memory, which no other reached, is no part of the grid.
    in_row, in_column = (cells.duplicated(["grid", axis], keep=False) for axis in ("row", "column"))
    cells = cells[(cells["row"] != cells["column"]) | in_row | in_column]
    by_grid = cells.groupby("grid")
    rows, columns = by_grid["row"].transform("nunique"), by_grid["column"].transform("nunique")
    same_kind = cells["row"].map(_kind) == cells["column"].map(_kind)
    crossing = same_kind & (cells["row"] != cells["column"])
    crosses = crossing.groupby(cells["grid"]).transform("any")
    full = by_grid["row"].transform("size") == rows * columns
    for grid in groups(cells[(rows > 1) & (columns > 1) & (crosses | full)], ["grid"]):
        if not grid.duplicated(["row", "column", "joined"]).any():
            yield grid


def _kind(place: str) -> str:
    return "+".join(each.kind for each in places(place))


def _all_are(kind: str, cells: pd.DataFrame) -> bool:
    return {_kind(place) for place in {*cells["row"], *cells["column"]}} == {kind}


def _paint(row_axis: str, column_axis: str, picture: Picture) -> Chart:
    cells = picture.points.sort_values("failures").drop_duplicates(["row", "column"], keep="last")
    rows, columns = (sorted(set(cells[axis]), key=natural_order) for axis in ("row", "column"))
    chart = picture.chart(picture.caption(["kernel"]), min(6.0, 1.5 + 0.55 * len(rows)))
    axes = chart.axes
    values = np.full((len(rows), len(columns)), np.nan)
    at = cells["row"].map(rows.index).to_numpy(), cells["column"].map(columns.index).to_numpy()
    values[at] = cells["value"]
    scale = _scale(cells)
    axes.set_facecolor(FAINT)
    edges = np.arange(len(columns) + 1) - 0.5, np.arange(len(rows) + 1) - 0.5
    side = max(len(rows), len(columns))
    # Lines between hundreds of cores would hide them, and so many shapes would swell the page.
    look: dict[str, Any] = {"edgecolor": "white"} if side <= MOST_FIGURES else {"rasterized": True}
    mesh = axes.pcolormesh(*edges, values, cmap="viridis", norm=scale, **look)
    for cell, row, column in zip(as_dicts(cells), *at):
        if side <= MOST_FIGURES or math.isnan(cell["value"]):
            _label_cell(chart, cell, (column, row), scale, side)
    if cells["value"].notna().any():
        quantity = QUANTITIES[cells["unit"].iloc[0]]
        beyond = "max" if cells["value"].max() > (scale.vmax or 0) else "neither"
        chart.figure.colorbar(mesh, ax=axes, label=quantity, extend=beyond, fraction=0.06, pad=0.03)
    every = math.ceil(side / 24)
    upright = len(columns) * max(map(len, columns)) > 36
    axes.set_xticks(range(0, len(columns), every), _names(columns[::every]), rotation=90 * upright)
    axes.set_yticks(range(0, len(rows), every), _names(rows[::every]))
    axes.set(xlabel=column_axis, ylabel=row_axis, ylim=(len(rows) - 0.5, -0.5))
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    noise = cells["noise"].max()
    spread = f"; the widest interquartile range (IQR) is {noise:.1f}%" if noise >= 0 else ""
    chart.notes = [f"Median{spread}."]
    return chart


def _names(names: list[str]) -> list[str]:
    return [shortened(plain(short_place(place)), 16) for place in names]


def _scale(cells: pd.DataFrame) -> Normalize:
    """A GPU's own memory is many times its links, and would leave every link one colour."""
    top = cells["value"].fillna(0).max()
    links = cells.loc[cells["row"] != cells["column"], "value"].max()
    return Normalize(0, (1.15 * links if top > 3 * links else top) or 1)


def _label_cell(chart: Chart, cell: Row, at: tuple[int, int], scale: Normalize, side: int) -> None:
    failed = cell["failures"] > 0
    if math.isnan(cell["value"]):
        text = (
            cell["status"] if side <= 8 else cell["status"][:4] if side <= 16 else "×–"[not failed]
        )
        colour = ALARM if failed else MUTED
    else:
        text = figure(cell["value"]) if side <= 8 or cell["value"] < 1 else f"{cell['value']:.0f}"
        if side <= 6:
            spread = f"IQR {cell['noise']:.1f}%" if cell["noise"] >= 0 else ""
            text += f"\n{'some failed' if failed else spread}".rstrip()
        colour = INK if scale(cell["value"]) > 0.6 else "white"
    size = 10 if side <= 6 else 9 if side <= 8 else 7.5
    chart.axes.text(*at, text, ha="center", va="center", color=colour, fontsize=chart.scaled(size))
