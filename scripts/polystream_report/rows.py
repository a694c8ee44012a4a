"""The figure that each row is judged by, and the summary of rows that repeat a measurement."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from .schema import FINDINGS, KERNELS, MEASURED, findings_that

Row = dict[str, Any]
# A rate with one of these findings is a cache's, so it is no share of the memory's peak.
CACHED = ("in-cache", "memory-cache", "shrunk")


def with_figures(rows: pd.DataFrame) -> pd.DataFrame:
    """Adds `machine`, `unit`, `over_link`, and `value`, which is NaN unless measured."""
    measured = rows["status"].isin(MEASURED)
    timed = rows["kernel"].isin([name for name in KERNELS if KERNELS[name]["unit"] == "ns"])
    is_latency = rows["latency_ns"].notna() | (timed & (~measured | (rows["scope"] == "total")))
    rate = rows["link_gbps"].fillna(rows["gbps"])
    rows["case_number"] = rows.pop("case")  # reports number their own cases, across files
    rows["machine"] = rows["node"].where(rows["node"] != "", rows["host"])
    rows["unit"] = np.where(is_latency, "ns", "GB/s").astype(object)
    rows["over_link"] = rows["link_gbps"].notna() & ~is_latency
    rows["value"] = rate.where(~is_latency, rows["latency_ns"]).where(measured)
    return rows


def with_quartiles(rows: pd.DataFrame) -> pd.DataFrame:
    """Adds `low` and `high`, the quartiles of `value`, and whether they are `estimated`."""
    # An older file gives only the distance between the quartiles of the times. It is laid
    # around the median time, which is 1 here, and moved until it lies within the samples.
    width = rows["spread_percent"] / 100
    shortest = (rows["gbps"] / rows["gbps_best"]).fillna(1 / (1 + width))
    longest = (rows["gbps"] / rows["gbps_worst"]).fillna(np.inf)
    start = (1 - width / 2).clip(upper=longest - width).clip(lower=shortest)
    slow = (rows["gbps_q1"] / rows["gbps"]).fillna(1 / (start + width).clip(upper=longest))
    fast = (rows["gbps_q3"] / rows["gbps"]).fillna(1 / start)
    is_latency = rows["unit"] == "ns"
    return rows.assign(
        low=rows["value"] * slow.mask(is_latency, 1 / fast),
        high=rows["value"] * fast.mask(is_latency, 1 / slow),
        estimated=rows["gbps_q1"].isna() & width.notna(),
    )


def rescaled(rows: pd.DataFrame, rates: pd.Series[float]) -> pd.DataFrame:
    """The rows with `value` and its quartiles in the unit of `rates`."""
    scale = rates / rows["value"]
    return rows.assign(**{name: rows[name] * scale for name in ("value", "low", "high")})


def group_ids(rows: pd.DataFrame, keys: Sequence[str]) -> pd.Series[int]:
    """A number for each distinct combination of `keys`, in order of first appearance."""
    return rows.groupby(list(keys), sort=False).ngroup()


def summarise(rows: pd.DataFrame, keys: Sequence[str]) -> pd.DataFrame:
    """One row for each combination of `keys`: its most typical, with the median as its value.

    `noise` is the larger of the samples' spread and the repeats' spread, in percent, and
    `low` and `high` take in the quartiles of both.
    `failures` counts failed repeats, and `failure` is the first one's reason.
    """
    ids = group_ids(rows, keys)
    values = rows["value"].groupby(ids)
    median = values.median()
    failed = rows["status"] == "failed"
    distance = (rows["value"] - values.transform("median")).abs().fillna(np.inf)
    order = np.lexsort((~failed, distance, ids))
    _, firsts = np.unique(ids.to_numpy()[order], return_index=True)
    summary = rows.iloc[order[firsts]].reset_index(drop=True)
    first, third = (values.quantile(share).where(values.count() > 1) for share in (0.25, 0.75))
    samples_spread = rows["spread_percent"].groupby(ids).median()
    summary["value"] = median
    for name in rows.columns.intersection(["gbps", "seconds", "accesses_per_second", "load_gbps"]):
        summary[name] = rows[name].groupby(ids).median()
    summary["spread_percent"] = samples_spread
    summary["noise"] = np.fmax(samples_spread, 100 * (third - first) / median)
    summary["repeats"] = values.count()
    if "low" in rows:
        summary["low"] = np.fmin(rows["low"].groupby(ids).median(), first)
        summary["high"] = np.fmax(rows["high"].groupby(ids).median(), third)
    summary["failures"] = failed.groupby(ids).sum()
    reasons = rows.loc[failed, "notes"].groupby(ids[failed]).first()
    summary["failure"] = reasons.reindex(summary.index, fill_value="").astype(object)
    return summary


def is_total(rows: pd.DataFrame) -> pd.Series[bool]:
    """A total's windows have the scope of any window, but several runners."""
    several = [on for on in rows["on"].unique() if "+" in on or on == "all-ranks"]
    return (rows["scope"] == "total") | ((rows["scope"] == "window") & rows["on"].isin(several))


def is_level(rows: pd.DataFrame) -> pd.Series[bool]:
    return rows["size"].isin(["l1", "l2", "l3"])


def is_load(rows: pd.DataFrame) -> pd.Series[bool]:
    """The job beside a chase under --load. It is throttled on purpose, so it is never judged."""
    return (rows["load"] != "") & (rows["kernel"] == rows["load"])


def has_finding(rows: pd.DataFrame, *codes: str) -> pd.Series[bool]:
    return findings_among(rows, codes) != ""


def findings_among(rows: pd.DataFrame, codes: Sequence[str]) -> pd.Series[str]:
    """Each row's findings, less those that are not in `codes`."""
    kept = {
        cell: " ".join(code for code in codes if code in cell.split())
        for cell in rows["findings"].unique()
    }
    return rows["findings"].map(kept).astype(object)


def comparable(rows: pd.DataFrame, *also_spoiling: str) -> pd.DataFrame:
    """Blanks figures that say nothing of the hardware, and adds the findings that set one apart."""
    spoiled = has_finding(rows, *findings_that("spoils"), *also_spoiling)
    return rows.assign(
        spoiled=spoiled & rows["value"].notna(),
        apart=findings_among(rows, findings_that("separates")),
        **{name: rows[name].mask(spoiled) for name in ("value", "gbps", "spread_percent")},
    )


def why_spoiled(rows: pd.DataFrame) -> str:
    """Empty unless some of the rows say nothing of the hardware."""
    causes = [
        f"{count:,} of {len(rows):,} rows are marked {code} ({FINDINGS[code]['meaning']})"
        for code in findings_that("spoils")
        if (count := int(has_finding(rows, code).sum()))
    ]
    return "; ".join([*causes, "measure them again on an idle machine"]) if causes else ""


def cache_sizes(cache_levels: str) -> list[tuple[str, float]]:
    return [(name, float(size)) for name, size in re.findall(r"(L\d)=(\d+)", cache_levels)]


def as_dicts(rows: pd.DataFrame) -> list[Row]:
    names = [str(name) for name in rows.columns]
    columns = [rows[name].tolist() for name in names]
    return [dict(zip(names, cells)) for cells in zip(*columns)]
