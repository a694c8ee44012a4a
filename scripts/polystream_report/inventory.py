"""What each node has, and what it lacks beside the nodes that are like it."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from statistics import median_high
from typing import NamedTuple

import pandas as pd

from .cases import natural_order
from .reading.files import Results
from .reading.records import Machine
from .rows import Row, as_dicts, is_total
from .words import byte_size, counted

# Firmware and the kernel keep back amounts that differ a little between like nodes. A module is
# over 2% of a node that has up to 48 of them, and none is as small as 1 GiB.
CAPACITY_SLACK_SHARE = 0.02
CAPACITY_SLACK_BYTES = 1 << 30
DESCRIBING = ["machine", "host", "on", "device", "pci_address", "threads", "cache_levels"]
DESCRIBING += ["peak_gbps", "pcie_gen", "pcie_width", "ecc", "driver", "version", "notes", "value"]


@dataclass
class Node:
    """A processor is given by the row that says most about it."""

    name: str
    cpu: Row = field(default_factory=dict)
    gpus: dict[str, Row] = field(default_factory=dict)  # those measured, by PCI address
    unmeasured: list[Row] = field(default_factory=list)
    capacities: dict[str, float] = field(default_factory=dict)  # bytes, by place
    record: Machine = field(default_factory=Machine)

    @property
    def cpu_model(self) -> str:
        return str(self.cpu.get("device", ""))

    @property
    def gpu_models(self) -> tuple[str, ...]:
        return tuple(sorted({gpu["device"] for gpu in self.gpus.values()}))


class Lack(NamedTuple):
    machine: str
    on: str
    why: str


def inventory(results: Results) -> dict[str, Node]:
    """The nodes that have rows, by name."""
    rows = results.rows
    nodes = {name: Node(name) for name in rows.loc[rows["on"] != "all-ranks", "machine"].unique()}
    by_host = {}
    for row in as_dicts(_processors(rows)):
        node = by_host[row["host"]] = nodes[row["machine"]]
        if row["absent"]:
            node.unmeasured.append(row)
        if row["part"] == "cpu":
            node.cpu = row
        elif not row["absent"]:
            node.gpus[row["part"]] = row
    for row in as_dicts(_capacities(rows)):
        nodes[row["machine"]].capacities[row["place"]] = row["memory_bytes"]
    for run in results.runs:
        if described := by_host.get(run.machine.host):
            described.record = run.machine
            if run.machine.host_bytes:
                described.capacities.setdefault("cpu", run.machine.host_bytes)
    return nodes


def parts(rows: pd.DataFrame) -> pd.Series[str]:
    """`cpu` for any of its NUMA nodes. A GPU goes by its address, since its number depends on
    which others a process sees."""
    gpus = [place for place in rows["on"].unique() if place.startswith("gpu")]
    named = rows["pci_address"].mask(rows["pci_address"] == "", rows["on"])
    return named.where(rows["on"].isin(gpus), "cpu")


def _processors(rows: pd.DataFrame) -> pd.DataFrame:
    """For each processor, its best witness: measured, in its own memory, on the most threads."""
    jobs = rows.loc[~is_total(rows) & (rows["device"] != ""), [*DESCRIBING, "over_link"]]
    threads = {count: -int(count) if count.isdecimal() else 0 for count in jobs["threads"].unique()}
    ranked = jobs.assign(
        part=parts(jobs),
        absent=jobs["value"].isna(),
        fewer=jobs["threads"].map(threads),
        peak_gbps=jobs["peak_gbps"].mask(jobs["over_link"]),
    )
    ranked = ranked.sort_values(["absent", "over_link", "fewer", "peak_gbps"], kind="stable")
    return ranked.drop_duplicates(["machine", "part"]).sort_index()


def _capacities(rows: pd.DataFrame) -> pd.DataFrame:
    """From the rows whose arrays are all in one place. A rank may be held to a part of it."""
    jobs = rows.loc[
        ~is_total(rows) & (rows["memory_bytes"] > 0), ["machine", "from", "to", "memory_bytes"]
    ]
    place = jobs["from"].mask(jobs["from"] == "", jobs["to"])
    one_place = jobs.assign(place=place)[(jobs["to"] == "") | (jobs["to"] == place)]
    return one_place.groupby(["machine", "place"], as_index=False)[["memory_bytes"]].max()


def lacking_memory(like: Sequence[Node]) -> Iterator[Lack]:
    named = set()
    for place in sorted({place for node in like for place in node.capacities}, key=natural_order):
        known = [node for node in like if place in node.capacities]
        sizes = [node.capacities[place] for node in known]
        usual = median_high(sizes)
        for node in _minority(known, [is_smaller(size, usual) for size in sizes]):
            # A module is missing from its NUMA node and from the whole: say it once.
            if place.startswith("gpu") or node.name not in named:
                size = byte_size(node.capacities[place])
                why = f"has {size} of memory, where similar nodes have {byte_size(usual)}"
                yield Lack(node.name, place, why)
                named.add(node.name)


def is_smaller(size: float, usual: float) -> bool:
    return usual - size > max(CAPACITY_SLACK_SHARE * usual, CAPACITY_SLACK_BYTES)


def like_nodes(nodes: Iterable[Node]) -> Iterator[list[Node]]:
    """Nodes with the same models of processor.

    A node whose driver is dead shows no GPU at all, so one without GPUs is held to the commonest
    kind with its CPU, if at least two nodes are of that kind.
    """
    by_cpu = defaultdict(list)
    for node in nodes:
        by_cpu[node.cpu_model].append(node)
    for same_cpu in by_cpu.values():
        [(commonest, count)] = Counter(node.gpu_models for node in same_cpu).most_common(1)
        kinds = defaultdict(list)
        for node in same_cpu:
            kinds[node.gpu_models or (commonest if count > 1 else ())].append(node)
        yield from kinds.values()


def _minority(nodes: Sequence[Node], poorer: Sequence[bool]) -> list[Node]:
    """Three or more poorer nodes that are over a third of all were built that way."""
    found = [node for node, is_poorer in zip(nodes, poorer) if is_poorer]
    return [] if len(found) >= 3 and 3 * len(found) > len(nodes) else found


def lacking_processors(like: Sequence[Node]) -> Iterator[Lack]:
    count = median_high(len(node.gpus) for node in like)
    usual = next(node for node in like if len(node.gpus) == count)
    for node in _minority(like, [len(node.gpus) < count for node in like]):
        why = f"{counted(len(node.gpus), 'GPU')} measured, where similar nodes have {count}"
        # Addresses name the GPU only where the nodes are wired alike.
        if node.gpus.keys() < usual.gpus.keys() and node.gpus:
            why += f"; none at {', '.join(sorted(usual.gpus.keys() - node.gpus.keys()))}"
        reasons = [row["notes"] for row in node.unmeasured if row["part"] != "cpu" and row["notes"]]
        yield Lack(node.name, "", "; ".join([why, *reasons[:1]]))
    idle = [bool(node.cpu) and node.cpu["absent"] for node in like]
    for node in _minority(like, idle) if not all(idle) else []:
        yield Lack(
            node.name,
            "cpu",
            f"was not measured, though it was on similar nodes: {node.cpu['notes']}",
        )


def vanished_gpus(old: Node, new: Node) -> list[str]:
    """The addresses of `old`'s GPUs that `new` lacks. A GPU that only moved has not vanished."""
    gone = [address for address in old.gpus if address not in new.gpus]
    return gone[len(gone) - max(0, len(old.gpus) - len(new.gpus)) :]
