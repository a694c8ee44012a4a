"""What the CSV and JSON readers hand on: cells as text, and where they came from."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from polystream_report.columns import FORMAT_VERSION, REQUIRED
from polystream_report.errors import ReportError

# Text takes many times the memory of typed columns, so it is converted this many rows at a time.
BLOCK_ROWS = 10_000


@dataclass
class Block:
    path: Path
    position_word: str  # "line" or "row"
    decimal_mark: str = "."  # empty when the file does not show which it uses
    rows: list[Sequence[str]] = field(default_factory=list)  # cells in the order of COLUMNS
    positions: list[int] = field(default_factory=list)

    def where(self, index: int) -> str:
        return f"{self.path}: {self.position_word} {self.positions[index]}"


@dataclass(frozen=True)
class Run:
    """What only JSON records about a run."""

    path: Path
    command: list[str]
    exit_status: int


def check_version(version: float, where: str) -> None:
    if version > FORMAT_VERSION:
        raise ReportError(
            f"{where}: format_version {version:g} is newer than this polystream-report reads "
            f"({FORMAT_VERSION}); use the one from the release that wrote the file"
        )
    if version != FORMAT_VERSION:
        raise ReportError(f"{where}: format_version {version:g} does not exist")


def check_columns(names: Collection[str], where: str) -> None:
    missing = [name for name in REQUIRED if name not in names]
    if missing:
        raise ReportError(f"{where}: columns are missing: {', '.join(missing)}")
