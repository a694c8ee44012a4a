"""Floors, telemetry and locked clocks, on simulated GPUs and a fake NVML."""

import contextlib
import os
import signal
import time

import pytest
from gpu_checks import flags
from nodes import jobs, steady_node
from simulated import HOST_GBPS, LARGE, MEMORY_GBPS, column, machine

SIZED = ("--size", LARGE, "--variant", "tile-256", "--samples", 3)
COPY = ("--kernel", "copy", *SIZED)
HEALTH = ("--preset", "health", "--samples", 3)
TELEMETRY = {
    "sm_mhz": "1500",
    "memory_mhz": "1000",
    "temperature_c": "40",
    "throttle_reasons": "none",
    "ecc": "on",
    "ecc_errors": "0",
    "pcie_gen": "4",
    "pcie_width": "16",
}


def test_telemetry_is_read_under_load(sim):
    program = machine(sim, PCIE_GEN=4, PCIE_WIDTH=16)
    for case in COPY, ("--backend", "host", "--kernel", "memcpy", "--from", "cpu", *SIZED[:2]):
        (row,) = program.rows("--on", "gpu0", *case)
        assert {name: row[name] for name in TELEMETRY} == TELEMETRY
        assert (row["driver"], row["notes"]) == ("999.99.99", "")


def let_woken_threads_wait():
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    with contextlib.suppress(OSError):  # some container runtimes have only the default policy
        os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))


def test_telemetry_waits_for_a_thread_that_feeds_the_gpu(sim):
    case = ("--on", "gpu0", "--backend", "host", "--kernel", "memcpy", "--from", "cpu")
    sizes = ("--size", "4K..160K:+4K", "--samples", 1)
    rows = machine(sim).rows(*case, *sizes, preexec_fn=let_woken_threads_wait)
    assert [row["sm_mhz"] for row in rows] == 40 * [TELEMETRY["sm_mhz"]]


@pytest.mark.parametrize(
    ("settings", "option"),
    [({"NVML": "absent"}, ()), ({"NVML": "unsupported"}, ()), ({}, ("--no-telemetry",))],
)
def test_without_telemetry_the_row_is_still_measured(sim, settings, option):
    (row,) = machine(sim, **settings).rows("--on", "gpu0", *COPY, *option)
    assert float(row["gbps"]) == pytest.approx(MEMORY_GBPS, rel=0.005)
    assert {row[name] for name in [*TELEMETRY, "power_w"]} == {""}


@pytest.mark.parametrize(
    ("trouble", "notes"),
    [
        ("throttled", "overheating"),
        ("narrowed", "x8"),
        ("other-process", "another process"),
        ("ecc-errors", "the GPU has 2 uncorrected ECC errors"),
    ],
)
def test_trouble_is_said_in_plain_words_of_the_right_gpu(sim, trouble, notes):
    program = machine(sim, NVML=trouble, NVML_GPU=1, PCIE_GEN=4, PCIE_WIDTH=8)
    sound, troubled, _ = program.rows("--on", "gpu0+gpu1", *COPY)
    assert sound["notes"] == ""
    assert notes in troubled["notes"]


def test_floors_judge_each_gpu(sim):
    program = machine(sim, GPUS=2, SLOW_GPU=1, SLOW_FACTOR=0.8)
    for floor in ("--min-gbps", 0.9 * MEMORY_GBPS), ("--min-peak", 72):
        rows = jobs(program.rows("--on", "each-gpu", *COPY, *floor, status=4))
        assert column(rows, "status") == ["ok", "slow"]
        assert float(rows[1]["floor_gbps"]) == pytest.approx(0.9 * MEMORY_GBPS)


def test_a_floor_applies_to_the_link_rate(sim):
    case = ("--on", "gpu0", "--from", "cpu", *COPY, "--min-gbps", 1.5 * HOST_GBPS)
    row, _ = machine(sim).rows(*case, status=4)
    assert float(row["gbps"]) > 1.5 * HOST_GBPS


def test_min_peak_needs_a_known_peak(sim):
    row, gap = machine(sim, FEATURES="mig").rows("--on", "gpu0", *COPY, "--min-peak", 50, status=3)
    assert ("unchecked" in row["notes"], gap["findings"]) == (True, "no-reference")


@pytest.mark.parametrize(("slow_samples", "status"), [(1, 0), (3, 0), (7, 4)])
def test_the_median_decides_after_one_more_try(sim, slow_samples, status):
    program = machine(sim, FAULT="slow-samples", FAULT_COUNT=slow_samples)
    row, _ = program.rows("--on", "gpu0", *COPY, "--min-peak", 75, status=status)
    assert ("noisy" in flags(row)) == (slow_samples == 1)


