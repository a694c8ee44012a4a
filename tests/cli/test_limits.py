"""Memory and CPU limits: defaults fit them, and typed sizes are refused, never shrunk."""

import ctypes
import os
import re
import resource
from pathlib import Path

import pytest
from cpu_runs import (
    BRIEF,
    GIB,
    KIB,
    MIB,
    ONE_ROW,
    flags,
    limited,
    planned,
    planned_bytes,
    skip_if_sanitized,
    synthetic,
    sysroot,
)

CGROUP = "sys/fs/cgroup"
V2 = {"proc/self/cgroup": "0::/job/step"}
V1 = {"proc/self/cgroup": "5:memory:/job/step\n3:cpu,cpuacct:/job/step\n1:name=systemd:/other"}
# Each leaves 512 MiB.
MEMORY_LIMITS = {
    "v2": {
        **V2,
        f"{CGROUP}/job/step/memory.max": GIB,
        f"{CGROUP}/job/step/memory.current": 512 * MIB,
    },
    "v2 ancestor": {
        **V2,
        f"{CGROUP}/job/step/memory.max": "max",
        f"{CGROUP}/job/memory.max": 512 * MIB,
    },
    "v2 container": {**V2, f"{CGROUP}/memory.high": 512 * MIB},
    "v2 cached files": {
        **V2,
        f"{CGROUP}/job/memory.max": GIB,
        f"{CGROUP}/job/memory.current": GIB,
        f"{CGROUP}/job/memory.stat": f"anon 1\ninactive_file {500 * MIB}\nactive_file {12 * MIB}",
    },
    "v1": {
        **V1,
        f"{CGROUP}/memory/memory.limit_in_bytes": 2**63 - 4096,
        f"{CGROUP}/memory/job/memory.limit_in_bytes": 768 * MIB,
        f"{CGROUP}/memory/job/memory.usage_in_bytes": 256 * MIB,
    },
}
CPU_QUOTAS = {
    "v2": ({**V2, f"{CGROUP}/job/cpu.max": "200000 100000"}, 2),
    "v2 fraction": ({**V2, f"{CGROUP}/job/step/cpu.max": "350000 100000"}, 3),
    "v2 none": ({**V2, f"{CGROUP}/job/cpu.max": "max 100000"}, 8),
    "v1": (
        {
            **V1,
            f"{CGROUP}/cpu,cpuacct/cpu.cfs_quota_us": -1,
            f"{CGROUP}/cpu,cpuacct/job/cpu.cfs_quota_us": 100000,
            f"{CGROUP}/cpu,cpuacct/job/cpu.cfs_period_us": 50000,
        },
        2,
    ),
}
EIGHT_CORES = synthetic("package:1 core:8 pu:2")
HEXAD = ("--on", "cpu", "--kernel", "hexad", "--samples", "1")


def needed_and_free(notes):
    return [int(number) for number in re.findall(r"\((\d+) bytes\)", notes)]


@pytest.mark.parametrize("name", MEMORY_LIMITS)
def test_a_cgroup_memory_limit(polystream, tmp_path, name):
    env = sysroot(tmp_path, MEMORY_LIMITS[name])
    totals = [planned_bytes(line)[1] for line in planned(polystream, env=env)]
    assert len(totals) == 9
    assert 256 * MIB < max(totals) < 512 * MIB
    (row,) = polystream.rows(*HEXAD, "--size", "100M", env=env, status=3)
    needed, free = needed_and_free(row["notes"])
    assert (needed, row["status"]) == (600 * MIB, "skipped")
    assert 448 * MIB < free < 512 * MIB
    assert "cgroup" in row["notes"]


@pytest.mark.parametrize("name", CPU_QUOTAS)
def test_a_cpu_quota_sets_the_default_threads(polystream, tmp_path, name):
    files, threads = CPU_QUOTAS[name]
    env = {**sysroot(tmp_path, files), **EIGHT_CORES, "OMP_NUM_THREADS": ""}
    default, more = polystream.rows(*HEXAD, "--size", "64K", "--threads", "auto,4", env=env)
    assert (default["threads"], more["threads"]) == (str(threads), "4")
    assert "oversubscribed" not in flags(default)
    assert ("oversubscribed" in flags(more)) == (threads < 4)


def test_the_default_runs_under_ulimit_v(polystream):
    skip_if_sanitized(polystream)
    most = 400 * MIB + 10 * MIB * os.cpu_count()
    ulimit = limited(resource.RLIMIT_AS, most)
    (row,) = polystream.rows(*HEXAD, preexec_fn=ulimit)
    assert row["status"] == "ok"
    (row,) = polystream.rows(*HEXAD, "--size", most // 6, preexec_fn=ulimit, status=3)
    assert "ulimit -v" in row["notes"]


def status_at_the_last_case(faulty, *arguments, **options):
    """/proc's figures for the process, in bytes, while the fault holds it in `nstream`."""
    skip_if_sanitized(faulty)
    stall = {"FAULT": "stall", "FAULT_KERNEL": "nstream"}
    arguments = ("--on", "cpu", "--samples", "1", "--threads", "1", *arguments)
    with faulty.start(*arguments, env=stall, stdout=None, **options) as process:
        try:
            assert process.stderr.readline() == b"stalled\n"
            status = Path(f"/proc/{process.pid}/status").read_text()
        finally:
            process.kill()
    return {name: int(kib) * KIB for name, kib in re.findall(r"(\w+):\s+(\d+) kB", status)}


def test_peak_memory_is_the_widest_case_plus_64_mib(faulty):
    lists = ("--kernel", "read,hexad,nstream", "--size", "40M,32M", "--variant", "scalar")
    assert 240 * MIB <= status_at_the_last_case(faulty, *lists)["VmHWM"] <= (240 + 64) * MIB


@pytest.mark.parametrize("form", ["table", "csv", "json"])
def test_memory_does_not_grow_in_a_sweep(faulty, form):
    def peak(cases):
        sweep = ("--kernel", "copy,nstream", "--elements", f"1..{cases}:+1", "--pages", "normal")
        return status_at_the_last_case(faulty, *sweep, "--format", form)["VmHWM"]

    assert peak(400) < peak(10) + MIB


def test_lock_memory_locks_every_array(faulty):
    most = resource.getrlimit(resource.RLIMIT_MEMLOCK)[0]
    if os.geteuid() != 0 and 0 <= most < 8 * MIB:
        pytest.skip("ulimit -l is too low")
    arrays = ("--kernel", "nstream", "--size", "1M")
    assert status_at_the_last_case(faulty, *arrays)["VmLck"] == 0
    assert status_at_the_last_case(faulty, *arrays, "--lock-memory")["VmLck"] >= 3 * MIB


def test_lock_memory_names_the_limit_that_forbids_it(polystream):
    def lower_the_limit_for_root_too():
        pr_capbset_drop, cap_ipc_lock = 24, 14
        ctypes.CDLL(None).prctl(pr_capbset_drop, cap_ipc_lock, 0, 0, 0)
        limited(resource.RLIMIT_MEMLOCK, 64 * KIB)()

    arguments = (*ONE_ROW, "--lock-memory")
    (row,) = polystream.rows(*arguments, preexec_fn=lower_the_limit_for_root_too, status=3)
    assert "ulimit -l is 64 KiB" in row["notes"]


def test_an_impossible_size_is_refused_with_the_bytes(polystream):
    (row,) = polystream.rows(*BRIEF, "--kernel", "hexad", "--size", "1P", status=3)
    assert needed_and_free(row["notes"])[0] == 6 * 2**50
