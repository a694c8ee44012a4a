"""Holds each figure against those of similar processors, by the rule that polystream applies."""

from __future__ import annotations

import numpy as np
import pandas as pd

from ..reading.places import PLACES
from ..rows import JOB, at_their_worst, case_ids, comparable, group_ids, has_finding, is_load
from ..schema import SIMILAR

# A fleet's rows take hundreds of megabytes, so the other columns stay behind.
JUDGED = [*JOB, "run", "file", "scope", "on", "joined", "local_rank", "kernel", "runner_kind"]
JUDGED += ["touches", "reach", "one_way", "both_ways", "device", "uuid", "pci_address", "preset"]
JUDGED += ["status", "verdict", "findings", "notes", "finished", "timestamp", "threads_number"]
JUDGED += ["value", "unit", "gbps", "gbps_q1", "spread_percent", "sampled_s", "floor_gbps"]
JUDGED += ["over_link", "is_total", "backend", "ends_with_parts"]
# Sizes and peaks that differ by less come from firmware and rounding, not from a lost module.
SLACK = 0.02
# Any peer access is better than none, even if its peak is not known.
UNKNOWN_PEAK = 1e12


def were_built_so(poorer: pd.Series[int] | int, of: pd.Series[int] | int) -> pd.Series[bool] | bool:
    """So many nodes with less than the others are a second kind of node, and not a fault."""
    return (poorer >= 3) & (3 * poorer > of)


def standings(rows: pd.DataFrame, tolerance: float) -> pd.DataFrame:
    """A row for each job in each run. `row` is its index in `rows`.

    The `current` rows, each job's newest, set the `standard` of their `group`, and older ones are
    held to it too. `shortfall` and `threshold` are in percent. A row is `behind` the others,
    `split` from them, or `compared` and neither. `lacks` is the others' peak, if its own is less.
    """
    # A total would only repeat its slowest job.
    is_job = ~rows["is_total"] & ~is_load(rows) & (rows["kernel"] != "")
    # Healthy chips of one model have different tiles fused off, so a pair of cores has no equal.
    is_job &= rows["distance"] == ""
    described = ["placement", "interchangeable", "last_gpu", "cpu_model", "cache_levels", "from"]
    table = at_their_worst(rows.loc[is_job, [*JUDGED, *described, "peak_gbps"]])
    # A second try is there to forgive the first.
    best = table.sort_values("gbps", ascending=False).drop_duplicates(["run", *JOB]).index
    table = table[table.index.isin(best)].sort_values("run", kind="stable")
    table["row"], table["current"] = table.index, ~table.duplicated(JOB, keep="last")
    cases = rows[~rows["case"].duplicated()].set_index("case")
    table["options"] = table["case"].map(case_ids(cases, *PLACES, "beside", "threads"))
    table["rate"] = group_ids(table, ["device", "placement", "options"])
    figures = comparable(table[["findings", "value", "gbps", "spread_percent"]], "oversubscribed")
    table["spoiled"], table["apart"] = figures["spoiled"], figures["apart"]
    _add_groups(table)
    table["crowded"] = (table["reach"] == "host-link") & (table["joined"] != table["on"])

    speed = figures["value"].mask(table["unit"] == "ns", 1 / figures["value"])
    counts = table["current"] & ~_of_faulty_parts(table, rows)
    # A slow link leaves more of a shared switch to its neighbours, which are then no standard.
    alone = _ranked(table, speed, counts & ~table["crowded"], tolerance)
    sick = alone["behind"] | (table["status"] == "slow")
    counts &= ~(table["crowded"] & sick.groupby(table["run"]).transform("any"))
    table = table.join(
        _ranked(table, speed, counts, tolerance) if table["crowded"].any() else alone
    )
    table["standard"] = table["standard"].mask(table["unit"] == "ns", 1 / table["standard"])
    # A health check has compared its own machine's processors, with a second try.
    left_to_it = (table["preset"] == "health") & (_machines_in_group(table) == 1)
    table.loc[left_to_it, ["behind", "split"]] = False
    return table.drop(columns=described)


def _of_faulty_parts(table: pd.DataFrame, rows: pd.DataFrame) -> pd.Series[bool]:
    """The rows that touch a part which its own node calls faulty. They set no standard."""
    blamed = (rows["verdict"] == "faulty") | has_finding(rows, "shared-fault")
    faulty = set(zip(rows["run"][blamed], rows["on"][blamed]))
    found = [
        any((run, name) in faulty for name in names)
        for run, names in zip(table["run"], table["touches"])
    ]
    return pd.Series(found, table.index, dtype=bool)


