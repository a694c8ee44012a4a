"""Runs a program under Nsight Compute and reads the DRAM counters of its work kernels."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import dropwhile
from pathlib import Path
from tempfile import TemporaryDirectory

from compare.process import Output, Row, RunError, run

READ = "dram__bytes_read.sum"
WRITTEN = "dram__bytes_write.sum"
# The two counters fit one pass, so no kernel is replayed and the cache stays undisturbed.
OPTIONS = (
    *("--clock-control", "none", "--cache-control", "none", "--metrics", f"{READ},{WRITTEN}"),
    *("--kernel-name", "regex:(tile|staged|loop)_kernel", "--print-kernel-base", "mangled"),
    *("--csv", "--page", "raw", "--print-units", "base"),
)


@dataclass(frozen=True)
class Launch:
    kernel: str
    loops: bool  # repeats its passes itself, where the profiler cannot count them
    grid_x: int
    grid_y: int
    read: float
    written: float


def parse_launch(row: Row) -> Launch:
    (kernel, *_) = re.findall("([a-z]+)_operation", row["Kernel Name"])
    grid_x, grid_y, _ = map(int, re.findall(r"\d+", row["Grid Size"]))
    read, written = (float(row[counter].replace(",", "")) for counter in (READ, WRITTEN))
    return Launch(kernel, "loop_kernel" in row["Kernel Name"], grid_x, grid_y, read, written)


def parse(log: str) -> list[Launch]:
    """The raw page is a header, a row of units and a row per launch, among ==PROF== lines."""
    lines = dropwhile(lambda line: not line.startswith('"ID"'), log.splitlines())
    rows = list(csv.DictReader((line for line in lines if line.startswith('"')), restval=""))
    if len(rows) < 2:
        complaints = re.findall("^==(?:ERROR|WARNING)== (.*)", log, re.MULTILINE)
        raise RunError(f"ncu profiled no kernel: {' '.join(complaints)}")
    try:
        if {rows[0][READ], rows[0][WRITTEN]} != {"byte"}:
            raise ValueError("the counters are not in bytes")
        return [parse_launch(row) for row in rows[1:]]
    except (KeyError, ValueError) as error:
        raise RunError(f"ncu's output cannot be read: {error}") from error


def profile(program: Path, command: Sequence[object]) -> tuple[Output, str]:
    """The profiled program's output, and ncu's own."""
    with TemporaryDirectory() as folder:
        log = Path(folder, "ncu.csv")
        output = run(program, [*OPTIONS, "--log-file", log, *command])
        return output, log.read_text(errors="replace") if log.exists() else ""
