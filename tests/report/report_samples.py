"""Made-up results in format version 1. None of these figures is a measurement."""

import csv
import io
import json
import random
import statistics
import zlib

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


def uuid(host, number):
    return f"GPU-{zlib.crc32(host.encode()):08x}-0000-4000-8000-{number:012x}"


def check(host, gpus=4, day=1, speeds=None, verdicts=None, **cells):
    """A whole health check of today's release: two NUMA nodes, GPUs, their links, and part rows.

    `speeds` gives a share of the usual rate to "gpu1" (its memory and links), "host:gpu1",
    "nvlink:gpu1", "gpu0+gpu1", "uplink" or "numa0". `verdicts` gives parts their own rows' cells.
    """
    speeds, verdicts = speeds or {}, verdicts or {}
    names = [f"gpu{n}" for n in range(gpus)]

    def speed(*whose):
        return min(speeds.get(name, 1) for name in whose)

    def link(on, gbps, peak, **route):
        return gpu("memcpy", gbps, on, link_gbps=gbps, peak_gbps=peak, **route)

    pinned = {"backend": "pinned", "source": "cpu"}
    jobs = [cpu("triad", 200 * speed(on), on, memory_bytes=384 << 30) for on in ("numa0", "numa1")]
    for on in names:
        jobs += [gpu(k, 3000 * speed(on), on, memory_bytes=80 << 30) for k in ("read", "triad")]
        alone = 55 * speed(on, f"host:{on}")
        jobs.append(link(on, alone, 63, **pinned))
        if gpus > 1:
            crowded = min(alone, 55 * speed("uplink"))
            jobs.append(link(on, crowded, 63, joined="+".join(names), **pinned))
        for peer in (name for name in names if name != on):
            ends = on, peer, f"nvlink:{on}", f"nvlink:{peer}", "+".join(sorted([on, peer]))
            jobs.append(link(on, 370 * speed(*ends), 450, target=peer))
    blank = dict.fromkeys(NAMES) | {"format_version": 1, "rank": 0, "scope": "part", "status": "ok"}
    rows = [job | {"case": n, "verdict": ""} for n, job in enumerate(jobs, start=1)]
    for on in dict.fromkeys(["numa0", "numa1", *names, *verdicts]):
        known = next((job for job in jobs if job["on"] == on), {})
        identity = {name: known.get(name) for name in ("device", "pci_address")}
        rows.append(blank | identity | {"on": on, "verdict": "ok"} | verdicts.get(on, {}))
    for each in rows:
        each |= {"host": host, "timestamp": f"2027-01-{day:02}T03:00:00Z", "preset": "health"}
        each |= {"findings": each.get("findings", "")} | cells
        if each["on"] in names:
            each["uuid"] = uuid(host, int(each["on"][3:]))
    return rows


def own(verdict, notes, findings="", **cells):
    """The cells of a part row that is not ok."""
    status = "slow" if verdict == "faulty" else "skipped"
    return {"verdict": verdict, "status": status, "notes": notes, "findings": findings} | cells


def sick_cluster():
    """64 nodes of 8 GPUs, of which every fourth from n04 to n56 has one fault."""
    hot = "is held to 900 of 1980 MHz by a hardware slowdown, at 91 C"
    faults = [
        {"speeds": {"gpu3": 0.82}},
        {"verdicts": {"gpu6": own("faulty", "has 2 uncorrected ECC errors", "ecc-errors")}},
        {"speeds": {"host:gpu1": 0.5}},
        {"speeds": {"gpu7": 0.6}, "verdicts": {"gpu7": own("faulty", hot, "slowdown")}},
        {"speeds": {"nvlink:gpu4": 0.88}},
        {"speeds": {"numa1": 0.7}},
        {"gpus": 7},
    ]
    sick = {4 * n: faults[n % 7] for n in range(1, 15)}
    return [row for n in range(64) for row in check(f"n{n:02}", **{"gpus": 8} | sick.get(n, {}))]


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
