"""What each node has, and what it lacks beside the nodes that are similar to it."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter
from statistics import median_high
from typing import NamedTuple

import pandas as pd

from ..reading.files import Results
from ..reading.records import Machine
from ..rows import Row, as_dicts, has_finding
from ..schema import FINDINGS
from ..words import byte_size, counted
from .similar import SLACK, were_built_so

# Firmware and the kernel keep back amounts that differ a little between identical nodes. A module
# is over 2% of a node that has up to 48 of them, and none is as small as 1 GiB.
CAPACITY_SLACK_BYTES = 1 << 30
# These are only remarks, until similar nodes are without them.
REMARKS = ["empty-channels", "unseen-modules"]
DESCRIBING = ["run", "machine", "finished", "on", "part", "device", "threads_number", "over_link"]
DESCRIBING += ["cache_levels", "peak_gbps", "pcie_gen", "pcie_width", "ecc", "driver", "version"]
# How much there is of each thing: "gpus", bytes by place, or 1 for being without a remark.
Amounts = dict[Hashable, float]


@dataclass
class Hardware:
    """As the newest runs show it. A processor is given by the row that says most about it."""

    name: str
    cpu: Row = field(default_factory=dict)
    gpus: dict[str, Row] = field(default_factory=dict)  # those that ran, by PCI address
    has: Amounts = field(default_factory=dict)
    by_run: dict[int, Amounts] = field(default_factory=dict)
    record: Machine = field(default_factory=Machine)

    @property
    def gpu_models(self) -> tuple[str, ...]:
        return tuple(sorted({gpu["device"] for gpu in self.gpus.values()}))


class Usual(NamedTuple):
    kind: int  # similar nodes have the same number
    has: Amounts
    at_best: Amounts  # of the things that so many nodes have less of that they were built so


def inventory(results: Results) -> dict[str, Hardware]:
    """The nodes that have rows, by name."""
    rows = results.rows
    runs = rows.loc[rows["on"] != "all-ranks", ["run", "machine", "file", "host"]]
    runs = runs.drop_duplicates("run").sort_values("run")
    nodes = {name: Hardware(name) for name in runs["machine"].unique()}
    records = {(str(each.path), each.machine.host): each.machine for each in results.documents}
    ran = {run: list(of) for run, of in groupby(as_dicts(_processors(rows)), itemgetter("run"))}
    amounts = _amounts(rows)
    for run, name, file, host in runs.to_numpy():
        node, has = nodes[name], amounts[run]
        gpus = {row["part"]: row for row in ran.get(run, []) if row["part"] != "cpu"}
        cpus = [row for row in ran.get(run, []) if row["part"] == "cpu"]
        # A lost GPU renumbers the rest from 0. A run of chosen GPUs says nothing of the others.
        from_zero = any(gpu["on"] == "gpu0" and gpu["finished"] for gpu in gpus.values())
        is_whole = from_zero and (cpus or 2 * len(gpus) > len(node.gpus))
        node.gpus = gpus if is_whole else node.gpus | gpus
        node.cpu = max([*cpus, node.cpu], key=lambda row: row.get("threads_number", -1))
        node.record = records.get((file, host), node.record)
        if (file, host) in records and node.record.host_bytes:
            has.setdefault("cpu", node.record.host_bytes)
        node.by_run[run] = has | {"gpus": len(node.gpus)}
        node.has |= node.by_run[run]
    return nodes


def _processors(rows: pd.DataFrame) -> pd.DataFrame:
    """For each processor in each run, its best witness: in its own memory, on the most threads."""
    ran = (rows["status"] != "skipped") & (rows["scope"] != "part") & ~rows["is_total"]
    jobs = rows.loc[ran & (rows["device"] != ""), [*DESCRIBING, "runner_kind"]]
    jobs["part"] = jobs["part"].where(jobs["runner_kind"] == "gpu", "cpu")
    jobs["peak_gbps"] = jobs["peak_gbps"].mask(jobs["over_link"])
    order = {"over_link": True, "threads_number": False, "peak_gbps": True}
    jobs = jobs.sort_values(list(order), ascending=list(order.values()), kind="stable")
    return jobs.drop_duplicates(["run", "part"]).sort_index().sort_values("run", kind="stable")


def _amounts(rows: pd.DataFrame) -> dict[int, Amounts]:
    """Capacities come from rows whose arrays are all in one place. A rank may see only a share."""
    sized = rows.loc[~rows["is_total"] & (rows["memory_bytes"] > 0), ["run", "from", "to"]]
    place = sized["from"].mask(sized["from"] == "", sized["to"])
    place = place.mask(rows["scope"] == "part", rows["on"])
    place = place[(sized["to"] == "") | (sized["to"] == place)]
    capacities = rows["memory_bytes"].groupby([rows["run"], place]).max()
    amounts: dict[int, Amounts] = defaultdict(dict)
    for (run, name), size in zip(capacities.index, capacities):
        amounts[run][name] = size
    of_host = rows.loc[rows["runner_kind"].isin(["cpu", "numa"]), ["run", "findings"]]
    for code in REMARKS:
        found = has_finding(of_host, code).groupby(of_host["run"]).any()
        for run, has_it in zip(found.index, found):
            amounts[run][code] = not has_it
    return amounts


def least_of(thing: Hashable, usual: float) -> float:
    is_count = thing == "gpus" or thing in REMARKS
    return usual if is_count else usual - max(SLACK * usual, CAPACITY_SLACK_BYTES)


def usual_hardware(nodes: Iterable[Hardware]) -> dict[str, Usual]:
    """For each node, the median of the nodes that have the same models of CPU and GPU.

    A node whose driver is dead shows no GPU at all, so one without GPUs is held to the commonest
    kind with its CPU, if at least two nodes are of that kind.
    """
    by_cpu, kinds = defaultdict(list), defaultdict(list)
    for node in (node for node in nodes if node.cpu or node.gpus):
        by_cpu[node.cpu.get("device")].append(node)
    for cpu, same_cpu in by_cpu.items():
        models = Counter(node.gpu_models for node in same_cpu if node.gpus)
        commonest = next((gpus for gpus, count in models.most_common(1) if count > 1), ())
        for node in same_cpu:
            kinds[cpu, node.gpu_models or commonest].append(node)
    usual: dict[str, Usual] = {}
    for number, similar in enumerate(kinds.values()):
        has, at_best = {}, {}
        for thing in {thing for node in similar for thing in node.has}:
            amounts = [node.has[thing] for node in similar if thing in node.has]
            least = least_of(thing, median := median_high(amounts))
            if amounts[1:] and not were_built_so(sum(a < least for a in amounts), len(amounts)):
                has[thing] = median
            least = least_of(thing, max(amounts))
            if were_built_so(sum(a < least for a in amounts), len(amounts)):
                at_best[thing] = max(amounts)
        usual |= {node.name: Usual(number, has, at_best) for node in similar}
    return usual


def shortages(has: Amounts, usual: Amounts) -> Iterator[tuple[Hashable, str, float, str]]:
    """Each thing that a node has too little of, the part, the least that passes, and the words."""
    short = [thing for thing in has if has[thing] < least_of(thing, usual.get(thing, 0))]
    # A module is missing from its NUMA node and from the whole CPU, so one line is enough.
    of_host = [thing for thing in short if not str(thing).startswith("gpu")]
    for thing in set(short) - set(sorted(of_host, key=lambda t: not str(t).startswith("numa"))[1:]):
        theirs, least = usual[thing], least_of(thing, usual[thing])
        if thing == "gpus":
            count = counted(int(has[thing]), "GPU")
            yield thing, "", least, f"{count} measured, where similar nodes have {theirs}"
        elif thing in REMARKS:
            yield thing, "cpu", least, f"{FINDINGS[thing]['meaning']}, unlike on similar nodes"
        else:
            sizes = (
                f"{byte_size(has[thing])} of memory, where similar nodes have {byte_size(theirs)}"
            )
            yield thing, str(thing), least, f"has {sizes}"
