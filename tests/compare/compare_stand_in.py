"""Stands in for polystream, each peer and ncu, by the name it is called under.

Prints that program's output format with figures that the tests know, and logs the call.
FAULTS in the environment names what to get wrong.
"""

import csv
import json
import os
import signal
import subprocess
import sys
from itertools import product
from pathlib import Path

NAME = Path(sys.argv[0]).name
ARGS = sys.argv[1:]
FAULTS = os.environ.get("FAULTS", "").split()
CALLS = Path(os.environ["CALLS"])
READS = {"read": 1, "write": 0, "triad": 2, "dot": 2, "update": 1}
SIZES = {"1m": 1 << 20, "256m": 256 << 20, "2g": 2 << 30, "auto": 4 << 30, "l2": 15 << 20}
SIZES["0.1%"] = (8 if "little-memory" in FAULTS else 100) * 10**6
CACHE_BYTES = (300 if "large-cache" in FAULTS else 32) << 20


def option(name, default=""):
    return ARGS[ARGS.index(name) + 1] if name in ARGS else default


def earlier_calls():
    return sum(json.loads(line)["name"] == NAME for line in CALLS.read_text().splitlines()) - 1


def share_of_link(kernel, granule):
    if granule:
        return 0.04 if kernel == "memcpy" else 0.8
    if option("--backend") == "host":
        return 0.9 if option("--variant") == "bounce" else 0.2
    return 1


def job_row(kernel, size, source, granule):
    array_bytes = SIZES.get(size.lower()) or int(size)
    stores = kernel not in ("read", "dot", "latency")
    drift = [0, 20, -10][earlier_calls() % 3] if "drift" in FAULTS else 0
    gbps = (
        99
        if option("--type") == "float"
        else 80
        if "--kernel" not in ARGS and kernel == "triad"
        else 100
    ) + drift
    failed = f"fail-{kernel}" in FAULTS
    flagged = size == "1m" or "flag-in-cache" in FAULTS
    searched = "loop" if kernel == "write" else "tile"
    if size == "L2":
        searched = {"latency": "chase", "update": "l2-512-x1"}.get(kernel, "l2-256-r16")
    elif granule:
        searched = "random-256-r8"
    return {
        "scope": "job",
        "kernel": kernel,
        "from": source,
        "to": "gpu0" if stores else "",
        "type": option("--type", "double"),
        "size": size if size in ("auto", "L2") else array_bytes,
        "device": "Stand-in GPU" if option("--on") == "gpu0" else "Stand-in CPU",
        "array_bytes": array_bytes,
        "variant": option("--variant", searched),
        "bytes": 2008 if kernel == "latency" else array_bytes * (READS.get(kernel, 1) + stores),
        "random": granule,
        "load": option("--load"),
        "accesses_per_second": 2e7,
        "samples": option("--samples", 9),
        "passes": 4,
        "gbps": "" if failed else gbps,
        "gbps_q1": gbps - 12,
        "gbps_q3": gbps + 12,
        "gbps_best": 120,
        "seconds": 4e-6 if option("--launch") == "stream" else 1e-6,
        "link_gbps": (30 if source == "gpu0" else 50) * share_of_link(kernel, granule),
        "latency_ns": 90,
        "status": "failed" if failed else "ok",
        "notes": "1 wrong element" if failed else "in-cache; noisy" * flagged,
        "cache_bytes": CACHE_BYTES,
        "cache_levels": "L1=49152 L2=1048576 L3=33554432",
    }


def polystream():
    if "no-gpu" in FAULTS and option("--on") == "gpu0":
        sys.exit("there is no gpu0")
    if "--load" in ARGS:
        return write_rows(loaded_rows())
    sources = [option("--from")] + ["gpu0"] * ("--both-ways" in ARGS)
    cases = product(
        option("--kernel", "copy,mul,add,triad").split(","),
        option("--size", "auto").split(","),
        sources,
        option("--random").split(","),
    )
    rows = [job_row(*case) for case in cases]
    if "--both-ways" in ARGS:
        rows.append({**rows[0], "scope": "total", "link_gbps": 999})
    return write_rows(rows)


