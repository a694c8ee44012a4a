"""Records of text into a typed table, converting each distinct cell once."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..errors import ReportError
from ..rows import mapped
from ..schema import KERNELS, MEASURED
from .cells import PLAIN, convert, is_number
from .records import FIELDS, USED, Record
from .upgrade import upgrade

# Users may edit a rate, but not by as much as a lost decimal mark does.
WIDEST_EDIT = 500
# The settings that are also needed as numbers. Each gains a column NAME_number.
NUMBERED = ["size", "threads", "stride", "random", "blocks", "block_size", "load_percent"]
NUMBERED += ["elapsed_s", "rank"]
# These are only checked, or used up here.
DROPPED = ["elements", "peak_percent", "samples", "passes", "bytes", "gbps_best", "gbps_worst"]


def typed_table(records: Sequence[Record], faults: dict[str, ReportError]) -> pd.DataFrame:
    """The records share a decimal mark. `faults` gains the first fault of each file."""
    text = dict(zip(FIELDS, np.array(records, dtype=object).T))

    def refuse(rows: pd.Series[bool], cause: str) -> None:
        for file, place in zip(text["file"][rows], text["place"][rows]):
            faults.setdefault(file, ReportError(f"{file}: {place}: {cause}"))

    decimal_mark = text["decimal_mark"][0]
    columns = {"file": text["file"].copy()}
    for name in USED:
        codes, cells = pd.factorize(text[name])
        numeric = is_number(name) or name == "timestamp"
        values = np.full(len(cells), np.nan if numeric else "", dtype=float if numeric else object)
        filled = cells != ""
        # Nearly every number of a large file is distinct, and as polystream wrote it.
        if is_number(name) and decimal_mark == "." and all(map(PLAIN.fullmatch, cells[filled])):
            values[filled] = cells[filled].astype(float)
        else:
            for code, cell in enumerate(cells.tolist()):
                try:
                    values[code] = convert(name, cell, decimal_mark)
                except ValueError as error:
                    refuse(pd.Series(codes == code), f"{name} {cell[:40]!r} {error}")
        columns[name] = values[codes]
        if name in NUMBERED:
            columns[f"{name}_number"] = pd.to_numeric(values, errors="coerce").astype(float)[codes]
    table = pd.DataFrame(columns)
    of_part = table["scope"] == "part"
    measured = table["status"].isin(MEASURED) & ~of_part
    refuse(of_part & (table["verdict"] == ""), "the row is a part's, but it has no verdict")
    refuse(measured & (table["kernel"] == ""), "the row was measured, but it has no kernel")
    for name, lacking in (
        ("gbps", ~(table["gbps"] > 0)),
        ("link_gbps", table["link_gbps"] <= 0),
        ("latency_ns", table["latency_ns"] <= 0),
    ):
        refuse(measured & lacking, f"the row was measured, but its {name} is not above zero")
    ratio = table["gbps"] * table["seconds"].where(table["seconds"] > 0) * 1e9 / table["bytes"]
    misread = (ratio > WIDEST_EDIT) | (ratio < 1 / WIDEST_EDIT)
    refuse(
        measured & (misread | (table["link_gbps"] > WIDEST_EDIT * table["gbps"])),
        "its rate is nowhere near bytes / seconds; a spreadsheet may have misread the decimal "
        "mark, so use the file as polystream wrote it",
    )
    upgrade(table)
    table["sampled_s"] = table["seconds"] * table["passes"] * table["samples"]
    # A copy gathers the columns of each type, which is cheaper here than for the whole table.
    return table.drop(columns=DROPPED).copy()


def with_figures(rows: pd.DataFrame) -> pd.DataFrame:
    """Adds `is_total`, `unit`, `over_link`, and `value`, which is NaN unless measured."""
    # A total's windows have the scope of any window, but several runners.
    several = rows["runner_kind"].isin(["several", "all-ranks"])
    rows["is_total"] = (rows["scope"] == "total") | ((rows["scope"] == "window") & several)
    measured = rows["status"].isin(MEASURED) & (rows["scope"] != "part")
    timed = rows["kernel"].isin([name for name in KERNELS if KERNELS[name]["unit"] == "ns"])
    is_latency = rows["latency_ns"].notna() | (timed & (~measured | (rows["scope"] == "total")))
    rate = rows["link_gbps"].fillna(rows["gbps"])
    rows["case_number"] = rows.pop("case")  # reports number their own cases, across files
    rows["unit"] = mapped(is_latency, lambda in_ns: "ns" if in_ns else "GB/s")
    rows["over_link"] = rows["link_gbps"].notna() & ~is_latency
    rows["value"] = rate.where(~is_latency, rows["latency_ns"]).where(measured)
    return rows
