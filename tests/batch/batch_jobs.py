"""What the tests of the batch scripts share."""

import csv
import os
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SCRIPTS = ROOT / "scripts/batch"
BUILD = ROOT / os.environ.get("POLYSTREAM_BUILD", "build")

QUICK = ["--backend", "host", "--kernel", "triad", "--size", "1M", "--samples", "2"]
# Far longer than any test waits.
LONG_SWEEP = ["--backend", "host", "--kernel", "read", "--size", "1M..2M:+4K", "--time", "0.2"]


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
