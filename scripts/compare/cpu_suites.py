"""Contests on the CPU."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from compare import product
from compare.contest import Contest, Contestant, Pairing, Result, confined
from compare.cpu_sizes import Room
from compare.peers import likwid, multichase, stream
from compare.process import Row, RunError
from compare.settings import Settings

CHASE_BYTES = 1 << 30
CHASE_STRIDE = 64
RANDOM_BYTES = 2 << 30
LINE_BYTES = 64


def on_cpu(settings: Settings, kernels: Sequence[str], size: int | str) -> list[object]:
    return [
        *("--backend", "host", "--on", "cpu", "--threads", len(settings.cpus)),
        *("--kernel", ",".join(kernels), "--size", size),
    ]


def probe(settings: Settings, size: int | str) -> Row:
    """A row of one sample, for what it says about the machine."""
    with confined(settings.cpus):
        command = [*on_cpu(settings, ["read"], size), "--samples", 1]
        return product.rows(settings.polystream, command)[0]


def room(settings: Settings) -> Room:
    # A size in percent is a share of the free memory, with a container's limits allowed for.
    row = probe(settings, "0.1%")
    return Room(int(row["cache_bytes"] or 0), int(row["array_bytes"]) * 1000)


def best_of_likwid(settings: Settings, program: Path, kernel: str, size: int) -> Contestant:
    threads = len(settings.cpus)

    @cache
    def chosen() -> Contestant:
        test = likwid.best_test(program, kernel, size, threads)
        return likwid.contestant(program, kernel, test, size, threads, settings.likwid_iterations)

    def measure() -> Result:
        return chosen().measure()

    return Contestant("likwid-bench", measure)


def against_likwid(settings: Settings, program: Path) -> Iterator[Contest]:
    for kernel in settings.kernels_among(likwid.FAMILIES):
        available = room(settings)
        size = available.array_bytes(likwid.FAMILIES[kernel].arrays)
        ours = product.contestant(settings.polystream, on_cpu(settings, [kernel], size))
        peer = best_of_likwid(settings, program, kernel, size)
        pairing = Pairing(ours, peer, [kernel], same_work=settings.likwid_iterations is None)
        cached = available.is_in_cache(size)
        yield Contest(kernel, [pairing], size, "median/mean", cpus=settings.cpus, in_cache=cached)


def against_stream(settings: Settings, program: Path) -> Iterator[Contest]:
    if not settings.kernels_among(stream.LABELS):
        return
    kernels = list(stream.LABELS)  # STREAM cannot run fewer
    with confined(settings.cpus):
        size = stream.array_bytes(program, len(settings.cpus))
    available = room(settings)
    if cached := available.is_in_cache(size):
        doubles = available.beyond_cache() // 8
        print(f"STREAM's arrays are too small for this cache: build it for {doubles} doubles.")
    command = on_cpu(settings, kernels, size)
    ours = product.contestant(settings.polystream, command, column="gbps_best")
    pairing = Pairing(ours, stream.contestant(program, len(settings.cpus)), kernels)
    yield Contest("", [pairing], size, "best", cpus=settings.cpus, in_cache=cached)


def in_cache(settings: Settings, program: Path) -> Iterator[Contest]:
    if "read" not in settings.kernels:
        return
    threads = len(settings.cpus)
    levels = probe(settings, 1 << 20)["cache_levels"]
    capacities = dict(level.split("=") for level in levels.split())
    for level in ("L1", "L2"):
        if level not in capacities:
            raise RunError(f"the size of {level} is not known on this machine")
        # Half the cache, in shares that both programs' unrolled loops divide.
        granule = threads * 1024
        size = int(capacities[level]) // 2 // granule * granule
        ours = product.contestant(settings.polystream, on_cpu(settings, ["read"], size))
        peer = likwid.contestant(
            program, "read", f"sum{likwid.widest_suffix()}", size, threads, None
        )
        pairing = Pairing(ours, peer, ["read"])
        yield Contest(level, [pairing], size, "median/mean", cpus=settings.cpus)


def page_kinds() -> list[str]:
    if multichase.huge_pages_are_ready():
        return ["huge", "normal"]
    print("Skipping huge pages: this system does not give them on request.", flush=True)
    return ["normal"]


def against_multichase(settings: Settings, program: Path) -> Iterator[Contest]:
    for pages in page_kinds():
        command = [
            *("--backend", "host", "--on", "cpu", "--kernel", "latency", "--pages", pages),
            *("--size", CHASE_BYTES, "--stride", CHASE_STRIDE),
        ]
        ours = product.contestant(settings.polystream, command, column="latency_ns")
        peer = multichase.contestant(program, CHASE_BYTES, CHASE_STRIDE, pages)
        pairing = Pairing(ours, peer, ["latency"])
        cpus = settings.cpus[:1]
        yield Contest(f"{pages} pages", [pairing], CHASE_BYTES, "median/mean", "ns", cpus)


def at_random(settings: Settings, program: Path) -> Iterator[Contest]:
    one_core = replace(settings, cpus=settings.cpus[:1])
    for pages in page_kinds() if "read" in settings.kernels else []:
        command = [*on_cpu(one_core, ["read"], RANDOM_BYTES), "--pages", pages]
        ours = product.random_contestant(settings.polystream, command, LINE_BYTES)
        peer = multichase.parallel_contestant(program, RANDOM_BYTES, pages)
        pairing = Pairing(ours, peer, ["read"])
        yield Contest(
            f"{pages} pages", [pairing], RANDOM_BYTES, "median/mean", "M/s", one_core.cpus
        )
