"""Contests on the CPU."""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from compare import product
from compare.contest import Contest, Contestant, Pairing, Result, confined
from compare.peers import likwid, multichase, stream
from compare.process import RunError
from compare.settings import Settings

MEMORY_BYTES = 640_000_000
CHASE_BYTES = 1 << 30
CHASE_STRIDE = 64


def on_cpu(settings: Settings, kernels: Sequence[str], array_bytes: int) -> list[object]:
    return [
        *("--backend", "host", "--on", "cpu", "--threads", len(settings.cpus)),
        *("--kernel", ",".join(kernels), "--size", array_bytes),
    ]


def best_of_likwid(settings: Settings, program: Path, kernel: str) -> Contestant:
    threads = len(settings.cpus)

    @cache
    def chosen() -> Contestant:
        test = likwid.best_test(program, kernel, MEMORY_BYTES, threads)
        iterations = settings.likwid_iterations
        return likwid.contestant(program, kernel, test, MEMORY_BYTES, threads, iterations)

    def measure() -> Result:
        return chosen().measure()

    return Contestant("likwid-bench", measure)


def against_likwid(settings: Settings, program: Path) -> Iterator[Contest]:
    for kernel in settings.kernels_among(likwid.FAMILIES):
        ours = product.contestant(settings.polystream, on_cpu(settings, [kernel], MEMORY_BYTES))
        peer = best_of_likwid(settings, program, kernel)
        pairing = Pairing(ours, peer, [kernel], same_work=settings.likwid_iterations is None)
        yield Contest(kernel, [pairing], MEMORY_BYTES, "median/mean", cpus=settings.cpus)


def against_stream(settings: Settings, program: Path) -> Iterator[Contest]:
    if settings.kernels_among(stream.LABELS):
        kernels = list(stream.LABELS)  # STREAM cannot run fewer
        command = on_cpu(settings, kernels, MEMORY_BYTES)
        ours = product.contestant(settings.polystream, command, column="gbps_best")
        peer = stream.contestant(program, MEMORY_BYTES, len(settings.cpus))
        yield Contest("", [Pairing(ours, peer, kernels)], MEMORY_BYTES, "best", cpus=settings.cpus)


def in_cache(settings: Settings, program: Path) -> Iterator[Contest]:
    if "read" not in settings.kernels:
        return
    threads = len(settings.cpus)
    with confined(settings.cpus):
        probe = [*on_cpu(settings, ["read"], 1 << 20), "--samples", 1]
        levels = product.rows(settings.polystream, probe)[0]["cache_levels"]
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


def against_multichase(settings: Settings, program: Path) -> Iterator[Contest]:
    for pages in ("huge", "normal"):
        if pages == "huge" and not multichase.huge_pages_are_ready():
            print("Skipping huge pages: this system does not give them on request.", flush=True)
            continue
        command = [
            *("--backend", "host", "--on", "cpu", "--kernel", "latency", "--pages", pages),
            *("--size", CHASE_BYTES, "--stride", CHASE_STRIDE),
        ]
        ours = product.contestant(settings.polystream, command, column="latency_ns")
        peer = multichase.contestant(program, CHASE_BYTES, CHASE_STRIDE, pages)
        pairing = Pairing(ours, peer, ["latency"])
        cpus = settings.cpus[:1]
        yield Contest(f"{pages} pages", [pairing], CHASE_BYTES, "median/mean", "ns", cpus)
