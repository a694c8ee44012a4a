"""What a buyer requires: so many nodes and GPUs, and a floor for each kind of row."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..rows import group_ids, has_finding, mapped

KINDS = {
    "gpu": "a GPU in its own memory",
    "cpu": "the CPU in its own memory",
    "host-link": "a host link",
    "peer-link": "a link between GPUs",
}
ANY_KIND = ""


class Contract(NamedTuple):
    nodes: int = 0
    gpus: int = 0
    floors: Mapping[str, float] = {}  # GB/s, by kind


def with_floors(table: pd.DataFrame, rows: pd.DataFrame, contract: Contract) -> pd.DataFrame:
    """Adds each rate's `kind`, the floor that the contract has `required` of it, whether it
    `missed` that, whether it `has_floor` of any origin, and rows for whole CPUs."""
    is_rate = (table["unit"] != "ns") & table["value"].notna()
    # The ranks of a machine all run at once.
    alone = table["nth_rank"].groupby(table["run"]).transform("max") <= 1
    alone &= table["one_way"] & (table["joined"] == table["on"]) & (table["both_ways"] != "yes")
    # A GPU that has NVLinks to some peers reaches the others through its PCIe link.
    gpu, is_peer = [table["run"], table["part"]], table["reach"] == "peer-link"
    pcie = table["peak_gbps"].where(table["reach"] == "host-link").groupby(gpu).transform("max")
    by_pcie = (table["peak_gbps"] <= pcie) | has_finding(table, "staged")
    is_peer &= ~(by_pcie & (is_peer & is_rate & ~by_pcie).groupby(gpu).transform("any"))
    kinds = {
        "gpu": (table["reach"] == "own") & (table["runner_kind"] == "gpu"),
        "cpu": table["reach"] == "own",
        "host-link": alone & (table["reach"] == "host-link") & (table["backend"] == "pinned"),
        "peer-link": alone & is_peer & (table["backend"] == "device"),
    }
    kind = pd.Series(np.select(list(kinds.values()), list(kinds), ANY_KIND), table.index, object)
    # A rate from a cache shows nothing of the memory that the floor is for.
    kind = kind.mask(has_finding(table, "in-cache"), ANY_KIND)
    floors = {name: floor for name, floor in contract.floors.items() if name != "cpu"}
    required = kind.map(floors).astype(float).fillna(0).clip(lower=floors.get(ANY_KIND, 0))
    table = table.assign(kind=kind, required=required.where(is_rate & (required > 0)))
    # A health check holds the sum of its NUMA nodes to this floor, so only their parts carry it.
    of_cpu = (rows["scope"] == "part") & rows["runner_kind"].isin(["cpu", "numa"])
    asked = rows.loc[of_cpu, "floor_gbps"].groupby(rows["run"]).max().dropna()
    if "cpu" in contract.floors or len(asked):
        wholes = _whole_cpus(table[is_rate & (kind == "cpu")])
        wholes["required"] = np.fmax(wholes["run"].map(asked), contract.floors.get("cpu", np.nan))
        table = pd.concat([table, wholes.dropna(subset="required")], ignore_index=True)
    table["has_floor"] = (table[["floor_gbps", "required"]] > 0).any(axis=1)
    table["missed"] = table["value"] < table["required"]
    return table


def _whole_cpus(own: pd.DataFrame) -> pd.DataFrame:
    """The row of all cores, or a health check's triad on each NUMA node, summed over the ranks."""
    most = own.groupby(["run", "nth_rank", "on"])["threads_number"].transform("max")
    by_node = own["runner_kind"].isin(["cpu", "numa"]) & (own["kernel"] == "triad")
    whole = by_node.where(own["preset"] == "health", own["on"] == "cpu")
    terms = own[whole & (own["threads_number"] == most)]
    # A resumed run has only the nodes that the stopped one had not reached.
    last = terms["run"].where(terms["finished"]).groupby([terms["file"], terms["machine"]]).bfill()
    terms = terms.assign(run=last).dropna(subset="run").astype({"run": int})
    terms = terms.drop_duplicates(["run", "rate", "nth_rank", "part"], keep="last")
    sums = group_ids(terms, ["run", "rate"])
    findings: dict[int, frozenset[str]] = {}
    for number, found in zip(sums, terms["findings"]):
        findings[number] = findings.get(number, found) | found
    wholes = terms.assign(
        value=terms["value"].groupby(sums).transform("sum"),
        findings=mapped(sums, findings.get),
        case=-1 - terms["rate"],
        touches=mapped(sums, lambda _: ("cpu",)),
    )
    # The terms answer for all but the floor.
    wholes = wholes.assign(on="cpu", part="cpu", runner_kind="cpu", status="ok", verdict="")
    wholes = wholes.assign(lacks=np.nan, floor_gbps=np.nan, standard=np.nan, rate=-1, group=-1)
    wholes[["behind", "split", "compared"]] = False
    return wholes.drop_duplicates(["run", "case"], keep="last")
