"""CSV files that keep each row as it is measured."""

import csv
import time
from collections.abc import Mapping
from pathlib import Path


def file_stem(folder: Path, kind: str) -> Path:
    """A name of this run's own, so that no earlier result is overwritten."""
    folder.mkdir(parents=True, exist_ok=True)
    while True:
        stem = time.strftime(f"{kind}-%Y%m%dT%H%M%SZ", time.gmtime())
        if not any(folder.glob(f"{stem}*")):
            return folder / stem
        time.sleep(0.2)


def append(path: Path, row: Mapping[str, object]) -> None:
    with path.open("a", newline="") as file:
        writer = csv.DictWriter(file, list(row))
        if file.tell() == 0:
            writer.writeheader()
        writer.writerow(
            {name: f"{cell:.6g}" if isinstance(cell, float) else cell for name, cell in row.items()}
        )
