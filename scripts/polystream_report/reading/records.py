"""What the CSV and JSON readers hand on: the cells that reports use, as text."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from ..errors import ReportError
from ..schema import ANY, COLUMNS, FORMAT_VERSION, KEYS, RELEASED_KEYS

REQUIRED = [*RELEASED_KEYS, "gbps", "link_gbps", "status"]
USED = [
    *KEYS,
    *("status", "notes", "findings", "timestamp", "label", "host", "node", "rank", "version"),
    *("gbps", "link_gbps", "latency_ns", "spread_percent", "peak_gbps", "bytes", "seconds"),
    *("gbps_best", "gbps_worst", "gbps_q1", "gbps_q3", "floor_gbps", "memory_bytes"),
    *("device", "pci_address", "variant", "array_bytes", "page_bytes"),
    *("case", "preset", "accesses_per_second"),
    *("cache_bytes", "cache_levels", "driver", "sm_mhz", "memory_mhz", "temperature_c", "power_w"),
    *("throttle_reasons", "ecc", "ecc_errors", "pcie_gen", "pcie_width"),
]
# Each cell's text in a file that lacks its column. Findings are then taken from the notes.
ABSENT = {name: COLUMNS[name]["older"] or "" for name in USED} | {"findings": ANY}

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


class Run(NamedTuple):
    """What only JSON records about one start of polystream."""

    path: Path
    command: list[str]
    exit_status: int
    machine: Machine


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
