"""Threads, binding and pages on this machine, as the operating system sees them."""

import os
import sys
from pathlib import Path

import pytest
from cpu_runs import (
    BRIEF,
    CPUS,
    HELPING,
    ONE_ROW,
    PASSIVE,
    column,
    flags,
    needs_two_cpus,
    numactl,
    skip_if_sanitized,
    sysroot,
)

SMALL = (*BRIEF, "--kernel", "triad", "--size", "64K")
HUGE_PAGE_SETTING = Path("/sys/kernel/mm/transparent_hugepage/enabled")


def on_cpus(*cpus):
    return ("taskset", "--cpu-list", ",".join(map(str, cpus)))


def masks_during_a_pass(faulty, *arguments, env=None, prefix=()):
    """The affinity of each of two threads, which the fault holds inside a timed pass."""
    stall = {"FAULT": "stall", **(env or {})}
    with faulty.start(*SMALL, "--threads", "2", *arguments, env=stall, prefix=prefix) as process:
        try:
            assert [process.stderr.readline() for _ in range(2)] == [b"stalled\n"] * 2
            threads = sorted(map(int, os.listdir(f"/proc/{process.pid}/task")))
            # The one in between waits for signals.
            return [os.sched_getaffinity(thread) for thread in (threads[0], threads[-1])]
        finally:
            process.kill()


@pytest.mark.portable
def test_the_default_is_one_thread_per_allowed_core(polystream):
    result = polystream(*SMALL, "--format", "json").json
    machine, (row,) = result["machine"], result["rows"]
    assert machine["hardware_threads"] == len(CPUS)
    assert row["threads"] == max(1, min(machine["cores"], int(machine["cpu_quota"] or len(CPUS))))
    assert row["bind"] == "spread"


@needs_two_cpus
@pytest.mark.parametrize("env", [{}, {"OMP_PROC_BIND": "true"}, {"OMP_PLACES": "threads"}], ids=str)
def test_each_thread_has_a_cpu_of_its_own(faulty, env):
    masks = masks_during_a_pass(faulty, env=env, prefix=on_cpus(*CPUS[-2:]))
    assert sorted(map(sorted, masks)) == [[cpu] for cpu in CPUS[-2:]]


@needs_two_cpus
@pytest.mark.parametrize(
    "arguments, env", [(("--bind", "none"), {}), ((), {"OMP_PROC_BIND": "false"})]
)
def test_unbound_threads_keep_the_whole_mask(faulty, arguments, env):
    assert masks_during_a_pass(faulty, *arguments, env=env) == [set(CPUS)] * 2


def test_more_threads_than_taskset_allows_stay_inside_its_mask(faulty):
    assert masks_during_a_pass(faulty, prefix=on_cpus(CPUS[-1])) == [{CPUS[-1]}] * 2


@pytest.mark.parametrize(
    "arguments, env, threads",
    [
        ((), {}, 1),
        ((), {"OMP_PROC_BIND": "true"}, 1),
        ((), {"OMP_NUM_THREADS": "3"}, 3),
        ((), {"OMP_NUM_THREADS": "3,2", "OMP_DYNAMIC": "true"}, 3),
        ((), {"OMP_NUM_THREADS": "5", "OMP_THREAD_LIMIT": "2"}, 2),
        (("--threads", "1"), {"OMP_NUM_THREADS": "3"}, 1),
    ],
    ids=str,
)
def test_rows_report_the_threads_that_ran_on_one_cpu(polystream, arguments, env, threads):
    (row,) = polystream.rows(*SMALL, *arguments, env={**env, **PASSIVE}, prefix=on_cpus(CPUS[0]))
    assert (row["status"], row["threads"]) == ("ok", str(threads))
    assert ("oversubscribed" in flags(row)) == (threads > 1)


@pytest.mark.parametrize("setting, bind", [("true", "spread"), ("close", "close")])
def test_omp_proc_bind_still_uses_all_cores(polystream, setting, bind):
    (plain,) = polystream.rows(*SMALL)
    (bound,) = polystream.rows(*SMALL, env={"OMP_PROC_BIND": setting})
    assert (bound["threads"], bound["bind"]) == (plain["threads"], bind)


