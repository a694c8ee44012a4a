"""polystream as one side of a comparison."""

from collections.abc import Callable, Sequence
from pathlib import Path

from compare.contest import Contestant, Figure, Result
from compare.process import Output, Row, run

KERNELS = (
    *("read", "write", "copy", "mul", "add", "triad", "quadad", "pentad", "hexad"),
    *("dot", "update", "daxpy", "nstream"),
)
ON_GPU = ("--backend", "device", "--on", "gpu0")


def verified_rows(output: Output) -> list[Row]:
    """The jobs that verified. One failed case does not cost the figures of the others."""
    jobs = [row for row in output.rows() if row.get("scope") == "job"]
    verified = [row for row in jobs if row["status"] == "ok"]
    if not verified:
        raise output.failure(f"measured nothing: {jobs[0]['notes']}" if jobs else "printed no rows")
    return verified


def rows(program: Path, arguments: Sequence[object]) -> list[Row]:
    return verified_rows(run(program, [*arguments, "--csv"]))


def by_kernel(row: Row) -> str:
    return row["kernel"]


def contestant(
    program: Path,
    *commands: Sequence[object],
    column: str = "gbps",
    scale: float = 1,
    item: Callable[[Row], str] = by_kernel,
    name: str = "polystream",
) -> Contestant:
    """Runs `commands` in turn; their wall times add up. Of an item's rows, the fastest counts."""

    def measure() -> Result:
        outputs = [run(program, [*command, "--csv"]) for command in commands]
        jobs = [row for output in outputs for row in verified_rows(output)]
        figures = {
            item(row): Figure(
                scale * float(row[column]),
                "; ".join(filter(None, (row["variant"], row["notes"]))),
                (float(row["gbps_q1"]), float(row["gbps_q3"])) if column == "gbps" else None,
            )
            for row in sorted(jobs, key=lambda row: float(row["gbps"] or 0))
            if row[column]
        }
        seconds = sum(output.seconds for output in outputs)
        in_cache = any("in-cache" in row["notes"] for row in jobs)
        return Result(figures, seconds, jobs[0]["device"], in_cache)

    return Contestant(name, measure)


def random_contestant(program: Path, command: Sequence[object], granule: int) -> Contestant:
    """Its figures are in millions of accesses a second."""
    return contestant(
        program, [*command, "--random", granule], column="accesses_per_second", scale=1e-6
    )
