"""Finds the launches behind a result row and sets their traffic against the counted bytes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from compare.ncu import SECTOR_BYTES, Launch
from compare.process import Row, RunError

IN_PLACE = ("update", "daxpy", "nstream")
POINTER_BYTES = 8
COUNTED_SAMPLES = 2


class AmbiguousLaunchesError(RunError):
    """A kernel's launches do not fall into one run per size."""


@dataclass(frozen=True)
class Traffic:
    """Bytes per pass, averaged over `passes`."""

    passes: int
    counted_read: int
    counted_written: int
    read: float
    written: float
    l2_read: float
    l2_written: float

    def share(self, read: float, written: float) -> float:
        """A surplus in one direction does not make up for a lack in the other."""
        shown = min(read, self.counted_read) + min(written, self.counted_written)
        return 100 * shown / (self.counted_read + self.counted_written)

    def percent(self) -> float:
        return self.share(self.read, self.written)

    def l2_percent(self) -> float:
        """What reached L2 and went no further."""
        return self.share(max(self.l2_read - self.read, 0), max(self.l2_written - self.written, 0))


def counted_bytes(row: Row) -> tuple[int, int]:
    """Read and written in one pass. An access of less than a sector must move a whole one, or
    a cache could serve most such accesses and the rest would still cover the bytes."""
    access = POINTER_BYTES if row["kernel"] == "latency" else int(row["random"] or SECTOR_BYTES)
    written = int(row["array_bytes"]) if row["to"] else 0
    read = int(row["bytes"]) - written
    return (
        read * max(access, SECTOR_BYTES) // access,
        written * max(access, SECTOR_BYTES) // access,
    )


def repeats_in_threads(row: Row, launch: Launch) -> bool:
    """Does one launch make all of a sample's passes, unseen by the profiler?"""
    if re.match(r"(l2|random|atomic).*-[xg]\d|chase", row["variant"]):
        return row["size"] == "L2" or "in-cache" in row["notes"].split("; ")
    return launch.loops and launch.kernel not in IN_PLACE


def steady_state(row: Row, launches: Sequence[Launch]) -> Traffic:
    """The case's last launches are its timed samples. The first of those follows the poisoning
    of the output instead of a pass, so it is left out."""
    per_sample = int(row["passes"])
    wanted = COUNTED_SAMPLES * per_sample
    passes = 0
    counts = []
    for launch in reversed(launches):
        passes += per_sample if repeats_in_threads(row, launch) else launch.grid_y
        counts.append((launch.read, launch.written, launch.l2_read, launch.l2_written))
        if passes == wanted:
            each = (sum(counter) / passes for counter in zip(*counts, strict=True))
            return Traffic(passes, *counted_bytes(row), *each)
    raise RunError(f"the last launches of {row['kernel']} do not add up to {wanted} passes")


def attribute(rows: Sequence[Row], launches: Sequence[Launch]) -> dict[tuple[str, str], Traffic]:
    """Traffic by kernel and array size. A kernel's sizes are told apart by their grids."""
    found = {}
    for kernel in {row["kernel"] for row in rows}:
        cases = [row for row in rows if row["kernel"] == kernel]
        own = [launch for launch in launches if launch.kernel == kernel]
        runs = [list(run) for _, run in groupby(own, lambda launch: launch.grid_x)]
        if len(runs) != len(cases):
            raise AmbiguousLaunchesError(
                f"{kernel} has {len(cases)} verified cases but {len(runs)} runs of launches"
            )
        for row, run in zip(cases, runs, strict=True):
            found[kernel, row["array_bytes"]] = steady_state(row, run)
    return found