def _add_groups(table: pd.DataFrame) -> None:
    between_gpus = table["reach"] == "peer-link"
    wiring = {
        "rate": table["rate"],
        "threads": table["threads_number"].fillna(0),
        "board": table["cpu_model"].where(table["reach"] != "own", ""),
        # A hybrid CPU's two kinds of core have caches of different sizes.
        "core": table["cache_levels"].where(table["runner_kind"] == "core", ""),
        # A rank's number stands for where its cores are.
        "rank": table["nth_rank"].mask(table["interchangeable"], 0),
        # A lost GPU renumbers the others, so that gpu1 and gpu2 are another pair.
        "gpus": table["last_gpu"].groupby(table["run"]).transform("max").where(between_gpus, 0),
    }
    table["group"] = group_ids(pd.DataFrame(wiring), list(wiring))
    renumbered = _groups_by_address(table[between_gpus], wiring["gpus"][between_gpus])
    table.loc[renumbered.index, "group"] = renumbered
    peak = table["peak_gbps"].mask(between_gpus & table["peak_gbps"].isna(), UNKNOWN_PEAK)
    peak = peak.mask(has_finding(table, "staged"), 0).where(table["value"].notna())
    by_group = peak.where(table["current"]).groupby(table["group"])
    usual = table["group"].map(by_group.quantile(0.5, interpolation="higher"))
    poorer = (peak < (1 - SLACK) * usual) & ((usual < UNKNOWN_PEAK) | (peak == 0))
    machines = _machines_in_group(table)
    built_so = were_built_so(_machines_in_group(table, poorer & table["current"]), machines)
    table["lacks"] = usual.where(poorer & ~np.array(built_so) & (machines > 1))
    table["built_so"] = poorer & built_so
    table["group"] = group_ids(table, ["group", "apart", "built_so"])


def _groups_by_address(pairs: pd.DataFrame, gpus: pd.Series[int]) -> pd.Series[int]:
    """For the pairs of a node that lacks a GPU, the groups of those addresses on a whole node."""
    addresses = dict(zip(zip(pairs["run"], pairs["on"]), pairs["pci_address"]))
    peers = [addresses.get((run, ends[1]), "") for run, ends in zip(pairs["run"], pairs["touches"])]
    pairs = pairs.assign(peer=peers, writes=pairs["from"] == pairs["on"])
    wires = group_ids(pairs, ["device", "cpu_model", "options", "pci_address", "peer", "writes"])
    is_whole = gpus == gpus.groupby(wires).transform("max")
    groups = pairs["group"].where(is_whole).groupby(wires).transform("first")
    return groups[~is_whole & (pairs["peer"] != "") & (pairs["joined"] == pairs["on"])].astype(int)


def _machines_in_group(table: pd.DataFrame, among: pd.Series[bool] | None = None) -> pd.Series[int]:
    machines = group_ids(table, ["machine"])
    machines = machines if among is None else machines.where(among)
    return machines.groupby(table["group"]).transform("nunique")


def _ranked(
    table: pd.DataFrame, speed: pd.Series[float], counts: pd.Series[bool], tolerance: float
) -> pd.DataFrame:
    group, counts = table["group"], counts & speed.notna()
    speeds = speed.where(counts).groupby(group)
    members, best = speeds.transform("count"), speeds.transform("max")
    # The better of the middle two, so that half of a group can be named.
    standard = group.map(speeds.quantile(0.5, interpolation="higher"))
    shortfall = 1 - speed / standard
    distances = shortfall.abs().where(counts).groupby(group)
    scatter = group.map(distances.quantile(0.5, interpolation="lower"))
    scatter = scatter.where(members >= SIMILAR["fewest_for_scatter"], 0)
    # The group's noise and not the row's own, because a faulty processor is often noisy too.
    noise = table["spread_percent"].where(counts).groupby(group).transform("median").fillna(0)
    scatter = np.fmax(SIMILAR["deviations"] * SIMILAR["sigma_per_mad"] * scatter, noise / 100)
    threshold = scatter.clip(lower=tolerance / 100)
    limit = threshold.clip(SIMILAR["least_limit"], max(SIMILAR["most_limit"], tolerance / 100))
    # A row is no standard for itself, nor for the same job in an older run.
    compared = (members > (counts | ~table["current"])) & speed.notna()
    behind = compared & (shortfall > threshold)
    far = (shortfall > limit) | ((1 - standard / best > limit) & (1 - speed / best > limit))
    return pd.DataFrame(
        {
            "standard": standard,
            "shortfall": 100 * shortfall,
            "threshold": 100 * threshold,
            "behind": behind,
            "split": compared & far & ~behind,
            "compared": compared,
        }
    )
