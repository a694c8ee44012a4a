"""Decides which pictures a set of results gets, and names their files."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from ..cases import ASPECTS, with_aspects
from ..judge.fleet import Verdict
from ..rows import by_distance, group_ids, mapped, summarise, with_quartiles
from ..words import file_tags
from .bars import find_bars
from .hosts import find_hosts
from .levels import find_levels
from .loaded import with_loads
from .matrix import find_matrices
from .picture import Picture, local_at_full_width, slug
from .splits import find_splits
from .sweeps import find_sweeps
from .timelines import find_timelines

# More machines than this are a fleet: each model is drawn once, as the median of its hosts.
MOST_MACHINES = 3
# More files than this with one machine's cases are repeats, such as daily checks.
MOST_RIVALS = 6
# Rows are copied several times on their way to a point, so the other columns join them after.
SUMMARISED = ["machine", "label", "case", "run", "rank", "case_number", "scope", "on", "kernel"]
SUMMARISED += ["load", "load_percent", "device", "status", "notes", "unit", "over_link", "value"]
SUMMARISED += ["gbps", "gbps_q1", "gbps_q3", "spread_percent", "peak_gbps", "seconds"]
SUMMARISED += ["accesses_per_second"]


def choose_pictures(rows: pd.DataFrame, verdict: Verdict, most: int) -> tuple[list[Picture], int]:
    """Up to `most` pictures with distinct names, and how many were left out."""
    pictures = [*find_hosts(rows, verdict), *find_timelines(rows), *_of_cases(by_distance(rows))]
    # The first of every kind is kept before the second of any.
    by_turn = np.argsort(list(_turns(picture.kind for picture in pictures)), kind="stable")
    kept = [pictures[position] for position in sorted(by_turn[:most])]
    # Names hold no underscore, so a numbered one cannot meet another picture's.
    for position, turn in enumerate(_turns(picture.name for picture in kept)):
        if turn > 1:
            kept[position] = replace(kept[position], name=f"{kept[position].name}_{turn}")
    return kept, len(pictures) - len(kept)


def with_file_labels(rows: pd.DataFrame) -> pd.DataFrame:
    """Unlabelled files that are rival runs of one machine, such as before.csv and after.csv, get
    their names as labels. Files that are mostly of other cases, as presets are, are no rivals."""
    bare = rows.loc[(rows["label"] == "") & (rows["kernel"] != ""), ["machine", "file", "case"]]
    bare = bare[bare.groupby("machine")["file"].transform("nunique") > 1].drop_duplicates()
    presets = rows.groupby("file")["preset"].first().to_dict()
    cases: dict[str, dict[str, set[int]]] = defaultdict(lambda: defaultdict(set))
    for machine, file, case in bare.to_numpy():
        cases[machine][file].add(case)
    labels: dict[str, str] = {}
    for files in cases.values():
        for file, own in files.items():
            rivals = [
                other
                for other, its in files.items()
                if 2 * len(own & its)
                > (min if presets[other] == presets[file] else max)(len(own), len(its))
            ]
            if 1 < len(rivals) <= MOST_RIVALS:
                labels.setdefault(file, file_tags(rivals)[rivals.index(file)])
    if not labels:
        return rows
    named = mapped(rows["file"], lambda file: labels.get(file, ""))
    return rows.assign(label=rows["label"].mask(rows["label"] == "", named))


def _of_cases(rows: pd.DataFrame) -> list[Picture]:
    # A part's row ran no kernel, so no picture has a place for it.
    drawn = (rows["scope"] != "window") & (rows["kernel"] != "")
    if not drawn.any():
        return []
    points = _points(with_loads(rows.loc[drawn, SUMMARISED].rename_axis("row").reset_index()))
    points = points.join(rows.loc[points["row"]].drop(columns=SUMMARISED).reset_index(drop=True))
    points = with_aspects(_with_threads_filled(points))
    # A case that ran on one machine of a fleet and not on another is one point.
    points = points.sort_values("repeats").drop_duplicates(ASPECTS, keep="last").sort_index()
    curves, on_curve = find_sweeps(points)
    splits = list(find_splits(points))
    on_curve |= points.index.isin([index for each in splits for index in each.points["point"]])
    # A point on a curve may also be a matrix's diagonal.
    matrices, in_matrix = find_matrices(points[~on_curve | local_at_full_width(points)])
    levels = list(find_levels(points))
    in_levels = [index for picture in levels for index in picture.points.index]
    bars = find_bars(points, on_curve | points.index.isin([*in_matrix, *in_levels]))
    pictures = [*levels, *curves, *splits, *matrices, *bars]
    pictures.sort(key=lambda picture: picture.kind != "kernels")
    if points["machine"].nunique() > 1:
        for position, each in enumerate(pictures):
            if len(machines := each.points["machine"].unique()) == 1:
                pictures[position] = replace(each, name=slug(machines[0], each.name))
    return pictures


def _points(rows: pd.DataFrame) -> pd.DataFrame:
    rows = with_quartiles(rows)
    if rows.loc[rows["machine"] != "", "machine"].nunique() > MOST_MACHINES:
        # Labels separate a fleet's runs, as before and after do, but never its machines.
        pairs = rows[["machine", "label"]].drop_duplicates()
        shared = pairs["label"][
            pairs["label"].duplicated() & pairs["machine"].duplicated(keep=False)
        ]
        labels = rows["label"].where(rows["label"].isin(shared), "")
        rows = rows.assign(machine=_fleet_names(rows), label=labels)
    return summarise(rows, ["machine", "label", "case"])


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
    lacking = rows["value"].isna() & (rows["threads"] == "") & (rows["runner_kind"] != "gpu")
    if not lacking.any():
        return rows
    same = group_ids(rows, ["machine", "on", "joined", "unit", "both_ways"])
    known = rows["threads"].where(~lacking).groupby(same).transform("last")
    return rows.assign(threads=rows["threads"].where(~lacking, known).fillna(""))


def _turns(names: Iterable[str]) -> Iterator[int]:
    """For each name, 1 on its first appearance, 2 on its second, and so on."""
    seen: Counter[str] = Counter()
    for name in names:
        seen[name] += 1
        yield seen[name]
