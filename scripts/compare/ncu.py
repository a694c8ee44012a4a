"""Runs a program under Nsight Compute and reads the DRAM and L2 counters of its work kernels."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import dropwhile
from pathlib import Path
from tempfile import TemporaryDirectory

from compare.process import Output, Row, RunError, run

SECTOR_BYTES = 32
# Reads, then writes. So few counters fit one pass, so no kernel is replayed and the cache stays
# undisturbed.
DRAM = ("dram__bytes_read.sum", "dram__bytes_write.sum")
L2 = ("lts__t_sectors_srcunit_tex_op_read.sum", "lts__t_sectors_srcunit_tex_op_write.sum")
DURATION = "gpu__time_duration.sum"
OPTIONS = (
    *("--clock-control", "none", "--cache-control", "none"),
    *("--print-kernel-base", "mangled", "--csv", "--page", "raw", "--print-units", "base"),
)
WORK_KERNELS = ("--kernel-name", "regex:(tile|staged|loop|l2|random|chase)_kernel")
DRAM_OPTIONS = (*WORK_KERNELS, "--metrics", ",".join(DRAM))
LOAD_OPTIONS = ("--kernel-name", "regex:load_kernel", "--metrics", ",".join((*DRAM, DURATION)))
# polystream sizes its samples by timing its first launches. Profiled, those take milliseconds, and
# a sample would have one or two passes where it really has hundreds that overlap.
UNPROFILED_LAUNCHES = 5
L2_OPTIONS = (*WORK_KERNELS, "--metrics", ",".join(DRAM + L2), "--launch-skip", UNPROFILED_LAUNCHES)


@dataclass(frozen=True)
class Launch:
    kernel: str
    loops: bool  # repeats its passes itself, where the profiler cannot count them
    grid_x: int
    grid_y: int
    read: float
    written: float
    l2_read: float  # what the SMs asked of L2; 0 unless it was counted
    l2_written: float
    seconds: float  # 0 unless it was timed


def parse_launch(row: Row) -> Launch:
    name = row["Kernel Name"]
    (kernel, *_) = ["latency"] if "chase_kernel" in name else re.findall("([a-z]+)_operation", name)
    grid_x, grid_y, _ = map(int, re.findall(r"\d+", row["Grid Size"]))
    read, written = (float(row[counter].replace(",", "")) for counter in DRAM)
    l2_read, l2_written = (
        SECTOR_BYTES * float(row.get(counter, "0").replace(",", "")) for counter in L2
    )
    seconds = 1e-9 * float(row.get(DURATION, "0").replace(",", ""))
    return Launch(
        kernel, "loop_kernel" in name, grid_x, grid_y, read, written, l2_read, l2_written, seconds
    )


def parse(log: str) -> list[Launch]:
    """The raw page is a header, a row of units and a row per launch, among ==PROF== lines."""
    lines = dropwhile(lambda line: not line.startswith('"ID"'), log.splitlines())
    rows = list(csv.DictReader((line for line in lines if line.startswith('"')), restval=""))
    if len(rows) < 2:
        complaints = re.findall("^==(?:ERROR|WARNING)== (.*)", log, re.MULTILINE)
        raise RunError(f"ncu profiled no kernel: {' '.join(complaints)}")
    try:
        if {rows[0][counter] for counter in DRAM} != {"byte"}:
            raise ValueError("the counters are not in bytes")
        return [parse_launch(row) for row in rows[1:]]
    except (KeyError, ValueError) as error:
        raise RunError(f"ncu's output cannot be read: {error}") from error


def profile(
    program: Path, command: Sequence[object], counters: Sequence[object]
) -> tuple[Output, str]:
    """The profiled program's output, and ncu's own."""
    with TemporaryDirectory() as folder:
        log = Path(folder, "ncu.csv")
        output = run(
            program,
            [*OPTIONS, *counters, "--log-file", log, *command],
        )
        return output, log.read_text(errors="replace") if log.exists() else ""