def test_more_threads_than_omp_thread_limit_are_skipped(polystream):
    rows = polystream.rows(*SMALL, "--threads", "1,2", env={"OMP_THREAD_LIMIT": 1}, status=3)
    assert column(rows, "status") == ["ok", "skipped"]
    assert rows[1]["notes"].startswith("OMP_THREAD_LIMIT allows only 1 thread; unset it")


def test_threads_run_on_small_stacks(polystream):
    skip_if_sanitized(polystream)
    shape = ("--kernel", "triad,dot,memcpy", "--size", "1M", "--memory", "cpu,cpu+own")
    env = {**HELPING, "OMP_STACKSIZE": "32K"}
    assert (
        column(polystream.rows(*BRIEF, *shape, env=env), "threads", "status") == [("4", "ok")] * 6
    )


def test_threads_that_steal_a_split_memcpy_do_not_spoil_each_others_count(polystream):
    shape = ("--on", "cpu", "--kernel", "memcpy", "--size", "1M", "--memory", "cpu+own")
    assert column(polystream.rows(*shape, "--time", "1s", env=HELPING), "status") == ["ok"]


def test_numactl_is_obeyed_and_reported(polystream):
    nodes = polystream(*ONE_ROW, "--format", "json").json["machine"]["numa_nodes"]
    node = max(node["index"] for node in nodes if node["memory_bytes"])
    (row,) = polystream.rows(*ONE_ROW, prefix=numactl("-m", node))
    assert row["memory_nodes"] == f"numa{node}"
    assert f"a memory policy is set, and the pages are on numa{node}" in flags(row)


def test_pages_are_what_was_asked_for(polystream):
    if not HUGE_PAGE_SETTING.exists() or "[never]" in HUGE_PAGE_SETTING.read_text():
        pytest.skip("this system gives no huge pages")
    normal, huge = polystream(*ONE_ROW, "--pages", "normal,huge", "--csv").rows
    assert int(normal["page_bytes"]) == os.sysconf("SC_PAGESIZE")
    if huge["status"] == "skipped":
        pytest.skip(huge["notes"])
    assert huge["page_bytes"] == HUGE_PAGE_SETTING.with_name("hpage_pmd_size").read_text().strip()


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("always madvise [never]", "huge pages are off"),
        ("", "huge pages are off"),
        ("always [madvise] never", "too few huge pages"),
        ("[always] madvise never", "too few huge pages"),
    ],
)
def test_a_row_without_its_huge_pages_blames_the_setting_only_if_that_is_off(
    polystream, tmp_path, setting, cause
):
    # 41 is PR_SET_THP_DISABLE, which outlasts exec.
    refuse = "import ctypes, os, sys; ctypes.CDLL(None).prctl(41, 1, 0, 0, 0); "
    prefix = (sys.executable, "-c", refuse + "os.execv(sys.argv[1], sys.argv[1:])")
    env = sysroot(tmp_path, {str(HUGE_PAGE_SETTING.relative_to("/")): setting})
    normal, huge = polystream(
        *ONE_ROW, "--pages", "normal,huge", "--csv", env=env, prefix=prefix
    ).rows
    assert (normal["status"], huge["status"]) == ("ok", "skipped")
    assert cause in huge["notes"]


def test_both_ways_gives_each_direction_half_of_the_threads(polystream):
    (node, *_) = polystream.rows(*ONE_ROW)[0]["memory_nodes"].split("+")
    both = ("--from", "cpu", "--to", node, "--both-ways", "--threads", "4")
    rows = polystream.rows(*BRIEF, "--kernel", "copy", "--size", "64K", *both, env=PASSIVE)
    assert column(rows[:2], "from", "to", "threads") == [("cpu", node, "2"), (node, "cpu", "2")]
    assert column(rows[2:], "scope", "threads", "status") == [("total", "4", "ok")]
