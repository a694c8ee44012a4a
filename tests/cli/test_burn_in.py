"""Burn-in: durations, windows, floors on each of them, drift and signals."""

import os
import signal
import time

import pytest
from cpu_runs import column, read_csv
from mpi_jobs import Job
from nodes import closing, jobs, metrics, report, verdicts
from simulated import MEMORY_GBPS, machine

# The simulator counts slow samples from the poisoning of an output.
WRITE = ("--kernel", "write", "--size", "256K", "--variant", "tile-256")
GPU0 = ("--on", "gpu0", *WRITE)
FLOOR = ("--min-gbps", 0.9 * MEMORY_GBPS)
# A window always has a sample, so only the number of windows depends on the real clock.
BURN_IN = ("--time", "0.6s", "--interval", "100ms")
ENDS = ["0.1", "0.2", "0.3", "0.4", "0.5", "0.6"]
ENDLESS = ("--time", "2h", "--interval", "50ms")
FIRST_SAMPLE_SLOW = {"FAULT": "slow-samples", "FAULT_COUNT": 1}


def gpus(program, **settings):
    return machine(program, FEATURES="real-time", **settings)


def windows(rows):
    return [row for row in rows if row["scope"] == "window"]


def wait_for(path, condition):
    deadline = time.monotonic() + 60
    while not (path.exists() and path.read_bytes().endswith(b"\n") and condition(read_csv(path))):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)


def assert_in_order(rows):
    """On a busy machine a sample can outlast a window, which then joins the next."""
    ends = column(rows, "elapsed_s")
    assert ends == [end for end in ENDS if end in ends] and ends[-1] == ENDS[-1]


@pytest.mark.parametrize(
    ("duration", "seconds"),
    [("90s", 90), ("30m", 1800), ("2h", 7200), ("1.5", 1.5), ("250ms", 0.25)],
)
def test_a_duration_has_its_length(sim, duration, seconds):
    def status(interval):
        return sim(*GPU0, "--time", duration, "--interval", interval, "--dry-run").status

    assert (status(seconds), status(seconds * 1.001)) == (0, 2)


@pytest.mark.parametrize("option", ["--time", "--interval"])
@pytest.mark.parametrize("bad", ["0", "-5s", "m", "1h30m", "2x", "30K", "inf", "nan", "1e999", ""])
def test_a_bad_duration_is_refused(sim, option, bad):
    result = sim(*GPU0, "--time", "2h", f"{option}={bad}", "--dry-run")
    assert (result.status, option in result.stderr) == (2, True)


def test_an_interval_needs_a_time(sim):
    result = sim(*GPU0, "--interval", "1s")
    assert (result.status, "--interval needs a --time" in result.stderr) == (2, True)


def test_each_window_is_a_row_with_telemetry_and_the_case_has_them_all(sim):
    *parts, whole = gpus(sim).rows(*GPU0, *BURN_IN)
    assert (set(column(parts, "scope")), whole["scope"], whole["elapsed_s"]) == (
        {"window"},
        "job",
        "",
    )
    assert_in_order(parts)
    assert sum(int(row["samples"]) for row in parts) == int(whole["samples"])
    assert set(column(parts, "status", "sm_mhz", "temperature_c", "case")) == {
        ("ok", "1500", "40", "1")
    }
    assert [float(row["gbps"]) for row in parts] == pytest.approx([MEMORY_GBPS] * len(parts))


def test_a_floor_applies_to_every_window_and_the_case_says_so(sim, tmp_path):
    # A window this short is one sample.
    run = (*GPU0, "--time", 1, "--interval", "1ms", *FLOOR)
    outputs = ("--output", tmp_path / "burn.csv", "--output", tmp_path / "burn.prom")
    result = gpus(sim, **FIRST_SAMPLE_SLOW)(*run, *outputs)
    first, *others, whole = jobs(read_csv(tmp_path / "burn.csv"))
    assert (first["status"], set(column(others, "status"))) == ("slow", {"ok"})
    assert (whole["status"], float(whole["gbps"])) == ("slow", pytest.approx(MEMORY_GBPS))
    words = f"slow in 1 window, first at {first['elapsed_s']} s"
    assert "under-floor" in whole["findings"] and words in whole["notes"]
    assert (result.status, words in closing(result)) == (4, True)
    assert metrics(tmp_path / "burn.prom") == (4, {"gpu0"})
    assert report("outliers", tmp_path / "burn.csv")[0] == 4


@pytest.mark.parametrize("faulty", [0, 1])
def test_a_gpu_that_fails_does_not_end_the_burn_in_of_the_others(sim, faulty):
    program = gpus(sim, FAULT="corrupt", FAULT_GPU=faulty)
    rows = program.rows("--on", "gpu0+gpu1", *WRITE, "--time", 1, "--interval", 0.1, status=1)
    *parts, whole = [row for row in rows if row["on"] == f"gpu{1 - faulty}"]
    assert (whole["status"], parts[-1]["elapsed_s"]) == ("ok", "1")


SAMPLES = ("--samples", 40)
DROOP = {"FAULT": "slow-samples", "FAULT_FROM": 31, "SLOW_FACTOR": 0.6}


