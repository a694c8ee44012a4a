"""STREAM: four kernels at a size fixed when it was built, reporting the best pass."""

from pathlib import Path

from compare.contest import Contestant, Figure, Result
from compare.process import RunError, run

LABELS = {"copy": "Copy", "mul": "Scale", "add": "Add", "triad": "Triad"}


def contestant(program: Path, array_bytes: int, threads: int) -> Contestant:
    binding = {"OMP_NUM_THREADS": str(threads), "OMP_PROC_BIND": "true", "OMP_PLACES": "threads"}

    def measure() -> Result:
        output = run(program, [], binding).checked()
        element_bytes, elements = output.number("This system uses"), output.number("Array size =")
        if (element_bytes, elements) != (8, array_bytes // 8):
            raise RunError(f"STREAM must be built for {array_bytes // 8} doubles per array")
        if output.number("Number of Threads counted =") != threads:
            raise RunError(f"STREAM did not use {threads} threads")
        if "Solution Validates" not in output.text:
            raise output.failure("did not validate")
        figures = {
            kernel: Figure(output.number(f"{label}:") / 1e3) for kernel, label in LABELS.items()
        }
        return Result(figures, output.seconds)

    return Contestant("STREAM", measure)
