"""Checks the rate that a GPU's load reports against the DRAM counters."""

from collections.abc import Sequence
from pathlib import Path
from statistics import median

from compare import ncu, product
from compare.process import Row, RunError

KERNELS = ("read", "copy")
SAMPLES = 5


def load_row(rows: Sequence[Row], kernel: str) -> Row:
    for row in rows:
        if row["kernel"] == kernel:
            return row
    raise RunError(f"the {kernel} load was not verified")


def dram_rates(profiler: Path, command: Sequence[object], row: Row) -> tuple[float, float]:
    """Bytes read and written per second, while the row's variant is a load.

    A load ends with its chase and not with a pass, so rates are compared and not bytes. The
    profiler delays polystream's events, so the time is the profiler's own."""
    replay = [*command, "--variant", row["variant"], "--samples", SAMPLES]
    output, log = ncu.profile(profiler, replay, ncu.LOAD_OPTIONS)
    load_row(product.verified_rows(output), row["kernel"])
    # The last launch only finishes the pass, with no chase beside it.
    timed = ncu.parse(log)[-SAMPLES - 1 : -1]
    if len(timed) < SAMPLES or not all(launch.seconds > 0 for launch in timed):
        raise RunError(f"ncu did not time {SAMPLES} launches of the load")
    return (
        median(launch.read / launch.seconds for launch in timed),
        median(launch.written / launch.seconds for launch in timed),
    )
