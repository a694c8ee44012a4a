"""Decides which pictures a set of results gets, and names their files."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

import pandas as pd

from polystream_report.cases import with_aspects
from polystream_report.plots.bars import find_bars
from polystream_report.plots.curves import find_curves
from polystream_report.plots.hosts import find_hosts
from polystream_report.plots.matrix import find_matrices
from polystream_report.plots.picture import IDENTITY, Picture, local_at_full_width, slug
from polystream_report.rows import group_ids, summarise

# More machines than this are a fleet: each model is drawn once, as the median of its hosts.
MOST_MACHINES = 3


def choose_pictures(
    rows: pd.DataFrame, standings: pd.DataFrame, most: int
) -> tuple[list[Picture], int]:
    """Up to `most` pictures with distinct names, and how many were left out."""
    points = _points(rows)
    curves, on_curve = find_curves(points)
    # A point on a curve may also be a matrix's diagonal.
    matrices, in_matrix = find_matrices(points[~on_curve | local_at_full_width(points)])
    bars = list(find_bars(points, on_curve | points.index.isin(in_matrix)))
    kernels = [picture for picture in bars if picture.kind == "kernels"]
    cases = [picture for picture in bars if picture.kind != "kernels"]
    pictures = [*kernels, *curves, *matrices, *cases]
    if points["machine"].nunique() > 1:
        pictures = [replace(each, name=slug(each.machine, each.name)) for each in pictures]
    pictures = [*find_hosts(standings), *pictures]
    kept = _fair_share(pictures, most)
    return _numbered(kept), len(pictures) - len(kept)


def _points(rows: pd.DataFrame) -> pd.DataFrame:
    rows = with_aspects(rows)
    if rows["machine"].nunique() > MOST_MACHINES:
        rows = rows.assign(machine=_fleet_names(rows), label="")
    return summarise(_with_threads_filled(rows), IDENTITY)


def _fleet_names(rows: pd.DataFrame) -> pd.Series[str]:
    """Machines with the same processors get one name."""
    owned = rows.loc[(rows["device"] != "") & (rows["scope"] != "total"), ["machine", "device"]]
    devices = (
        owned.drop_duplicates().sort_values("device").groupby("machine")["device"].agg("+".join)
    )
    models = devices.reindex(rows["machine"].unique(), fill_value="")
    names: dict[str, str] = {}
    taken: Counter[str] = Counter()
    for _, machines in models.groupby(models, sort=False):
        name = f"median of {len(machines)} hosts" if len(machines) > 1 else str(machines.index[0])
        taken[name] += 1
        names |= dict.fromkeys(machines.index, f"{name} ({taken[name]})".removesuffix(" (1)"))
    return rows["machine"].map(names)


def _with_threads_filled(rows: pd.DataFrame) -> pd.DataFrame:
    """A row that never ran may lack its thread count, yet belongs beside those that did."""
    lacking = rows["value"].isna() & (rows["threads"] == "")
    if not lacking.any():
        return rows
    alike = group_ids(rows, ["machine", "on", "joined", "unit", "both_ways"])
    known = rows["threads"].where(~lacking).groupby(alike).transform("last")
    return rows.assign(threads=rows["threads"].where(~lacking, known).fillna(""))


def _fair_share(pictures: list[Picture], most: int) -> list[Picture]:
    """The first of every kind is kept before the second of any."""
    seen: Counter[str] = Counter()
    turns = []
    for position, picture in enumerate(pictures):
        turns.append((seen[picture.kind], position))
        seen[picture.kind] += 1
    return [pictures[position] for position in sorted(p for _, p in sorted(turns)[:most])]


def _numbered(pictures: list[Picture]) -> list[Picture]:
    """Names hold no underscore, so a numbered one cannot meet another picture's."""
    seen: Counter[str] = Counter()
    numbered = []
    for picture in pictures:
        seen[picture.name] += 1
        name = f"{picture.name}_{seen[picture.name]}".removesuffix("_1")
        numbered.append(replace(picture, name=name))
    return numbered
