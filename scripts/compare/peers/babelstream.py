"""BabelStream's CUDA model, reporting its best pass on a host clock."""

from pathlib import Path

from compare.contest import Contestant, Figure, Result
from compare.process import run

# Its versions differ in how they are asked for any other set.
KERNELS = ("copy", "mul", "add", "triad", "dot")


def contestant(program: Path, array_bytes: int) -> Contestant:
    arguments = ["--arraysize", str(array_bytes // 8), "--csv"]

    def measure() -> Result:
        output = run(program, arguments).checked()
        figures = {
            kernel: Figure(output.number(rf"{kernel.title()},\d+,\d+,8,") / 1e3)
            for kernel in KERNELS
        }
        return Result(figures, output.seconds)

    return Contestant("BabelStream", measure)
