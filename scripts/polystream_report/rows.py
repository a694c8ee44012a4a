"""The figure that each row is judged by, and the summary of rows that repeat a measurement."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from .schema import FINDINGS, KEYS, findings_that

Row = dict[str, Any]
# A rate with one of these findings is a cache's, so it is no share of the memory's peak.
CACHED = ("in-cache", "memory-cache", "shrunk")
# One processor's work in one case, in whichever run.
JOB = ["machine", "nth_rank", "part", "case"]
# In a shorter case, a fall in the rate is as likely a passing disturbance.
LEAST_DRIFT_SECONDS = 1


def case_ids(rows: pd.DataFrame, *ignored: str) -> pd.Series[int]:
    """Rows are of the same case if their key columns are equal. A window is of its job's case."""
    keys = [key for key in KEYS if key not in ("scope", "elapsed_s", *ignored)]
    return group_ids(rows, [*keys, "is_total"])


def by_distance(rows: pd.DataFrame) -> pd.DataFrame:
    """A survey's pairs of cores are a sample, so those at one distance repeat one case."""
    sampled = (rows["preset"] == "survey") & (rows["distance"] != "")
    if not sampled.any():
        return rows
    words = mapped(rows["distance"], lambda code: code.replace("-l", " L").replace("-", " "))
    rows = rows.assign(kernel=rows["kernel"].mask(sampled, "core-to-core, " + words))
    rows.loc[sampled, ["on", "joined", "from", "reach"]] = ["cpu", "cpu", "cpu", "own"]
    return rows.assign(case=case_ids(rows))


def at_their_worst(rows: pd.DataFrame) -> pd.DataFrame:
    """The cases, each with the figure of its slowest stretch: a median hides a late slowdown.

    That is its worst window or, if it has none and drifted, its lower quartile. The case's own
    spread then measures the slowdown, not noise.
    """
    drifted = has_finding(rows, "drift") & (rows["sampled_s"] >= LEAST_DRIFT_SECONDS)
    slowest, spread = rows["gbps_q1"].where(drifted), rows["spread_percent"].mask(drifted)
    is_window = rows["scope"] == "window"
    if is_window.any():
        sound = is_window & ~has_finding(rows, *findings_that("spoils"))
        job = group_ids(rows, ["run", *JOB])
        slowest = rows["gbps"].where(sound).groupby(job).transform("min").fillna(slowest)
        spread = rows["spread_percent"].where(sound).groupby(job).transform("median").fillna(spread)
    share = (slowest / rows["gbps"]).fillna(1)
    value = rows["value"] * share.mask(rows["unit"] == "ns", 1 / share)
    worst = rows.assign(value=value, gbps=rows["gbps"] * share, spread_percent=spread)
    return worst[~is_window]


def with_quartiles(rows: pd.DataFrame) -> pd.DataFrame:
    """Adds `low` and `high`, the quartiles of `value`."""
    slow, fast = rows["gbps_q1"] / rows["gbps"], rows["gbps_q3"] / rows["gbps"]
    is_latency = rows["unit"] == "ns"
    return rows.assign(
        low=rows["value"] * slow.mask(is_latency, 1 / fast),
        high=rows["value"] * fast.mask(is_latency, 1 / slow),
    )


def rescaled(rows: pd.DataFrame, rates: pd.Series[float]) -> pd.DataFrame:
    """The rows with `value` and its quartiles in the unit of `rates`."""
    scale = rates / rows["value"]
    return rows.assign(**{name: rows[name] * scale for name in ("value", "low", "high")})


def group_ids(rows: pd.DataFrame, keys: Sequence[str]) -> pd.Series[int]:
    """A number for each distinct combination of `keys`, in order of first appearance."""
    ids = np.zeros(len(rows), dtype=np.int64)
    # Most keys have one value throughout, which pandas' own groupby makes no use of.
    for cells in (rows[key].to_numpy() for key in keys):
        if (cells[1:] != cells[:-1]).any():
            codes, distinct = pd.factorize(cells)
            ids = pd.factorize(ids * (len(distinct) + 1) + codes + 1)[0]
    return pd.Series(ids, rows.index)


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


def is_level(rows: pd.DataFrame) -> pd.Series[bool]:
    return rows["size"].isin(["l1", "l2", "l3"])


def is_load(rows: pd.DataFrame) -> pd.Series[bool]:
    """The job beside a chase under --load. It is throttled on purpose, so it is never judged."""
    return (rows["load"] != "") & (rows["kernel"] == rows["load"])


def mapped(cells: pd.Series[Any], function: Callable[[Any], object]) -> pd.Series[Any]:
    """As `Series.map`, but with one call for each distinct cell."""
    codes, distinct = pd.factorize(cells.to_numpy())
    values = pd.Series([function(cell) for cell in distinct], dtype=object).to_numpy()
    return pd.Series(values[codes], cells.index, dtype=object)


def has_finding(rows: pd.DataFrame, *codes: str) -> pd.Series[bool]:
    return mapped(rows["findings"], lambda found: not set(codes).isdisjoint(found)).astype(bool)


def comparable(rows: pd.DataFrame, *also_spoiling: str) -> pd.DataFrame:
    """Blanks figures that say nothing of the hardware, and adds the findings that set one apart."""
    spoiled = has_finding(rows, *findings_that("spoils"), *also_spoiling)
    separating = set(findings_that("separates"))
    return rows.assign(
        spoiled=spoiled & rows["value"].notna(),
        apart=mapped(rows["findings"], lambda found: " ".join(sorted(found & separating))),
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


def as_dicts(rows: pd.DataFrame) -> Iterator[Row]:
    """A few thousand rows at a time, since dictionaries take many times a table's memory."""
    names = [str(name) for name in rows.columns]
    for start in range(0, len(rows), 10_000):
        some = rows.iloc[start : start + 10_000]
        yield from (dict(zip(names, cells)) for cells in zip(*(some[n].tolist() for n in names)))
