"""Decides which pictures a set of results gets, and names their files."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from ..cases import with_aspects
from ..labels import with_file_labels
from ..rows import group_ids, summarise, with_quartiles
from ..schema import KEYS
from .bars import find_bars
from .burn_in import find_burn_ins
from .hosts import find_hosts
from .levels import find_levels
from .loaded import with_loads
from .matrix import find_matrices
from .picture import IDENTITY, Picture, local_at_full_width, slug
from .sweeps import find_sweeps

# More machines than this are a fleet: each model is drawn once, as the median of its hosts.
MOST_MACHINES = 3
# Rows are copied several times on their way to a picture, so the other columns stay behind.
DRAWN = [*KEYS, "machine", "label", "device", "status", "notes", "findings", "unit", "over_link"]
DRAWN += ["value", "gbps", "gbps_best", "gbps_worst", "gbps_q1", "gbps_q3", "spread_percent"]
DRAWN += ["peak_gbps", "array_bytes", "cache_bytes", "cache_levels", "memory_bytes"]
DRAWN += ["seconds", "accesses_per_second", "file", "rank", "case_number"]


def choose_pictures(
    rows: pd.DataFrame, standings: pd.DataFrame, most: int
) -> tuple[list[Picture], int]:
    """Up to `most` pictures with distinct names, and how many were left out."""
    rows = with_file_labels(rows)
    # A lost GPU's row ran no kernel, so no picture has a place for it.
    cases = rows.loc[(rows["scope"] != "window") & (rows["kernel"] != ""), DRAWN]
    pictures = [*find_hosts(standings), *find_burn_ins(rows), *_of_cases(cases)]
    # The first of every kind is kept before the second of any.
    by_turn = np.argsort(list(_turns(picture.kind for picture in pictures)), kind="stable")
    kept = [pictures[position] for position in sorted(by_turn[:most])]
    # Names hold no underscore, so a numbered one cannot meet another picture's.
    for position, turn in enumerate(_turns(picture.name for picture in kept)):
        if turn > 1:
            kept[position] = replace(kept[position], name=f"{kept[position].name}_{turn}")
    return kept, len(pictures) - len(kept)


def _of_cases(rows: pd.DataFrame) -> list[Picture]:
    if rows.empty:
        return []
    points = _points(with_loads(rows))
    curves, on_curve = find_sweeps(points)
    # A point on a curve may also be a matrix's diagonal.
    matrices, in_matrix = find_matrices(points[~on_curve | local_at_full_width(points)])
    levels = list(find_levels(points))
    in_levels = [index for picture in levels for index in picture.points.index]
    bars = find_bars(points, on_curve | points.index.isin([*in_matrix, *in_levels]))
    pictures = [*levels, *curves, *matrices, *bars]
    pictures.sort(key=lambda picture: picture.kind != "kernels")
    if points["machine"].nunique() > 1:
        pictures = [replace(each, name=slug(each.machine, each.name)) for each in pictures]
    return pictures


def _points(rows: pd.DataFrame) -> pd.DataFrame:
    rows = with_aspects(with_quartiles(rows))
    if rows.loc[rows["machine"] != "", "machine"].nunique() > MOST_MACHINES:
        # Labels part a fleet's runs, as before and after do, but never its machines.
        pairs = rows[["machine", "label"]].drop_duplicates()
        shared = pairs["label"][
            pairs["label"].duplicated() & pairs["machine"].duplicated(keep=False)
        ]
        labels = rows["label"].where(rows["label"].isin(shared), "")
        rows = rows.assign(machine=_fleet_names(rows), label=labels)
    return summarise(_with_threads_filled(rows), IDENTITY)


def _fleet_names(rows: pd.DataFrame) -> pd.Series[str]:
    """Machines with the same processors get one name."""
    owned = rows.loc[(rows["device"] != "") & (rows["scope"] != "total"), ["machine", "device"]]
    owned = owned.drop_duplicates().sort_values("device")
    devices = owned.groupby("machine")["device"].agg("+".join)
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
    lacking = rows["value"].isna() & (rows["threads"] == "") & ~rows["on"].str.startswith("gpu")
    if not lacking.any():
        return rows
    alike = group_ids(rows, ["machine", "on", "joined", "unit", "both_ways"])
    known = rows["threads"].where(~lacking).groupby(alike).transform("last")
    return rows.assign(threads=rows["threads"].where(~lacking, known).fillna(""))


def _turns(names: Iterable[str]) -> Iterator[int]:
    """For each name, 1 on its first appearance, 2 on its second, and so on."""
    seen: Counter[str] = Counter()
    for name in names:
        seen[name] += 1
        yield seen[name]
