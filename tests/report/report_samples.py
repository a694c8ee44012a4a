"""Made-up results in format version 1. None of these figures is a measurement."""

import csv
import io
import json
import random
import statistics

HEADER = """format_version timestamp host rank label case scope kernel backend on joined from to
both_ways type stride migrate advise bind size isa stores pages block_size blocks device elements
array_bytes threads variant page_bytes cache_bytes peak_gbps bytes samples seconds gbps gbps_best
gbps_worst link_gbps spread_percent peak_percent latency_ns status notes job_id node version driver
uuid pci_address memory_nodes cache_levels passes floor_gbps sm_mhz memory_mhz temperature_c power_w
throttle_reasons ecc ecc_errors pcie_gen pcie_width"""
NAMES = HEADER.split()
NINE = ["read", "write", "copy", "mul", "add", "triad", "quadad", "pentad", "hexad"]


def row(kernel, gbps, on, source=None, target=None, **cells):
    size = cells.get("size", "auto")
    array_bytes = size if isinstance(size, int) else 1 << 30
    made = dict.fromkeys(NAMES) | {
        "format_version": 1,
        "timestamp": "2027-01-01T03:00:00Z",
        "host": "alpha",
        "rank": 0,
        "scope": "job",
        "kernel": kernel,
        "on": on,
        "joined": on,
        "from": None if kernel in ("write", "update") else source or on,
        "to": None if kernel in ("read", "dot", "latency") else target or on,
        "both_ways": "no",
        "type": None if kernel == "latency" else "double",
        "stride": 64 if kernel == "latency" else 8,
        "size": size,
        "array_bytes": array_bytes,
        "status": "ok",
        "version": "1.0.0",
    }
    if gbps:
        made |= {"gbps": gbps, "seconds": array_bytes / gbps / 1e9, "spread_percent": 0.4}
    return made | cells


def cpu(kernel="triad", gbps=41.25, on="cpu", **cells):
    usual = {
        "backend": "host",
        "device": "Made-up CPU",
        "threads": 8,
        "bind": "spread",
        "isa": "auto",
        "stores": None if kernel in ("read", "dot", "latency") else "auto",
        "pages": "auto",
        "page_bytes": 2 << 20,
        "cache_levels": "L1=393216 L2=8388608 L3=33554432",
    }
    return row(kernel, gbps, on, **usual | cells)


def gpu(kernel="triad", gbps=3012.5, on="gpu0", **cells):
    usual = {
        "backend": "device",
        "device": "Made-up GPU",
        "block_size": "auto",
        "blocks": "auto",
        "peak_gbps": 3352.3,
        "pci_address": f"0000:{on[3:]:0>2}:00.0",
        "driver": "580.1",
        "sm_mhz": 1980,
        "memory_mhz": 2619,
        "temperature_c": 55,
        "power_w": 410.5,
        "ecc": "on",
        "ecc_errors": 0,
        "pcie_gen": 5,
        "pcie_width": 16,
    }
    return row(kernel, gbps, on, **usual | cells)


def default_run(**cells):
    return [cpu(kernel, 40.125 + n, **cells) for n, kernel in enumerate(NINE)] + [
        gpu(kernel, 3000.5 + 15 * n, **cells) for n, kernel in enumerate(NINE)
    ]


def cache_sweep(kernel="read"):
    return [cpu(kernel, 40 + 900 / (1 + 2 ** (n - 21)), size=2**n) for n in range(12, 31)]


def peer_matrix(count=4):
    return [
        gpu("read", 3000, on=f"gpu{i}")
        if i == j
        else gpu("read", 1, on=f"gpu{i}", source=f"gpu{j}", link_gbps=300 + 10 * i + j)
        for i in range(count)
        for j in range(count)
    ]


def fleet(hosts=125, gpus=8, kernels=("copy", "triad"), scatter=0.01, seed=1, **cells):
    rng = random.Random(seed)
    return [
        gpu(kernel, 3000 * rng.gauss(1, scatter), f"gpu{n}", **{"host": f"n{host:03}"} | cells)
        for host in range(hosts)
        for n in range(gpus)
        for kernel in kernels
    ]


def burn_in(rates, make=gpu, **cells):
    """A window each minute, then the case's own row."""
    windows = [
        make(gbps=gbps, scope="window", elapsed_s=60.002 * (n + 1), **cells)
        for n, gbps in enumerate(rates)
    ]
    return [*windows, make(gbps=statistics.median(rates), **cells)]


