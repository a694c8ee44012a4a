"""What the tests of CPU runs share: arguments, and machines that this one is not."""

import csv
import os
import resource
import shutil
import subprocess

import pytest

KIB, MIB, GIB = 2**10, 2**20, 2**30
# The arrays that each kernel counts, as the manual gives them.
ARRAYS = {
    "read": 1, "write": 1, "copy": 2, "mul": 2, "add": 3, "triad": 3, "quadad": 4,
    "pentad": 5, "hexad": 6, "dot": 2, "update": 2, "daxpy": 3, "nstream": 4,
}  # fmt: skip
ELEMENT_BYTES = {"double": 8, "float": 4}
RATES = ("gbps", "gbps_best", "gbps_worst", "seconds", "link_gbps", "peak_percent")
BRIEF = ("--on", "cpu", "--samples", "2")
# On one thread, so that a busy machine does not keep threads waiting for each other.
TINY = (*BRIEF, "--size", "16K", "--threads", "1")
ONE_ROW = (*TINY, "--kernel", "triad")
CPUS = sorted(os.sched_getaffinity(0))
# Waiting threads sleep, since synthetic machines have more cores than this one.
PASSIVE = {"OMP_WAIT_POLICY": "passive"}

needs_two_cpus = pytest.mark.skipif(len(CPUS) < 2, reason="needs two CPUs")


def column(rows, *names):
    return [row[names[0]] if len(names) == 1 else tuple(row[n] for n in names) for row in rows]


def flags(row):
    return row["notes"].split("; ")


def read_csv(path):
    """The rows of a file that must have one header and whole rows only."""
    with open(path, newline="", encoding="utf-8") as file:
        header, *records = csv.reader(file, strict=True)
    assert header[0] == "format_version"
    assert header not in records
    assert all(len(record) == len(header) for record in records)
    assert path.read_bytes().endswith(b"\n")
    return [dict(zip(header, record)) for record in records]


def synthetic(description):
    return {"HWLOC_SYNTHETIC": description, **PASSIVE}


# Caches so small that threads take each other's pieces of these arrays, within a node.
HELPING = synthetic("pack:2 [numa(memory=4GB)] l3:1(size=64KiB) l2:2(size=16KiB) core:1 pu:1")
HELPED = ("--threads", "3", "--elements", "800011")


def sysroot(folder, files=None, available=64 * GIB):
    """The environment in which `files` are all of /proc and /sys."""
    meminfo = f"MemTotal: {2 * available // KIB} kB\nMemAvailable: {available // KIB} kB"
    for name, text in {"proc/meminfo": meminfo, **(files or {})}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"{text}\n")
    return {"POLYSTREAM_SYSROOT": folder}


def limited(kind, most):
    """A preexec_fn that is ulimit."""
    return lambda: resource.setrlimit(kind, (most, most))


def numactl(*options):
    """A prefix that sets a memory policy."""
    command = ("numactl", *map(str, options))
    if not shutil.which("numactl") or subprocess.call([*command, "true"]) != 0:
        pytest.skip("needs numactl, and the right to set a memory policy")
    return command


def planned(program, *arguments, status=0, **options):
    """The lines of a dry run."""
    result = program(*arguments, "--dry-run", **options)
    assert result.status == status, result.stderr
    return result.stdout.splitlines()[1:]


def planned_bytes(line):
    """Per array and in all, from a dry run's line; four digits are exact."""
    units = {"B": 1, "KiB": KIB, "MiB": MIB, "GiB": GIB, "kB": 1e3, "MB": 1e6, "GB": 1e9}
    words = line.split()
    return float(words[6]) * units[words[7]], float(words[8]) * units[words[9]]


def skip_if_sanitized(program):
    if b"__asan_init" in program.path.read_bytes():
        pytest.skip("AddressSanitizer takes memory and time of its own")
