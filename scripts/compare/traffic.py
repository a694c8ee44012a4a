"""Finds the launches behind a result row and sets their traffic against the counted bytes."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from compare.ncu import Launch
from compare.process import Row, RunError

IN_PLACE = ("update", "daxpy", "nstream")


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

    def percent(self) -> float:
        """A surplus in one direction does not make up for a lack in the other."""
        shown = min(self.read, self.counted_read) + min(self.written, self.counted_written)
        return 100 * shown / (self.counted_read + self.counted_written)


def steady_state(row: Row, launches: Sequence[Launch]) -> Traffic:
    """The case's last launches are its timed samples. The first of those follows the poisoning
    of the output instead of a pass, so it is left out."""
    per_sample = int(row["passes"])
    wanted = (int(row["samples"]) - 1) * per_sample
    passes, read, written = 0, 0.0, 0.0
    for launch in reversed(launches):
        passes += per_sample if launch.loops and launch.kernel not in IN_PLACE else launch.grid_y
        read += launch.read
        written += launch.written
        if passes == wanted:
            counted_written = int(row["array_bytes"]) if row["to"] else 0
            counted_read = int(row["bytes"]) - counted_written
            return Traffic(passes, counted_read, counted_written, read / passes, written / passes)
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