def loaded_rows():
    """Latency is 100 ns plus the load in GB/s."""
    rows = []
    for percent in range(0, 101, 10) if "--load-percent" in ARGS else [100]:
        chase = {**job_row("latency", "auto", "", ""), "case": percent, "latency_ns": 100 + percent}
        load = {**job_row(option("--load"), "auto", "", ""), "case": percent, "gbps": percent}
        load["seconds"] = load["bytes"] / 1e11
        rows += [chase, load] if percent else [chase]
    return rows


def write_rows(rows):
    writer = csv.DictWriter(sys.stdout, list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
    sys.exit(any(row["status"] == "failed" for row in rows))


def likwid_bench():
    stems = ["sum", "load", "stream", "stream_mem", "stream_sp_mem", "triad_mem", "update"]
    if "-a" in ARGS:
        for stem, width in product(stems, ["", "_sse", "_avx", "_avx512", "_sve"]):
            print(f"{stem}{width} - A test")
        return
    _, size, threads = option("-W").split(":")
    total = int(size[:-2]) * 1000 if size.endswith("kB") else int(size[:-1])
    rate = 80e9 if "_mem" in option("-t") or option("-t").startswith("load") else 40e9
    print(f"Using 1 work groups\nUsing {threads} threads\nTime:\t\t\t{total * 7 / rate:e} sec")
    print(f"Iterations:\t\t99\nIterations per thread:\t7\nSize (Byte):\t\t{total}")


def stream():
    print(f"This system uses {4 if 'float-stream' in FAULTS else 8} bytes per array element.")
    print(f"Array size = {(64 if 'large-stream' in FAULTS else 8) * 10**7} (elements), Offset = 0")
    print(f"Number of Threads counted = {os.environ['OMP_NUM_THREADS']}")
    for label, rate in {"Copy": 60000, "Scale": 40000, "Add": 30000, "Triad": 24000}.items():
        print(f"{label + ':':11}{rate:12.1f}     0.021     0.020     0.022")
    print("Failed Validation on array a[]" if "invalid-stream" in FAULTS else "Solution Validates:")


def cuda_stream():
    if "crash-babelstream" in FAULTS and earlier_calls() > 0:
        sys.exit("CUDA Error: out of memory")
    print("CUDA Driver: 13000\nfunction,num_times,n_elements,sizeof,max_MB_per_sec,min_runtime")
    for label in ["Copy", "Mul", "Add", "Triad", "Dot"]:
        print(f"{label},100,{option('--arraysize')},8,9.6e+04,0.001")


def nvbandwidth():
    print("nvbandwidth Version: v0.8\nDevice 0: Stand-in GPU (00000000:01:00)\n")
    for test in ARGS[ARGS.index("--testcase") + 1 :]:
        if f"waive-{test}" in FAULTS:
            print("Waived: ")
            continue
        value = 1000 if "latency" in test else 25 if test.startswith("host") else 20
        value -= 5 * (option("--loopCount") == "1")
        print(f"Running {test}.\nmemcpy CPU(row) -> GPU(column)\n  {0:10}{1:10}")
        print(f" 0{value:10.2f}{7:10.2f}\n\nSUM {test} {value + 7:.2f}\n")


def multichase():
    print("75.000" if "-H" in ARGS else " 120.0")


def multiload():
    print("Samples\t, ChaseNS\t, LdMaxMibs\t, LdAvgMibs\t, MemLdArg")
    print(f"5     \t, 100.000 \t, 99999   \t, {25e9 / 2**20}\t, stream-sum")


def cuda_l2_cache():
    print("     data set   exec time     spread       Eff. bw")
    for kib, rate in {14336: 100, 15360: 96, 16896: 90}.items():
        print(f"{512:10} kB{kib:10} kB{11:10}ms{0.4:10}%{rate:10.1f} GB/s      0 GB/s", flush=True)
        if "short-sweep" in FAULTS:
            return
    signal.pause()


def cuda_small_kernels():
    """Its best block size takes 5 us a launch, or 2 us in a graph."""
    elements = 4096
    while elements < (1 if "short-sweep" in FAULTS else 5) * 10**6:
        best = round(16 * elements / (2e3 if "-graph" in ARGS else 5e3))
        rates = "".join(f"{rate:5}  " for rate in (1, 2, 3, best, 5, 4))
        print(f"{elements}  {elements // 64}kB  {rates}", flush=True)
        elements += int(elements * 0.06)
    if "short-sweep" not in FAULTS:
        signal.pause()


def gups():
    rate = {"0": 0.01, "1": 0.04, "2": 0.016}[option("-t")]
    print(f"Table size = 536870912 (4.294967 GB.)\nResult Greads/s LD.64 = {rate:.6f}")


def yardstick():
    print("device,kernel,implementation,gbps,gbps_best")
    for kernel in option("--kernel").split(","):
        if kernel == "copy":
            print('"Stand-in GPU",copy,memcpy,125.00,999')
        print(f'"Stand-in GPU",{kernel},cub,80.00,999')


def launches(row):
    """A warm-up and a first sample that stay in the cache, then samples that do not."""
    passes, size, kernel = int(row["passes"]), int(row["array_bytes"]), row["kernel"]
    loops = row["variant"] in ("loop", "l2-512-x1", "chase")
    per_launch = 1 if kernel == "update" and not loops else passes
    grid = "(132, 1, 1)" if loops else f"({size // 4096}, {per_launch}, 1)"
    form = row["variant"].split("-")[0]
    name = f"_ZN12_GLOBAL__N_111{form}_kernelINS_9{kernel}_operationEdEEv8gpu_args"
    read, written = size * READS.get(kernel, 1), size * bool(row["to"])
    if kernel == "latency":
        read = 251 * 32
    if row["random"] == "8" and "whole-bytes-only" not in FAULTS:
        read, written = 4 * read, 4 * written
    if f"cached-{kernel}" in FAULTS:
        read, written = read * 0.9, written * 1.2
    counts = [read, written]
    if row["size"] == "L2":
        counts = [read * 0.03 * (f"missed-{kernel}" in FAULTS), 0, read / 32, written / 32]
    for sample in range(-1, int(row["samples"])):
        share = per_launch if sample > 0 else 0
        counters = [f"{round(count * share):,}" for count in counts]
        yield from [["0", name, grid, *counters]] * (passes // per_launch)


def load_launches(row):
    """A slow search, samples of 5 ms at 100 GB/s, and the end of the pass."""
    moved = 5e8 * (0.9 if "weak-load" in FAULTS else 1)
    counts = [moved / 2, moved / 2] if row["to"] else [moved, 0]
    timed = [*map(round, counts), "5,000,000"]
    for counters in [*9 * [[0, 0, 1]], *int(row["samples"]) * [timed], [0, 0, 1]]:
        yield ["0", f"load_kernelINS_9{row['kernel']}_operation", "(528, 1, 1)", *counters]


def ncu():
    command = ARGS[ARGS.index("--log-file") + 2 :]
    text = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    print(text, end="")
    with open(option("--log-file"), "w") as log:
        print("==PROF== Connected to process 1\n==PROF== Disconnected from process 1", file=log)
        if "no-counters" in FAULTS:
            print("==ERROR== ERR_NVGPUCTRPERM - no permission", file=log)
            sys.exit(1)
        writer = csv.writer(log, quoting=csv.QUOTE_ALL)
        writer.writerow(["ID", "Kernel Name", "Grid Size", *option("--metrics").split(",")])
        writer.writerow(["", "", "", *["Mbyte" if "scaled" in FAULTS else "byte"] * 2])
        for row in csv.DictReader(text.splitlines()):
            if row["load"] in ("", row["kernel"]):
                writer.writerows(load_launches(row) if row["load"] else launches(row))


with CALLS.open("a") as calls:
    call = {"name": NAME, "line": " ".join(ARGS), "cpus": sorted(os.sched_getaffinity(0))}
    print(json.dumps(call), file=calls)
globals()[NAME.replace("-", "_")]()
