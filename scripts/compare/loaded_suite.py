"""Latency under load: one of our curves against one point of multiload, read at the same load."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path

from compare import product
from compare.contest import Contest, Contestant, Figure, Pairing, Result
from compare.cpu_suites import page_kinds
from compare.peers import multichase
from compare.process import Row, run
from compare.settings import Settings

CHASE_BYTES = 512 << 20


def latency_at(rows: Sequence[Row], gbps: float) -> Figure:
    """Between the two nearest points of a curve, or at its end if it stops short of that load."""
    loads = {row["case"]: float(row["gbps"]) for row in rows if row["kernel"] == row["load"]}
    chases = (row for row in rows if row["kernel"] == "latency")
    curve = sorted((loads.get(row["case"], 0), float(row["latency_ns"])) for row in chases)
    for (low, low_ns), (high, high_ns) in pairwise(curve):
        if low <= gbps < high:
            between = low_ns + (high_ns - low_ns) * (gbps - low) / (high - low)
            return Figure(between, f"at {gbps:.1f} GB/s, of {curve[-1][0]:.1f}")
    return Figure(curve[-1][1], f"at {curve[-1][0]:.1f} GB/s, short of {gbps:.1f}")


def against_multiload(settings: Settings, program: Path) -> Iterator[Contest]:
    threads = len(settings.cpus)
    if threads < 2:
        print("Skipping cpu-loaded: it needs two threads.", flush=True)
        return
    pages = page_kinds()[0]

    @cache
    def peers_load() -> float:
        return multichase.loaded(program, CHASE_BYTES, threads, pages)[1]

    def theirs() -> Result:
        each, gbps, seconds = multichase.loaded(program, CHASE_BYTES, threads, pages)
        return Result({"latency": Figure(each, f"at {gbps:.1f} GB/s")}, seconds)

    def ours() -> Result:
        gbps = peers_load()
        command = [
            *("--backend", "host", "--on", "cpu", "--threads", threads - 1, "--pages", pages),
            *("--load", "read", "--load-percent", "0..100:+10", "--size", CHASE_BYTES, "--csv"),
        ]
        output = run(settings.polystream, command).checked()
        rows = product.verified_rows(output)
        in_cache = any("in-cache" in row["notes"] for row in rows)
        figures = {"latency": latency_at(rows, gbps)}
        return Result(figures, output.seconds, rows[0]["device"], in_cache)

    pairing = Pairing(Contestant("polystream", ours), Contestant("multiload", theirs), ["latency"])
    yield Contest(f"{pages} pages", [pairing], CHASE_BYTES, "median/mean", "ns", settings.cpus)
