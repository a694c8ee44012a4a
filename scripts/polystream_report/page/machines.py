"""The list of machines, with like ones folded into one line so that an odd one stands out."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

from ..inventory import Node, is_smaller
from ..rows import Row, cache_sizes
from ..words import byte_size, counted, figure, host_list
from .markup import element, terms


def machines(nodes: Collection[Node], most: int) -> str:
    """The commonest kind is described whole, and each other kind by how it differs."""
    capacities = _evened(size for node in nodes for size in node.capacities.values())
    kinds = defaultdict(list)
    for node in nodes:
        kinds[tuple(_description(node, capacities).items())].append(node.name)
    ranked = sorted(kinds, key=lambda kind: -len(kinds[kind]))
    entries = []
    for kind in ranked[:most]:
        names = kinds[kind]
        if kind is ranked[0]:
            facts = [f"{name}: {value}" for name, value in kind if value]
        else:
            facts = [
                f"{fact[0]}: {fact[1] or 'none known'}" for fact in kind if fact not in ranked[0]
            ]
        count = f" ({counted(len(names), 'node')})" if len(names) > 1 else ""
        entries.append(
            (host_list(names) + count, facts if any(dict(kind).values()) else ["unknown"])
        )
    note = "Identical nodes share a line. Each later line gives only what differs from the first."
    if len(ranked) > most:
        note = f"The first {most:,} of {len(ranked):,} lines; --max-rows shows more. {note}"
    said = element("p", note, "quiet") if len(ranked) > 1 else ""
    heading = "Machines" if len(nodes) > 1 else "Machine"
    return (
        f'<section id="{heading.lower()}">{element("h2", heading)}'
        f"{said}{terms(entries, 'kinds')}</section>"
    )


def _evened(sizes: Iterable[float]) -> dict[float, float]:
    """For each capacity, the commonest of those that differ from it only by firmware's share."""
    kept: list[float] = []
    stand_ins = {}
    for size, _ in Counter(sizes).most_common():
        near = [other for other in kept if not is_smaller(min(size, other), max(size, other))]
        stand_ins[size] = near[0] if near else size
        kept += [] if near else [size]
    return stand_ins


def _description(node: Node, capacities: dict[float, float]) -> dict[str, str]:
    record, rows = node.record, [*filter(None, [node.cpu]), *node.gpus.values()]
    sizes = {place: byte_size(capacities[size]) for place, size in node.capacities.items()}
    peak = record.peak_gbps or node.cpu.get("peak_gbps", 0)
    modules = [
        f"{byte_size(dimm.bytes)} {dimm.type}".strip()
        + (f" at {dimm.mts:.0f} MT/s" if dimm.mts else "")
        + (f" (rated {dimm.rated_mts:.0f})" if dimm.rated_mts > dimm.mts else "")
        for dimm in record.dimms
    ]
    numa = _tally(f"{kind} NUMA node".strip() for kind in record.numa_kinds)
    settings = {"governor": record.governor, "huge pages": record.huge_pages}
    return {
        "CPU": _cpu(node),
        "memory": _listed(sizes.get("cpu", ""), numa, _peak(peak), record.memory_remarks),
        "DIMMs": _tally(modules),
        "GPUs": _tally(_gpu(gpu, sizes.get(gpu["on"], "")) for gpu in node.gpus.values()),
        "BIOS": record.bios,
        "kernel": record.kernel,
        "settings": _listed(*(f"{name} {value}" for name, value in settings.items() if value)),
        "driver": _listed(*sorted({row["driver"] for row in rows})),
        "polystream": _listed(*sorted({row["version"] for row in rows})),
    }


def _cpu(node: Node) -> str:
    threads = node.cpu.get("threads", "")
    caches = [f"{n} {byte_size(size)}" for n, size in cache_sizes(node.cpu.get("cache_levels", ""))]
    used = counted(int(threads), "thread") if threads.isdecimal() else ""
    return _listed(node.cpu_model or node.record.cpu, used, *caches)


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
