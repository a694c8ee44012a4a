"""What a suite is told to measure."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Settings:
    polystream: Path
    kernels: Sequence[str]
    cpus: Sequence[int]
    likwid_iterations: int | None

    def kernels_among(self, available: Iterable[str]) -> list[str]:
        return [kernel for kernel in available if kernel in self.kernels]
