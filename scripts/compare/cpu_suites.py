"""Contests on the CPU."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import count
from math import ceil
from pathlib import Path

from compare import product
from compare.contest import Contest, Contestant, Pairing, Result, confined
from compare.cpu_sizes import Room
from compare.peers import likwid, multichase, stream
from compare.process import Row
from compare.settings import Settings

CHASE_BYTES = 1 << 30
CHASE_STRIDE = 64
RANDOM_BYTES = 2 << 30
LINE_BYTES = 64
CACHE_KERNELS = ("read", "write", "copy", "triad")
# Of each thread, in all its arrays. They fit no cache exactly, so neither side is tuned to them.
WORKING_SETS_KB = (13, 30, 150, 900, 7000)
# For which likwid-bench runs at each. That is about as long as polystream samples.
CACHE_SECONDS = 0.25
# Pairs of kernels that move the same bytes, so that any difference between them is error.
TWINS = {"add": "triad", "copy": "mul"}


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


def best_of_likwid(
    settings: Settings, program: Path, kernel: str, size: int, seconds: float | None = None
) -> Contestant:
    threads = len(settings.cpus)

    @cache
    def chosen() -> Contestant:
        test, each = likwid.best_test(program, kernel, size, threads)
        iterations = ceil(seconds / each) if seconds else settings.likwid_iterations
        return likwid.contestant(program, kernel, test, size, threads, iterations)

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
    for threads in sorted({1, len(settings.cpus)}):
        team = replace(settings, cpus=settings.cpus[:threads])
        for kilobytes in WORKING_SETS_KB:
            for kernel in team.kernels_among(CACHE_KERNELS):
                # In shares that both programs' unrolled loops divide.
                share = kilobytes * 1000 // likwid.FAMILIES[kernel].arrays // 512 * 512
                size = share * threads
                ours = product.contestant(team.polystream, on_cpu(team, [kernel], size))
                peer = best_of_likwid(team, program, kernel, size, CACHE_SECONDS)
                pairing = Pairing(ours, peer, [kernel], same_work=False)
                name = f"{threads} x {kilobytes} kB"
                yield Contest(name, [pairing], size, "median/mean", cpus=team.cpus)


def against_itself(settings: Settings, program: Path) -> Iterator[Contest]:
    """Both sides of a round are rows of one default run."""
    default_run = product.contestant(program, ["--on", "cpu", "--threads", len(settings.cpus)])
    runs: list[Result] = []

    def side(name: str, kernels: Sequence[str]) -> Contestant:
        rounds = count()

        def measure() -> Result:
            number = next(rounds)
            if number == len(runs):
                runs.append(default_run.measure())
            figures = runs[number].figures
            named = {
                item: figures[k] for item, k in zip(items, kernels, strict=True) if k in figures
            }
            return replace(runs[number], figures=named)

        return Contestant(name, measure)

    items = [f"{one}/{other}" for one, other in TWINS.items()]
    sides = side("polystream", list(TWINS)), side("its twin row", list(TWINS.values()))
    yield Contest("", [Pairing(*sides, items, same_work=False)], 0, cpus=settings.cpus)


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
