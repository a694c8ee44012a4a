"""A machine's hardware and settings, in words."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable

from .judge.inventory import Hardware, least_of
from .rows import Row
from .words import byte_size, figure


def descriptions(nodes: Collection[Hardware]) -> list[dict[str, str]]:
    """Identical nodes get the same words."""
    capacities = _evened(size for node in nodes for size in node.has.values())
    return [_description(node, capacities) for node in nodes]


def _evened(sizes: Iterable[float]) -> dict[float, float]:
    """For each capacity, the commonest of those that differ from it only by firmware's share."""
    kept: list[float] = []
    stand_ins = {}
    for size, _ in Counter(sizes).most_common():
        near = [other for other in kept if min(size, other) >= least_of("", max(size, other))]
        stand_ins[size] = near[0] if near else size
        kept += [] if near else [size]
    return stand_ins


def _description(node: Hardware, capacities: dict[float, float]) -> dict[str, str]:
    record, rows = node.record, [*filter(None, [node.cpu]), *node.gpus.values()]
    sizes = {place: byte_size(capacities[size]) for place, size in node.has.items()}
    peak = record.peak_gbps or node.cpu.get("peak_gbps", 0)
    modules = [
        f"{byte_size(dimm.bytes)} {dimm.type}".strip()
        + (f" at {dimm.mts:.0f} MT/s" if dimm.mts else "")
        + (f" (rated {dimm.rated_mts:.0f})" if dimm.rated_mts > dimm.mts else "")
        for dimm in record.dimms
    ]
    numa = _tally(f"{kind} NUMA node".strip() for kind in record.numa_kinds)
    caches = [f"{name} {byte_size(size)}" for name, size in node.cpu.get("cache_levels", ())]
    return {
        "CPU": _listed(node.cpu.get("device") or record.cpu, *caches),
        "threads": f"{threads:.0f}" if (threads := node.cpu.get("threads_number", 0)) > 0 else "",
        "memory": _listed(sizes.get("cpu", ""), numa, _peak(peak), record.memory_remarks),
        "DIMMs": _tally(modules),
        "GPUs": _tally(_gpu(gpu, sizes.get(gpu["on"], "")) for gpu in node.gpus.values()),
        "BIOS": record.bios,
        "kernel": record.kernel,
        "governor": record.governor,
        "huge pages": record.huge_pages,
        "driver": _listed(*sorted({row["driver"] for row in rows})),
        "polystream": _listed(*sorted({row["version"] for row in rows})),
    }


def _gpu(row: Row, capacity: str) -> str:
    known = row["pcie_gen"] > 0 and row["pcie_width"] > 0
    link = f"PCIe {row['pcie_gen']:.0f} x{row['pcie_width']:.0f}" if known else ""
    ecc = row["ecc"] and f"ECC {row['ecc']}"
    return _listed(row["device"], capacity, _peak(row["peak_gbps"]), link, ecc)


def _peak(gbps: float) -> str:
    return f"peak {figure(gbps)} GB/s" if gbps > 0 else ""


def _listed(*facts: str) -> str:
    return ", ".join(filter(None, facts))


def _tally(things: Iterable[str]) -> str:
    return "; ".join(f"{count} × {thing}" for thing, count in sorted(Counter(things).items()))
