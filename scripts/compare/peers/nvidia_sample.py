"""NVIDIA's random-access sample, posts/gups in NVIDIA-developer-blog/code-samples: one timed launch
of 8-byte accesses to independently drawn addresses."""

from collections.abc import Sequence
from pathlib import Path

from compare.contest import Contestant, Figure, Result
from compare.process import run

TESTS = {"read": 1, "write": 2, "update": 0}
WORD_BYTES = 8


def contestant(program: Path, kernels: Sequence[str], array_bytes: int) -> Contestant:
    """`array_bytes` is a power of two. The figures are in millions of accesses a second."""
    log_words = (array_bytes // WORD_BYTES).bit_length() - 1

    def measure() -> Result:
        outputs = {
            kernel: run(program, ["-n", log_words, "-t", TESTS[kernel]]).checked()
            for kernel in kernels
        }
        figures = {
            kernel: Figure(1000 * output.number("Result .* ="))
            for kernel, output in outputs.items()
        }
        return Result(figures, sum(output.seconds for output in outputs.values()))

    return Contestant("NVIDIA's sample", measure)
