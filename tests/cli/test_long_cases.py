"""A long case is checked as it goes, and keeps what it has measured. The faults and the simulator
move the clock on, so nothing here waits for it."""

import json
import signal
import statistics

import pytest
from cpu_runs import ONE_ROW, column, flags, synthetic, sysroot
from simulated import machine

HALF_AN_HOUR = ("--on", "cpu", "--kernel", "triad", "--size", "16K", "--threads", 1, "--time", 1800)
GPU_TRIAD = ("--on", "gpu0", "--kernel", "triad", "--variant", "tile-256", "--size", "64K")


@pytest.mark.parametrize("first", [20, 30, 41])
def test_a_fault_that_later_passes_overwrite_is_found_if_it_lasts_two_seconds(sim, first):
    """Twelve passes of 0.2 s each, out of eighty."""
    gpu = machine(sim, PASS_US=200000, FAULT="corrupt", FAULT_FROM=first, FAULT_COUNT=12)
    (row,) = gpu.rows(*GPU_TRIAD, "--samples", "80", "--no-telemetry", status=1)
    assert (row["status"], row["notes"].startswith("wrong data")) == ("failed", True)


def test_quartiles_are_those_of_the_samples(sim):
    gpu = machine(sim, FAULT="slow-samples", FAULT_FROM=13, SLOW_FACTOR=0.5)
    (row,) = gpu(*GPU_TRIAD, "--samples", "20", "--format", "json").json["rows"]
    rates = [row["bytes"] / seconds / 1e9 for seconds in row["sample_seconds"]]
    low, _, high = statistics.quantiles(rates, method="inclusive")
    assert (row["gbps_q1"], row["gbps_q3"]) == pytest.approx((low, high), rel=1e-4)
    assert low == pytest.approx(high / 2, rel=0.01)


@pytest.mark.parametrize("fault, samples", [("signal", 4), ("signal-and-stall", 3)])
def test_a_signal_leaves_a_row_of_the_checked_samples(faulty, tmp_path, fault, samples):
    """The signal comes in the fourth sample, which may never end."""
    path = tmp_path / "a.json"
    result = faulty(*HALF_AN_HOUR, "--output", path, env={"FAULT": fault})
    document = json.loads(path.read_text())
    assert result.status == document["exit_status"] == 128 + signal.SIGTERM
    (row,) = document["rows"]
    assert (row["status"], "cut-short" in flags(row)) == ("ok", True)
    assert row["samples"] == len(row["sample_seconds"]) == samples
    assert "cut-short" in result.stdout
    assert result.stdout.splitlines()[-1].startswith("STOPPED: signal ")


def test_a_row_that_was_cut_short_is_no_reference(faulty, tmp_path):
    path = tmp_path / "good.csv"
    assert faulty(*HALF_AN_HOUR, "--output", path, env={"FAULT": "signal"}).status == 143
    row, *_ = faulty.rows(*ONE_ROW, "--expect", path, status=3)
    assert (row["status"], row["floor_gbps"]) == ("ok", "")


def test_starved_jobs_mark_their_total_and_are_no_reference(faulty, tmp_path):
    env = {**synthetic("package:2 [numa(memory=4GB)] core:1 pu:1"), **sysroot(tmp_path)}
    join = ("--on", "numa0+numa1", "--kernel", "read", "--size", "16K", "--samples", "3")
    result = faulty(*join, "--csv", env={**env, "FAULT": "slow"})
    total = result.rows[-1]
    assert (total["scope"], "starved" in total["findings"].split()) == ("total", True)
    assert "kept the threads off their cores" in total["notes"]
    (tmp_path / "good.csv").write_text(result.stdout)
    rows = faulty.rows(*join, "--expect", tmp_path / "good.csv", env=env, status=3)
    assert [row["on"] for row in rows[3:]] == ["numa0", "numa1"]
    assert all("no-reference" in row["findings"].split() for row in rows[3:])
    assert column(rows, "scope", "floor_gbps")[2] == ("total", "")
