"""gpu-l2-cache from RRZE-HPC/gpu-benches: the best of eleven runs at each size of a fixed sweep."""

import re
from pathlib import Path

from compare.contest import Contestant, Figure, Result
from compare.process import run_until

LINE = re.compile(r"^ *\d+ kB +(\d+) kB +\d+ms +[\d.]+% +([\d.]+) GB/s", re.MULTILINE)


def contestant(program: Path, array_bytes: int) -> Contestant:
    def figure_in(text: str) -> Figure | None:
        """At the first size that is not under ours."""
        reached = (line for line in LINE.finditer(text) if int(line[1]) << 10 >= array_bytes)
        return next((Figure(float(line[2]), f"{line[1]} KiB") for line in reached), None)

    def measure() -> Result:
        # It takes no options, and its sweep goes on to gigabytes.
        output = run_until(program, lambda line: figure_in(line) is not None)
        figure = figure_in(output.text)
        if figure is None:
            raise output.failure(f"printed no figure for {array_bytes} bytes")
        return Result({"read": figure}, output.seconds)

    return Contestant("gpu-l2-cache", measure)