@pytest.mark.parametrize(
    ("settings", "drifts"),
    [
        ({}, False),
        (DROOP, True),
        ({"SLOW_GPU": 0, "SLOW_FROM_S": 0.25, "SLOW_FACTOR": 0.6}, True),
        ({**DROOP, "SLOW_FACTOR": 0.95}, False),
        ({**DROOP, "FAULT_FROM": 15, "FAULT_COUNT": 10}, False),
        ({**DROOP, "FAULT_FROM": 1, "FAULT_COUNT": 10}, False),
    ],
)
def test_drift_is_an_end_well_under_the_start(sim, settings, drifts):
    (row,) = machine(sim, **settings).rows(*GPU0, *SAMPLES)
    assert ("drift" in row["findings"], "drift" in row["notes"]) == (drifts, drifts)


def test_drift_in_a_join_marks_the_gpu_and_the_total(sim):
    rows = machine(sim, FAULT_GPU=1, **DROOP).rows("--on", "gpu0+gpu1", *WRITE, *SAMPLES)
    assert ["drift" in row["findings"] for row in rows] == [False, True, True]


def test_drift_on_one_rank_shows_in_its_row_and_the_total(program, tmp_path):
    job = Job(machine(program("polystream-sim-mpi"), GPUS=2, FAULT_GPU=1, **DROOP), tmp_path)
    job(2, "--on", "each-gpu", *WRITE, *SAMPLES, "--output", tmp_path / "drift.csv")
    rows = read_csv(tmp_path / "drift.csv")
    assert ["drift" in row["findings"] for row in rows] == [False, True, True]


def test_ranks_have_the_same_windows_and_one_slow_rank_fails_all(program, tmp_path):
    job = Job(gpus(program("polystream-sim-mpi"), GPUS=2, SLOW_GPU=1), tmp_path)
    results = tmp_path / "burn.csv"
    job(2, "--on", "each-gpu", *WRITE, *BURN_IN, *FLOOR, "--output", results, status=4)
    assert verdicts(read_csv(results)) == {"gpu1": "faulty"}
    rows = jobs(read_csv(results))
    sound, slow = ([row for row in windows(rows) if row["rank"] == rank] for rank in "01")
    assert_in_order(sound)
    assert column(sound, "elapsed_s") == column(slow, "elapsed_s")
    assert (set(column(sound, "status")), set(column(slow, "status"))) == ({"ok"}, {"slow"})
    assert column(rows[-3:], "scope", "status") == [("job", "ok"), ("job", "slow"), ("total", "ok")]


def test_windows_are_written_as_they_end_and_a_signal_keeps_them(sim, tmp_path):
    results, program = tmp_path / "burn.csv", gpus(sim)
    process = program.start(*GPU0, *ENDLESS, "--output", results)
    try:
        wait_for(results, lambda rows: len(rows) >= 3)
    finally:
        process.send_signal(signal.SIGTERM)
    assert program.finish(process).status == 128 + signal.SIGTERM
    *parts, whole = read_csv(results)
    assert len(parts) >= 3 and set(column(parts, "scope", "status")) == {("window", "ok")}
    assert (whole["scope"], "cut-short" in whole["findings"]) == ("job", True)


def test_no_part_passes_a_burn_in_that_a_signal_ended(sim, tmp_path):
    results, program = tmp_path / "burn.csv", gpus(sim)
    process = program.start("--on", "gpu0,gpu1", *WRITE, *ENDLESS, *FLOOR, "--output", results)
    try:
        wait_for(results, lambda rows: len(rows) >= 3)
    finally:
        process.send_signal(signal.SIGTERM)
    program.finish(process)
    assert verdicts(read_csv(results)) == {"gpu0": "unknown", "gpu1": "unknown"}


def test_a_signal_to_one_rank_cuts_the_case_short_on_all(program, tmp_path):
    job = Job(gpus(program("polystream-sim-mpi"), GPUS=2), tmp_path)
    results = tmp_path / "burn.csv"
    process = job.start(2, "--on", "each-gpu", *WRITE, *ENDLESS, "--output", results)
    try:
        wait_for(results, lambda rows: len(rows) >= 4)
    finally:
        os.kill(int((tmp_path / "pid1").read_text()), signal.SIGTERM)
    job.finish(process, 128 + signal.SIGTERM)
    cases = [row for row in read_csv(results) if row["scope"] != "window"]
    assert [(row["rank"], "cut-short" in row["findings"]) for row in cases] == [
        (rank, True) for rank in ("0", "1", "")
    ]


def test_the_report_draws_a_real_burn_in(sim, tmp_path):
    results, page = tmp_path / "burn.csv", tmp_path / "page.html"
    program = gpus(sim, GPUS=2, SLOW_GPU=1, SLOW_FROM_S=0.3)
    program("--on", "all-gpus", *WRITE, *BURN_IN, "--min-peak", 99, "--output", results)
    status, drawn = report("plot", results, "-o", tmp_path, "--format", "svg")
    assert (status, "burn-in-write-gpu.svg" in drawn) == (0, True)
    assert report("html", "--check", results, "-o", page)[0] == 4
    for words in "The node fails", "Burn-in: write against time", "gpu1":
        assert words in page.read_text()
