"""likwid-bench: one test per process, reporting the mean over its iterations."""

import re
from pathlib import Path
from typing import NamedTuple

from compare.contest import Contestant, Figure, Result
from compare.process import RunError, run

# A trial has at least so many iterations, and each thread goes through so many bytes of each array.
SEARCH_ITERATIONS = 10
SEARCH_BYTES = 10**9


class Family(NamedTuple):
    stems: str
    arrays: int
    counted_arrays: int


# likwid-bench's `triad` has three inputs; the one with a scalar is its `stream`.
FAMILIES = {
    "read": Family("sum|load", 1, 1),
    "write": Family("store", 1, 1),
    "copy": Family("copy", 2, 2),
    "triad": Family("stream", 3, 3),
    "quadad": Family("triad", 4, 4),
    "dot": Family("ddot", 2, 2),
    "update": Family("update", 1, 2),
    "daxpy": Family("daxpy", 2, 3),
}


def widest_suffix() -> str:
    flags = Path("/proc/cpuinfo").read_text().split()
    suffixes = {"avx512f": "_avx512", "avx": "_avx", "sse2": "_sse", "sve": "_sve"}
    return next((suffix for flag, suffix in suffixes.items() if flag in flags), "")


def contestant(
    program: Path, kernel: str, test: str, array_bytes: int, threads: int, iterations: int | None
) -> Contestant:
    family = FAMILIES[kernel]
    total = array_bytes * family.arrays
    # Its parser overflows on a count above 2^31. -W lets each thread touch its own pages first.
    size = f"{total // 1000}kB" if total % 1000 == 0 else f"{total}B"
    arguments = ["-t", test, "-W", f"N:{size}:{threads}"]
    if iterations:
        arguments += ["-i", str(iterations)]

    def measure() -> Result:
        output = run(program, arguments).checked()
        if output.number("Using(?= \\d+ threads)") != threads:
            raise RunError(f"likwid-bench did not use {threads} threads")
        pass_bytes = output.number(r"Size \(Byte\):") / family.arrays * family.counted_arrays
        gbps = pass_bytes * output.number("Iterations per thread:") / output.number("Time:") / 1e9
        return Result({kernel: Figure(gbps, test)}, output.seconds)

    return Contestant("likwid-bench", measure)


def best_test(program: Path, kernel: str, array_bytes: int, threads: int) -> tuple[str, float]:
    """The fastest of the widest-vector tests, with and without streaming stores and FMA, and the
    seconds that an iteration of it takes."""
    pattern = rf"^((?:{FAMILIES[kernel].stems})(?:_mem)?{widest_suffix()}(?:_fma)?) - "
    tests: list[str] = re.findall(pattern, run(program, ["-a"]).text, re.MULTILINE)
    rates = {}
    iterations = max(SEARCH_ITERATIONS, SEARCH_BYTES * threads // array_bytes)
    for test in tests:
        trial = contestant(program, kernel, test, array_bytes, threads, iterations)
        try:
            rates[test] = trial.measure().figures[kernel].value
            print(f"  trying {test}: {rates[test]:.1f} GB/s", flush=True)
        except RunError as error:
            print(f"  trying {test}: {error}", flush=True)
    if not rates:
        raise RunError(f"likwid-bench has no working test for {kernel}")
    best = max(rates, key=rates.__getitem__)
    return best, array_bytes * FAMILIES[kernel].counted_arrays / rates[best] / 1e9
