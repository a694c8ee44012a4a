#!/usr/bin/env python3
"""Times each polystream-report command on large result sets, and takes its peak memory.

The sets are one real result file's rows, repeated with a little scatter. Their rates are made
up, and live only in a temporary folder.
"""

from __future__ import annotations

import argparse
import csv
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from itertools import count, groupby, islice
from pathlib import Path
from typing import Any, NamedTuple

Row = dict[str, Any]

SCRIPTS = Path(__file__).resolve().parent
SEED = SCRIPTS.parent / "tests/report/fixtures/version-1.json"
SHAPES = ("fleet-csv", "fleet-json", "file-per-host", "sweep-csv")
COMMANDS = ("plot", "html", "compare", "outliers")
SWEEP_HOSTS = 3  # the most that get pictures of their own, and the fewest that outliers judges


class Cost(NamedTuple):
    processor_seconds: float  # unlike elapsed time, nearly the same on a busy machine
    elapsed_seconds: float
    peak_mib: float


def made_up_rows(seed: list[Row], shape: str) -> Iterator[Row]:
    """A fleet repeats the cases on ever more hosts; a sweep gives three hosts ever more cases."""
    scatter = random.Random(1)
    for copy in count():
        for row in seed:
            factor = scatter.gauss(1, 0.005)
            varied = {name: row[name] * factor for name in ("gbps", "seconds") if row[name]}
            varied["host"] = f"node{copy:06}"
            if shape == "sweep-csv":
                size = (row["array_bytes"] or 0) + 8 * (copy // SWEEP_HOSTS)
                varied |= {"host": f"node{copy % SWEEP_HOSTS}", "size": size, "array_bytes": size}
            yield row | varied


def write_csv(path: Path, rows: Iterable[Row], names: list[str]) -> None:
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, names, extrasaction="ignore")
        writer.writeheader()
        writer.writerows(rows)


def write_results(folder: Path, seed: list[Row], shape: str, total: int) -> None:
    rows = islice(made_up_rows(seed, shape), total)
    names = [name for name in seed[0] if name != "sample_seconds"]
    folder.mkdir()
    if shape == "fleet-json":
        with (folder / "all.json").open("w") as file:
            file.write('{"format_version": 1, "rows": [\n')
            file.writelines(f"{',' * bool(n)}{json.dumps(row)}\n" for n, row in enumerate(rows))
            file.write("]}\n")
    elif shape == "file-per-host":
        for host, its_rows in groupby(rows, key=lambda row: row["host"]):
            write_csv(folder / f"{host}.csv", its_rows, names)
    else:
        write_csv(folder / "all.csv", rows, names)


def measure(command: str, results: Path) -> Cost:
    arguments: dict[str, list[str | Path]] = {
        "plot": ["--output", results.with_name("plots")],
        "html": ["--output", results.with_name("page.html")],
        "compare": [results],
        "outliers": [],
    }
    start = time.perf_counter()
    child = subprocess.Popen(
        [sys.executable, SCRIPTS / "polystream-report", command, results, *arguments[command]],
        stdout=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        sys.exit(f"{command} ended with status {child.returncode}")
    elapsed = time.perf_counter() - start
    return Cost(usage.ru_utime + usage.ru_stime, elapsed, usage.ru_maxrss / 1024)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=SHAPES)
    parser.add_argument("--seed", type=Path, default=SEED, help="a JSON result to repeat")
    options = parser.parse_args()
    seed = json.loads(options.seed.read_text())["rows"]
    print(f"| results | rows | {' | '.join(COMMANDS)} | longest elapsed |")
    print(f"|---|--:|{'--:|' * len(COMMANDS)}--:|")
    for shape in options.shapes:
        for total in options.rows:
            with tempfile.TemporaryDirectory() as scratch:
                results = Path(scratch, "results")
                write_results(results, seed, shape, total)
                costs = [measure(command, results) for command in COMMANDS]
            cells = " | ".join(f"{c.processor_seconds:.1f} s, {c.peak_mib:.0f} MiB" for c in costs)
            longest = max(cost.elapsed_seconds for cost in costs)
            print(f"| {shape} | {total:,} | {cells} | {longest:.1f} s |", flush=True)


if __name__ == "__main__":
    main()
