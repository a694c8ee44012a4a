"""Gives the rows of older releases the meaning that today's have. Nothing else knows their age."""

from __future__ import annotations

import numpy as np
import pandas as pd

from ..rows import has_finding, mapped
from ..schema import ANY, FINDINGS, LOOSE_KEYS, findings_of_status


def upgrade(rows: pd.DataFrame) -> None:
    """Adds `loose`, `estimated` and `ends_with_parts`, which say what a row's file could not."""
    # 0.1.0 had no `findings`, and left a row ok whose notes describe a sick GPU.
    first = has_finding(rows, ANY)
    rows["findings"] = rows["findings"].mask(first, mapped(rows.loc[first, "notes"], _findings))
    shrunk = first & has_finding(rows, "in-cache") & (rows["size"] == "auto")
    _add_finding(rows, shrunk, "shrunk")
    # Only its model's name shows that a GPU is a MIG slice.
    _add_finding(rows, mapped(rows["device"], lambda name: " MIG " in name).astype(bool), "slice")
    sick = first & has_finding(rows, *findings_of_status(4))
    # 0.2.0 let a power cap excuse a slow GPU.
    sick |= has_finding(rows, "slower-than-like") & ~has_finding(rows, "other-process")
    rows["status"] = rows["status"].mask(sick & (rows["status"] == "ok"), "slow")

    # 0.1.0 did not record these keys, so `compare` may give its rows any value for them.
    rows["loose"] = (rows[LOOSE_KEYS] == ANY).any(axis=1)
    for name in LOOSE_KEYS:
        rows[name] = rows[name].mask(rows[name] == ANY, "")

    # 0.1.0 gave only the distance between the quartiles of the times. It is laid around the
    # median time, which is 1 here, and moved until it lies within the samples.
    width = (rows["spread_percent"] / 100).where(rows["gbps_q1"].isna())
    shortest = (rows["gbps"] / rows["gbps_best"]).fillna(1 / (1 + width))
    longest = (rows["gbps"] / rows["gbps_worst"]).fillna(np.inf)
    start = (1 - width / 2).clip(upper=longest - width).clip(lower=shortest)
    rows["gbps_q1"] = rows["gbps_q1"].fillna(rows["gbps"] / (start + width).clip(upper=longest))
    rows["gbps_q3"] = rows["gbps_q3"].fillna(rows["gbps"] / start)
    rows["estimated"] = width.notna()

    # 0.2.0 wrote the limit of a health check's own standards as if it were the user's floor.
    no_floor = has_finding(rows, "under-like", "under-peak") & ~has_finding(rows, "under-floor")
    rows["ends_with_parts"] = rows["verdict"] != ANY
    rows["floor_gbps"] = rows["floor_gbps"].mask(no_floor & ~rows["ends_with_parts"])

    # Before `verdict`, a job row said what was missing. Part rows that were appended to such a
    # file have only its columns.
    of_part = rows["scope"] == "part"
    skipped = of_part & (rows["status"] == "skipped")
    verdicts = {
        "missing": has_finding(rows, *findings_of_status(3)) | (skipped & first),
        "unknown": skipped,
        "ok": of_part & (rows["status"] == "ok"),
        "faulty": of_part,
    }
    implied = np.select(list(verdicts.values()), list(verdicts), "").astype(object)
    rows["verdict"] = rows["verdict"].where(rows["ends_with_parts"], implied)


def _findings(notes: str) -> frozenset[str]:
    """A flag was a whole note, and any other finding a sentence that has its `older_words`."""
    return frozenset(
        code
        for code, finding in FINDINGS.items()
        if code in notes.split("; ")
        or any(words and words in notes for words in (finding["older_words"] or "").split("|"))
    )


def _add_finding(rows: pd.DataFrame, where: pd.Series[bool], code: str) -> None:
    added = mapped(rows.loc[where, "findings"], lambda found: found | {code})
    rows["findings"] = rows["findings"].mask(where, added)
