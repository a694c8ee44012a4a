"""BabelStream's CUDA model, reporting its best pass on a host clock."""

from collections.abc import Sequence
from pathlib import Path

from compare.contest import Contestant, Figure, Result
from compare.process import run

CLASSIC = ("copy", "mul", "add", "triad", "dot")
KERNELS = (*CLASSIC, "nstream")


def kernels_run(wanted: Sequence[str]) -> Sequence[str]:
    """It runs one kernel, its five classic ones, or all six."""
    if len(wanted) == 1:
        return wanted
    return KERNELS if "nstream" in wanted else CLASSIC


def contestant(program: Path, kernels: Sequence[str], array_bytes: int) -> Contestant:
    arguments = ["--arraysize", str(array_bytes // 8), "--csv"]
    if kernels != CLASSIC:
        arguments += ["--only", kernels[0].title() if len(kernels) == 1 else "All"]

    def measure() -> Result:
        output = run(program, arguments).checked()
        figures = {
            kernel: Figure(output.number(rf"{kernel.title()},\d+,\d+,8,") / 1e3)
            for kernel in kernels
        }
        return Result(figures, output.seconds)

    return Contestant("BabelStream", measure)