@pytest.fixture
def clock_log(tmp_path):
    path = tmp_path / "clocks"
    path.touch()
    return path


def wait_for_lines(path, count):
    deadline = time.monotonic() + 30
    while len(lines := path.read_text().splitlines()) < count:
        assert time.monotonic() < deadline, lines
        time.sleep(0.02)
    return lines


@pytest.mark.parametrize(
    ("settings", "extra", "status"),
    [
        ({}, (), 0),
        ({"FAULT": "crash"}, (), 1),
        ({}, ("--min-peak", 99), 4),
        ({}, ("--output", "/dev/full", "--force", "--csv"), 1),
    ],
)
def test_clocks_are_restored_at_every_status(sim, clock_log, settings, extra, status):
    program = machine(sim, CLOCK_LOG=clock_log, **settings)
    assert program("--on", "gpu1,gpu3", *COPY, "--lock-clocks=1200", *extra).status == status
    assert clock_log.read_text() == "lock 1 1200\nlock 3 1200\nreset 1\nreset 3\n"


@pytest.mark.parametrize("name", ["SIGTERM", "SIGINT", "SIGUSR1", "SIGHUP", "SIGKILL", "SIGABRT"])
def test_clocks_are_restored_after_a_signal(sim, clock_log, name):
    case = ("--on", "gpu2", "--kernel", "read", "--size", "4K", "--time", 100)
    program = machine(sim, CLOCK_LOG=clock_log)
    process = program.start(*case, "--lock-clocks", cwd=clock_log.parent)
    wait_for_lines(clock_log, 1)
    process.send_signal(signal.Signals[name])
    assert program.finish(process, timeout=20).status != 0
    assert wait_for_lines(clock_log, 2)[1:] == ["reset 2"]


@pytest.mark.parametrize(
    ("settings", "option", "words", "log"),
    [
        ({"NVML": "no-permission"}, "--lock-clocks", "no permission", []),
        ({"NVML": "absent"}, "--lock-clocks", "NVML", []),
        ({}, "--lock-clocks=9000", "highest clock", []),
        (
            {"NVML": "no-permission", "NVML_GPU": 1},
            "--lock-clocks=900",
            "gpu1",
            ["lock 0 900", "reset 0"],
        ),
    ],
)
def test_clocks_that_cannot_be_locked_stop_the_run_first(
    sim, clock_log, settings, option, words, log
):
    result = machine(sim, CLOCK_LOG=clock_log, **settings)(
        "--on", "each-gpu", *COPY, option, "--csv"
    )
    assert (result.status, result.stdout) == (3, "")
    assert words in result.stderr
    assert clock_log.read_text().splitlines() == log


def test_clocks_are_left_alone_unless_asked_and_run(sim, clock_log):
    program = machine(sim, CLOCK_LOG=clock_log, GPUS=1)
    assert (
        program("--on", "gpu0", *COPY).status
        == program(*COPY, "--lock-clocks", "--dry-run").status
        == 0
    )
    assert clock_log.read_text() == ""


def test_a_default_size_that_shrank_into_the_cache_meets_no_expectation(sim, tmp_path):
    case = ("--on", "gpu0", "--kernel", "read", "--variant", "loop-128-x1", "--samples", 3)
    good, small = tmp_path / "good.csv", tmp_path / "small.csv"
    roomy = machine(sim, MEMORY="4M", PASS_US=1000)
    crowded = machine(sim, MEMORY="4M", USED_MEMORY="3840K", PASS_US=1000)
    assert roomy(*case, "--output", good).status == crowded(*case, "--output", small).status == 0
    row, gap = crowded.rows(*case, "--expect", good, status=3)
    assert (flags(row)[0], row["floor_gbps"]) == ("in-cache", "")
    assert (gap["status"], gap["findings"]) == ("skipped", "shrunk missing")
    assert crowded(*case, "--expect", small).status == 3
    assert roomy(*case, "--expect", small).status == 0


@pytest.mark.parametrize(("nvml", "said"), [({}, False), ({"NVML": "absent"}, True)])
def test_a_health_check_says_what_it_cannot_see_without_nvml(program, tmp_path, nvml, said):
    node = steady_node(program("polystream-steady"), tmp_path, **nvml)
    verdict = node(*HEALTH).stdout.splitlines()[-1]
    assert verdict.startswith("HEALTHY: ")
    assert ("without NVML" in verdict) == said


@pytest.mark.parametrize(("env", "is_named"), [({}, False), ({"OMP_NUM_THREADS": "1"}, True)])
def test_a_health_check_on_few_of_the_cores_says_so(program, tmp_path, env, is_named):
    line = steady_node(program("polystream-steady"), tmp_path, env=env)(*HEALTH).stdout
    assert ("% of the cores of node1" in line.splitlines()[-1]) == is_named
