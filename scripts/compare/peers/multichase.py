"""multichase and multiload: one thread on one or ten random cycles, reporting its mean."""

import re
from pathlib import Path

from compare.contest import Contestant, Figure, Result
from compare.process import run

HUGE_PAGE_SETTINGS = Path("/sys/kernel/mm/transparent_hugepage")


def huge_pages_are_ready() -> bool:
    """Where they are not, `multichase -H` would rewrite these settings for the whole system."""
    files = (HUGE_PAGE_SETTINGS / "enabled", HUGE_PAGE_SETTINGS / "defrag")
    accepted = {"[always]", "[madvise]", "[defer+madvise]"}
    return all(file.exists() and accepted & set(file.read_text().split()) for file in files)


def nanoseconds(
    program: Path, array_bytes: int, stride: int, pages: str, *options: str
) -> tuple[float, float]:
    """Per load, and the run's wall time in seconds."""
    # -T is the span within which it shuffles; a smaller one would spare the TLB.
    arguments = ["-m", array_bytes, "-s", stride, "-T", array_bytes, "-t", 1, "-a", *options]
    output = run(program, [*arguments, "-H"] if pages == "huge" else arguments).checked()
    return output.number(""), output.seconds


def contestant(program: Path, array_bytes: int, stride: int, pages: str) -> Contestant:
    def measure() -> Result:
        each, seconds = nanoseconds(program, array_bytes, stride, pages)
        return Result({"latency": Figure(each)}, seconds)

    return Contestant("multichase", measure)


def parallel_contestant(program: Path, array_bytes: int, pages: str) -> Contestant:
    """Ten chases at once, in millions of loads a second."""
    # Each node holds a pointer of every chase, scattered over its lines. At this stride they reach
    # most lines of the array, and the ten cycles take seconds and not minutes to lay.
    stride = 512

    def measure() -> Result:
        each, seconds = nanoseconds(program, array_bytes, stride, pages, "-c", "parallel10")
        return Result({"read": Figure(1000 / each)}, seconds)

    return Contestant("multichase", measure)


def loaded(program: Path, array_bytes: int, threads: int, pages: str) -> tuple[float, float, float]:
    """multiload: ns per hop while the other threads read, their GB/s, and the wall time."""
    sizes = ["-m", array_bytes, "-s", 64, "-T", array_bytes]
    arguments = [*sizes, "-t", threads, "-a", "-c", "chaseload", "-l", "stream-sum"]
    output = run(program, [*arguments, "-H"] if pages == "huge" else arguments).checked()
    try:
        names, values = (re.split(r"\s*,\s*", line) for line in output.text.splitlines()[-2:])
        row = dict(zip(names, values, strict=True))
        return float(row["ChaseNS"]), float(row["LdAvgMibs"]) * 2**20 / 1e9, output.seconds
    except (KeyError, ValueError) as error:
        raise output.failure("printed no latency and load") from error
