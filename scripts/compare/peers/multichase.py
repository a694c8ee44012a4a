"""multichase: one thread on one random cycle, reporting the mean of its samples."""

from pathlib import Path

from compare.contest import Contestant, Figure, Result
from compare.process import run

HUGE_PAGE_SETTINGS = Path("/sys/kernel/mm/transparent_hugepage")


def huge_pages_are_ready() -> bool:
    """Where they are not, `multichase -H` would rewrite these settings for the whole system."""
    files = (HUGE_PAGE_SETTINGS / "enabled", HUGE_PAGE_SETTINGS / "defrag")
    accepted = {"[always]", "[madvise]", "[defer+madvise]"}
    return all(file.exists() and accepted & set(file.read_text().split()) for file in files)


def contestant(program: Path, array_bytes: int, stride: int, pages: str) -> Contestant:
    # -T is the span within which it shuffles; a smaller one would spare the TLB.
    arguments = ["-m", array_bytes, "-s", stride, "-T", array_bytes, "-t", 1, "-a"]
    if pages == "huge":
        arguments.append("-H")

    def measure() -> Result:
        output = run(program, arguments).checked()
        return Result({"latency": Figure(output.number(""))}, output.seconds)

    return Contestant("multichase", measure)
