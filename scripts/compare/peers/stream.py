"""STREAM: four kernels at a size fixed when it was built, reporting the best pass."""

from pathlib import Path

from compare.contest import Contestant, Figure, Result
from compare.process import Output, RunError, run

LABELS = {"copy": "Copy", "mul": "Scale", "add": "Add", "triad": "Triad"}


def run_on(program: Path, threads: int) -> Output:
    binding = {"OMP_NUM_THREADS": str(threads), "OMP_PROC_BIND": "true", "OMP_PLACES": "threads"}
    return run(program, [], binding).checked()


def array_bytes(program: Path, threads: int) -> int:
    """It tells its size only by running."""
    output = run_on(program, threads)
    if output.number("This system uses") != 8:
        raise RunError("STREAM must be built for doubles")
    return int(output.number("Array size =")) * 8


def contestant(program: Path, threads: int) -> Contestant:
    def measure() -> Result:
        output = run_on(program, threads)
        if output.number("Number of Threads counted =") != threads:
            raise RunError(f"STREAM did not use {threads} threads")
        if "Solution Validates" not in output.text:
            raise output.failure("did not validate")
        figures = {
            kernel: Figure(output.number(f"{label}:") / 1e3) for kernel, label in LABELS.items()
        }
        return Result(figures, output.seconds)

    return Contestant("STREAM", measure)
