"""The columns of the page's tables of machines and of results."""

import pandas as pd

from ..cases import describe, others
from ..fleet import PROCESSOR
from ..rows import CACHED, cache_sizes, has_finding
from ..tables import Column
from ..words import byte_size, figure, percent, short_place

URGENCY = {"failed": 0, "slow": 1, "skipped": 2, "ok": 2}
OWN_COLUMNS = ("kernel", "on", "size", "label")


def processors(rows: pd.DataFrame) -> pd.DataFrame:
    """For each processor, the row that says most about it: its own memory, most threads."""
    jobs = rows[(rows["scope"] != "total") & (rows["device"] != "")]
    threads = pd.to_numeric(jobs["threads"], errors="coerce")
    ranked = jobs.assign(remote=jobs["memory"] != "", fewer=-threads)
    ranked = ranked.sort_values(["remote", "fewer"], kind="stable")
    return ranked.drop_duplicates(PROCESSOR).sort_index()


def processor_columns(rows: pd.DataFrame) -> list[Column]:
    caches = [
        ", ".join(f"{name} {byte_size(size)}" for name, size in cache_sizes(text))
        for text in rows["cache_levels"]
    ]
    links = [
        f"gen {generation:.0f} x{width:.0f}" if generation > 0 and width > 0 else ""
        for generation, width in zip(rows["pcie_gen"], rows["pcie_width"])
    ]
    peaks = rows["peak_gbps"].where(rows["memory"] == "")
    return [
        Column("machine", rows["machine"].tolist()),
        Column("processor", rows["on"].tolist()),
        Column("model", rows["device"].tolist()),
        Column("threads", rows["threads"].tolist(), numeric=True),
        Column("caches in use", caches),
        Column("peak GB/s", [figure(peak) for peak in peaks], numeric=True),
        Column("PCIe", links),
        Column("ECC", rows["ecc"].tolist()),
        Column("driver", rows["driver"].tolist()),
        Column("polystream", rows["version"].tolist()),
    ]


def faults_first(rows: pd.DataFrame) -> pd.DataFrame:
    """So that a table which is cut short loses none of them."""
    order = rows["status"].map(URGENCY).to_numpy().argsort(kind="stable")
    return rows.iloc[order]


def result_columns(rows: pd.DataFrame) -> list[Column]:
    of_peak = 100 * rows["value"] / rows["peak_gbps"]
    of_peak = of_peak.where((rows["unit"] != "ns") & ~has_finding(rows, *CACHED))
    sizes = rows["array_bytes"].fillna(pd.to_numeric(rows["size"], errors="coerce"))
    several = rows["machine"].nunique() > 1
    return [
        Column("machine", rows["machine"].tolist() if several else []),
        Column("kernel", rows["kernel"].tolist()),
        Column("on", [short_place(place) for place in rows["on"]]),
        Column(rows["unit"].iloc[0], [figure(value) for value in rows["value"]], numeric=True),
        Column("array", [byte_size(size) if size > 0 else "" for size in sizes], numeric=True),
        Column("spread", [percent(spread) for spread in rows["spread_percent"]], numeric=True),
        Column("of peak", [percent(share) for share in of_peak], numeric=True),
        Column("status", rows["status"].tolist()),
        Column("case", describe(rows, others(*OWN_COLUMNS))),
        Column("label", rows["label"].tolist()),
        Column("variant", rows["variant"].tolist()),
        Column("notes", rows["notes"].tolist()),
    ]