def node(host, gpus=4, gib=768, **cells):
    """A health check of one node, with the columns that the first release lacked."""
    newer = {"host": host, "findings": "", "preset": "health"} | cells
    return [
        *(cpu(kernel, 400, memory_bytes=int(gib * 2**30), **newer) for kernel in ("read", "triad")),
        *(
            gpu(kernel, 3000, f"gpu{n}", memory_bytes=80 << 30, floor_gbps=2681.84, **newer)
            for n in range(gpus)
            for kernel in ("read", "triad")
        ),
    ]


def machine(host, dimms=24):
    """JSON's record of a node."""
    module = {"bytes": 32 << 30, "type": "DDR5", "mts": 4800, "rated_mts": 5600}
    return {
        "host": host,
        "bios": "Made-up BIOS 2.1",
        "kernel": "6.8.0-45-generic",
        "governor": "performance",
        "huge_pages": "madvise",
        "peak_gbps": 38.4 * dimms,
        "memory_remarks": "1 of 24 channels is empty" if dimms < 24 else None,
        "numa_nodes": [{"index": n, "kind": "DRAM", "memory_bytes": dimms << 34} for n in (0, 1)],
        "dimms": [{"locator": f"DIMM{n}", **module} for n in range(dimms)],
    }


def save_cluster(folder, count):
    """A JSON file for each node. n0003 lacks a module, n0005 a GPU, and n0007 has a slow one."""
    scatter = random.Random(1)
    for number in range(count):
        host, dimms = f"n{number:04}", 23 if number == 3 else 24
        rows = node(host, 3 if number == 5 else 4, 32 * dimms - scatter.random())
        for row in rows:
            row["gbps"] *= scatter.gauss(1, 0.004)
        if number == 7:
            notes = "throttled; the GPU's clocks are held down by its temperature"
            rows[-1].update(gbps=2400, status="slow", findings="slowdown", notes=notes)
        command = ["polystream", "--preset", "health", "--output", f"{host}.json"]
        text = json_text(rows, machine=machine(host, dimms), command=command)
        (folder / f"{host}.json").write_text(text)
    return folder


def tour():
    """Something for every kind of picture of one machine."""
    numa = [
        cpu("copy", 90 if i == j else 45 + i, f"numa{i}", source=f"numa{j}", target=f"numa{j}")
        for i in range(2)
        for j in range(2)
    ]
    link = {"backend": "pinned", "peak_gbps": 63.0}
    return [
        *default_run(),
        *cache_sweep("read"),
        *cache_sweep("triad"),
        *(cpu("triad", 12 * n**0.6, threads=n) for n in (1, 2, 4)),
        *(cpu("dot", 320 / stride, stride=stride) for stride in (8, 16, 64, 256, 4096)),
        *(
            gpu("copy", min(3000, blocks * size / 20), blocks=blocks, block_size=size)
            for blocks in (1, 4, 16, 64, 256, 1024)
            for size in (64, 256, 1024)
        ),
        *(
            cpu("latency", 1, size=2**n, threads=1, latency_ns=1.3 ** (n - 12))
            for n in range(12, 31)
        ),
        *numa,
        *peer_matrix()[1:],
        gpu("memcpy", 55.1, source="cpu", link_gbps=55.1, **link),
        gpu("memcpy", 54.2, target="cpu", link_gbps=54.2, **link),
        gpu(
            "memcpy",
            None,
            source="cpu",
            backend="host",
            status="skipped",
            notes="too little memory",
        ),
    ]


def cells_of(rows):
    def cell(value):
        text = "" if value is None else str(value)
        return f"'{text}" if text.startswith(tuple("=+-@'\t\r")) else text

    names = list(dict.fromkeys([*NAMES, *(name for row in rows for name in row)]))
    return [names, *([cell(row.get(name)) for name in names] for row in rows)]


def csv_text(cells, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows(cells)
    return text.getvalue()


def json_text(rows, **fields):
    document = {"format_version": 1, "command": ["polystream"], "rows": rows, "exit_status": 0}
    return json.dumps(document | fields, indent=1)


def save(path, rows):
    text = json_text(rows) if path.suffix == ".json" else csv_text(cells_of(rows))
    path.write_bytes(text.encode())
    return path


def parsed(out):
    return list(csv.DictReader(io.StringIO(out)))
