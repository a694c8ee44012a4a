"""scripts/yardstick.cu, which stands for CUB and the CUDA runtime."""

from collections.abc import Sequence
from pathlib import Path

from compare.contest import Contestant, Figure, Result
from compare.process import run


def contestant(program: Path, kernels: Sequence[str], array_bytes: int) -> Contestant:
    def measure() -> Result:
        output = run(program, ["--kernel", ",".join(kernels), "--size", array_bytes]).checked()
        # Sorted, so that each kernel keeps its fastest implementation.
        rows = sorted(output.rows(), key=lambda row: float(row["gbps"]))
        figures = {row["kernel"]: Figure(float(row["gbps"]), row["implementation"]) for row in rows}
        return Result(figures, output.seconds)

    return Contestant("CUB or runtime", measure)
