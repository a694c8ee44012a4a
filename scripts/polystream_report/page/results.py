"""The columns of the page's tables of results."""

from __future__ import annotations

import pandas as pd

from ..cases import describe, others
from ..rows import CACHED, has_finding, is_load
from ..tables import Column
from ..words import byte_size, figure, percent, short_place

OWN_COLUMNS = ("kernel", "on", "size", "label", "machine")


def is_marked(rows: pd.DataFrame) -> pd.Series[bool]:
    return rows["status"].isin(["failed", "slow"]) | (rows["verdict"] == "missing")


def faults_first(rows: pd.DataFrame) -> pd.Index:
    """So that a table which is cut short loses none of them. Sound windows are only drawn."""
    marked = is_marked(rows)
    failed = rows["status"] == "failed"
    urgency = (failed.astype(int) + marked)[marked | (rows["scope"] != "window")]
    urgency = urgency[rows["scope"] != "part"]
    return urgency.sort_values(ascending=False, kind="stable").index


def result_columns(rows: pd.DataFrame) -> list[Column]:
    of_peak = 100 * rows["value"] / rows["peak_gbps"]
    of_peak = of_peak.where((rows["unit"] != "ns") & ~has_finding(rows, *CACHED) & ~is_load(rows))
    sizes = rows["array_bytes"].fillna(rows["size_number"])
    several = rows["machine"].nunique() > 1
    return [
        Column("machine", rows["machine"].tolist() if several else []),
        Column("kernel", rows["kernel"].tolist()),
        Column("on", [short_place(place) for place in rows["on"]]),
        Column(rows["unit"].iloc[0], [figure(value) for value in rows["value"]], numeric=True),
        Column("array", [byte_size(size) if size > 0 else "" for size in sizes], numeric=True),
        Column("spread", [percent(spread) for spread in rows["spread_percent"]], numeric=True),
        Column("of peak", [percent(share) for share in of_peak], numeric=True),
        Column("status", rows["status"].tolist(), marked=is_marked(rows).tolist()),
        Column("case", describe(rows, others(*OWN_COLUMNS))),
        Column("label", rows["label"].tolist()),
        Column("variant", rows["variant"].tolist()),
        Column("notes", rows["notes"].tolist()),
    ]
