"""What the CSV and JSON readers hand on: the cells that reports use, as text."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from ..errors import ReportError
from ..schema import ANY, COLUMNS, FORMAT_VERSION, RELEASED_KEYS

REQUIRED = [*RELEASED_KEYS, "gbps", "link_gbps", "status"]
USED = [name for name in COLUMNS if name not in ("format_version", "job_id", "memory_nodes")]
# Each cell's text in a file that lacks its column.
ABSENT = {name: COLUMNS[name]["older"] or "" for name in USED} | {"findings": ANY, "verdict": ANY}

# A record holds these, as text. `place` is "line 7" or "row 7". The decimal mark is empty where
# the file does not show which it uses.
FIELDS = [*USED, "file", "place", "decimal_mark"]
Record = tuple[str, ...]


class Dimm(NamedTuple):
    bytes: float
    type: str
    mts: float
    rated_mts: float


class Machine(NamedTuple):
    """JSON's `machine`. What is unknown is empty, or 0."""

    host: str = ""
    cpu: str = ""
    bios: str = ""
    kernel: str = ""
    governor: str = ""
    huge_pages: str = ""
    memory_remarks: str = ""
    peak_gbps: float = 0
    host_bytes: float = 0
    numa_kinds: Sequence[str] = ()
    dimms: Sequence[Dimm] = ()


class Document(NamedTuple):
    """What only JSON records about one start of polystream."""

    path: Path
    command: list[str]
    exit_status: int
    machine: Machine

    @property
    def was_stopped(self) -> bool:
        """A signal gives a status of 128 plus its number."""
        return self.exit_status > 128


def check_version(version: float, where: str) -> None:
    if version > FORMAT_VERSION:
        raise ReportError(
            f"{where}: format_version {version:g} is newer than this polystream-report reads "
            f"({FORMAT_VERSION}); use the one from the release that wrote the file"
        )
    if version != FORMAT_VERSION:
        raise ReportError(f"{where}: format_version {version:g} does not exist")


def check_columns(names: Collection[str], where: str) -> None:
    if missing := [name for name in REQUIRED if name not in names]:
        raise ReportError(
            f"{where}: columns are missing: {', '.join(missing)}; "
            "use the file as polystream wrote it"
        )
