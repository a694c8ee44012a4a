"""The figure that each row is judged by, and the summary of rows that repeat a measurement."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from polystream_report.columns import MEASURED

Row = dict[str, Any]


def with_figures(rows: pd.DataFrame) -> pd.DataFrame:
    """Adds `machine`, `unit`, `over_link`, and `value`, which is NaN unless measured."""
    is_latency = rows["kernel"] == "latency"
    rate = rows["link_gbps"].fillna(rows["gbps"])
    rows["machine"] = rows["node"].where(rows["node"] != "", rows["host"])
    rows["unit"] = np.where(is_latency, "ns", "GB/s").astype(object)
    rows["over_link"] = rows["link_gbps"].notna() & ~is_latency
    rows["value"] = rate.where(~is_latency, rows["latency_ns"]).where(rows["status"].isin(MEASURED))
    return rows


def group_ids(rows: pd.DataFrame, keys: Sequence[str]) -> pd.Series[int]:
    """A number for each distinct combination of `keys`, in order of first appearance."""
    return rows.groupby(list(keys), sort=False).ngroup()


def summarise(rows: pd.DataFrame, keys: Sequence[str]) -> pd.DataFrame:
    """One row for each combination of `keys`: its most typical, with the median as its value.

    `noise` is the larger of the samples' spread and the repeats' spread, in percent.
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
    repeats_spread = 100 * (values.quantile(0.75) - values.quantile(0.25)) / median
    samples_spread = rows["spread_percent"].groupby(ids).median()
    summary["value"] = median
    summary["gbps"] = rows["gbps"].groupby(ids).median()
    summary["noise"] = np.fmax(samples_spread, repeats_spread.where(values.count() > 1))
    summary["failures"] = failed.groupby(ids).sum()
    reasons = rows.loc[failed, "notes"].groupby(ids[failed]).first()
    summary["failure"] = reasons.reindex(summary.index, fill_value="").astype(object)
    return summary


def worsening(change: pd.Series[float], unit: pd.Series[str]) -> pd.Series[float]:
    """A change in the bad direction: a rate's fall, a latency's rise."""
    return change.where(unit == "ns", -change)


def has_flag(rows: pd.DataFrame, flag: str) -> pd.Series[bool]:
    flagged = [notes for notes in rows["notes"].unique() if flag in notes.split("; ")]
    return rows["notes"].isin(flagged)


def as_dicts(rows: pd.DataFrame) -> list[Row]:
    names = [str(name) for name in rows.columns]
    columns = [rows[name].tolist() for name in names]
    return [dict(zip(names, cells)) for cells in zip(*columns)]
