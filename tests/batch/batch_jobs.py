"""What the tests of the batch scripts share."""

import csv
import os
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SCRIPTS = ROOT / "scripts/batch"
BUILD = ROOT / os.environ.get("POLYSTREAM_BUILD", "build")

QUICK = ["--backend", "host", "--kernel", "triad", "--size", "1M", "--samples", "2"]
# The status of a run that misses its floor is 5 if other work on this machine may be the cause.
MISSED = (4, 5)
# Far longer than any test waits.
LONG_SWEEP = ["--backend", "host", "--kernel", "read", "--size", "1M..2M:+4K", "--time", "0.2"]
SWEEP_KIB = range(1024, 1024 + 20 * 4, 4)
SHORT_SWEEP = [
    *("--backend", "host", "--kernel", "read", "--time", "0.2", "--threads", "1"),
    *("--size", ",".join(f"{kib}K" for kib in SWEEP_KIB)),
]


def environment(**variables):
    """The scripts find the programs on PATH, as they do once installed."""
    return {**os.environ, "PATH": f"{BUILD}:{os.environ['PATH']}", **variables}


def rows_of(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)


def wait_for_rows(path, count):
    wait_until(lambda: path.exists() and len(rows_of(path)) >= count)


def assert_whole_rows(path, at_least):
    rows = rows_of(path)
    assert len(rows) >= at_least
    assert path.read_text().endswith("\n")
    assert all(row["status"] == "ok" and None not in row.values() for row in rows)


def assert_resumed(path, earlier, rows_per_case=1):
    """The short sweep was finished after the `earlier` rows, with every case exactly once."""
    rows = rows_of(path)
    assert len(earlier) < len(rows)
    assert rows[: len(earlier)] == earlier
    sizes = [int(row["size"]) for row in rows]
    assert sizes == [kib * 1024 for kib in SWEEP_KIB for _ in range(rows_per_case)]
