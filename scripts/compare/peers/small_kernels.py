"""gpu-small-kernels from RRZE-HPC/gpu-benches: a scale kernel on doubles, launched back to back."""

import re
from pathlib import Path

from compare.contest import Contestant, Figure, Result
from compare.process import run_until

ARGUMENTS = {"stream": [], "graph": ["-graph"]}
BLOCK_SIZES = (32, 64, 128, 256, 512, 1024)
ELEMENT_BYTES = 8
# Elements per array, both arrays in kB, then whole GB/s at each block size.
LINE = re.compile(rf"^(\d+) +\d+kB((?: +\d+){{{len(BLOCK_SIZES)}}}) *$", re.MULTILINE)
# Its launches alone take minutes.
TIME_LIMIT_SECONDS = 900


def sweep(last_bytes: int) -> list[int]:
    """Its bytes per array, which grow by 6% from 32 KiB, to the first that is not under these."""
    elements = [4096]
    while elements[-1] * ELEMENT_BYTES < last_bytes:
        elements.append(elements[-1] + int(elements[-1] * 0.06))
    return [count * ELEMENT_BYTES for count in elements]


def item(array_bytes: int) -> str:
    return f"{array_bytes >> 10} KiB"


def figures_in(text: str) -> dict[str, Figure]:
    """Microseconds per launch, with the block size that is fastest."""
    figures = {}
    for line in LINE.finditer(text):
        array_bytes = int(line[1]) * ELEMENT_BYTES
        gbps, block = max(zip(map(int, line[2].split()), BLOCK_SIZES, strict=True))
        if gbps > 0:
            figures[item(array_bytes)] = Figure(2 * array_bytes / gbps / 1e3, f"block {block}")
    return figures


def contestant(program: Path, launch: str, last_bytes: int) -> Contestant:
    def is_last(text: str) -> bool:
        line = LINE.match(text)
        return line is not None and int(line[1]) * ELEMENT_BYTES >= last_bytes

    def measure() -> Result:
        output = run_until(program, is_last, ARGUMENTS[launch], TIME_LIMIT_SECONDS)
        figures = figures_in(output.text)
        if item(last_bytes) not in figures:
            raise output.failure(f"printed no figure for {last_bytes} bytes")
        return Result(figures, output.seconds)

    return Contestant("gpu-small-kernels", measure)
