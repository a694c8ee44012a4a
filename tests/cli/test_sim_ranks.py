"""next-rank and each-rank, between real processes on simulated GPUs. The simulator ends a rank with
status 99 if it frees what is mapped, or leaves a handle open."""

import csv
import os
import re
import signal
import time

import pytest
import rank_checks as checks
from gpu_checks import BRIEFLY, assert_verified, flags
from mpi_jobs import Job
from rank_checks import jobs
from simulated import HOST_GBPS, LARGE, MEMORY_GBPS, PEER_GBPS, column, machine

PLAIN = ("--on", "each-gpu", "--size", LARGE, "--variant", "tile-256", *BRIEFLY)
READ = (*PLAIN, "--kernel", "read", "--from", "next-rank")
PUSH = (*PLAIN, "--kernel", "copy,memcpy", "--from", "own", "--to", "next-rank")
ONE_GPU_EACH = {rank: f"export CUDA_VISIBLE_DEVICES={rank}" for rank in range(4)}
visibility = pytest.mark.parametrize("given", [None, ONE_GPU_EACH], ids=["all", "own"])


@pytest.fixture
def gpus(program, tmp_path):
    return lambda **settings: Job(machine(program("polystream-sim-mpi"), **settings), tmp_path)


def numbers(rows, name):
    return pytest.approx([float(cell) for cell in column(rows, name)], rel=0.01)


def test_two_ranks_on_one_gpu_verify_every_kernel(gpus):
    rows = checks.check_every_kernel(gpus(GPUS=1), "--elements", 4099, "--variant", "tile-256")
    assert all("in-cache" in flags(row) and row["peak_gbps"] == "" for row in rows)


def test_mixed_places_verify(gpus):
    checks.check_mixed_places(gpus(GPUS=1), 16 << 10)


def test_other_ways_to_run_verify(gpus):
    checks.check_other_ways(gpus(GPUS=1), 16 << 10)


def test_on_one_gpu_the_peak_is_its_memorys(gpus):
    rows = jobs(gpus(GPUS=1)(2, *READ, "--csv").rows)
    assert 2 * [MEMORY_GBPS] == numbers(rows, "gbps")
    assert 2 * [80] == numbers(rows, "peak_percent")


@visibility
def test_a_ring_crosses_its_links(gpus, given):
    job = gpus(GPUS=3, NVLINK="direct", NVLINK_COUNT=2, NVLINK_VERSION=6)
    rows = jobs(job(3, *PUSH, "--kernel", "update", "--csv", on_rank=given).rows)
    assert_verified(rows)
    assert column(rows, "to") == 3 * ["rank1", "rank2", "rank0"]
    assert 9 * [PEER_GBPS] == numbers(rows, "link_gbps")
    assert [2 * PEER_GBPS] * 3 + [PEER_GBPS] * 3 + [2 * PEER_GBPS] * 3 == numbers(rows, "gbps")
    assert {(row["peak_gbps"], row["notes"], row["memory_bytes"]) for row in rows} == {
        ("50", "", str(64 << 20))
    }


def test_a_copy_within_the_lenders_memory_crosses_the_link(gpus):
    case = (*PLAIN[:4], *BRIEFLY, "--memory", "next-rank", "--kernel", "memcpy,latency", "--csv")
    rows = jobs(gpus(GPUS=2, NVLINK="none")(2, *case, on_rank=ONE_GPU_EACH).rows)
    assert 2 * [HOST_GBPS] == numbers(rows[:2], "link_gbps")
    assert column(rows[:2], "peak_gbps") == 2 * ["0.25"]
    assert 2 * [1000] == numbers(rows[2:], "latency_ns")


def test_a_lender_uses_the_gpu_on_which_it_runs_the_job(gpus):
    job = gpus(GPUS=4, SLOW_GPU=3, NVLINK="direct", PEERS="0-2,1-3")
    rows = jobs(job(2, *READ, "--on", "gpu2", "--csv").rows)
    assert column(rows, "on") == ["gpu0", "gpu2", "gpu1", "gpu3", "gpu2", "gpu2"]
    assert [float(row["link_gbps"] or 0) / PEER_GBPS for row in rows] == pytest.approx(
        [1, 1, 0.5, 0.5, 0, 0], rel=0.01
    )


def test_a_rank_with_fewer_gpus_lends_one_twice(gpus):
    """It is ready first, and must not wait at its gate while the other has arrays refilled."""
    case = ("--on", "all-gpus", *PLAIN[2:], "--kernel", "update", "--to", "next-rank", "--csv")
    rows = jobs(gpus(GPUS=3)(2, *case).rows)
    assert_verified(rows)
    assert [(row["on"], row["to"]) for row in rows] == [
        ("gpu0", "rank1"),
        ("gpu1", "rank1"),
        ("gpu2", "rank0"),
    ]


@visibility
def test_each_rank_reaches_every_other(gpus, given):
    job = gpus(GPUS=3, PEERS="0-1,1-2", SLOW_GPU=2, SLOW_FACTOR=0.25)
    case = (*PLAIN, "--kernel", "read", "--from", "each-rank", "--csv")
    rows = jobs(job(3, *case, on_rank=given).rows)
    rates = {row["local_rank"] + row["from"][-1]: float(row["gbps"] or 0) for row in rows}
    fast, slow = PEER_GBPS, PEER_GBPS / 4
    expected = {"01": fast, "10": fast, "12": slow, "21": slow, "02": 0, "20": 0}
    assert rates == pytest.approx(expected, rel=0.01)
    for row in (row for row in rows if row["status"] == "skipped"):
        assert "peer" in row["notes"]
        assert ("--gres-flags=allow-task-sharing" in row["notes"]) == (given is not None)


def test_a_reference_holds_each_pair_to_its_own_rate(gpus, tmp_path):
    case = (*PLAIN, "--kernel", "read", "--from", "each-rank")
    uneven = gpus(GPUS=3, SLOW_GPU=2)
    uneven(3, *case, "--output", tmp_path / "good.csv", on_rank=ONE_GPU_EACH)
    uneven(3, *case, "--expect", tmp_path / "good.csv", on_rank=ONE_GPU_EACH)


@pytest.mark.parametrize("count", [1, 2])
def test_a_lost_write_is_caught_by_the_owner(gpus, count):
    rows = jobs(gpus(GPUS=count, FAULT="drop-peer-writes")(2, *PUSH, "--csv", status=1).rows)
    assert [(row["status"], row["notes"][:10]) for row in rows] == 4 * [("failed", "wrong data")]


@pytest.mark.parametrize(
    ("fault", "statuses"),
    [
        ("nan", 2 * ["ok", "failed", "ok"]),
        ("refuse-launch", 2 * ["ok", "failed", "ok"]),
        # Rank 0's arrays were on that GPU.
        ("crash", ["skipped", "failed", "ok", "skipped", "skipped", "ok"]),
    ],
)
def test_a_rank_that_fails_hangs_nobody(gpus, fault, statuses):
    case = (*PLAIN, "--memory", "next-rank", "--kernel", "daxpy,copy", "--csv")
    rows = jobs(gpus(GPUS=3, FAULT=fault, FAULT_GPU=1)(3, *case, status=1).rows)
    assert column(rows, "status") == statuses
    assert ("on rank1, which owns the memory" in rows[0]["notes"]) == (fault == "crash")


@pytest.mark.parametrize(
    ("setting", "reasons"),
    [
        ("SIM_FEATURES=no-ipc", ["on rank1, .* refused to share device", "cannot share memory"]),
        ("SIM_FAULT=refuse-handle", ["on rank1, .* refused to open", "^$|refused to map"]),
        ("SIM_FAULT=refuse-handle SIM_FAULT_FROM=3", ["^$", "refused to open another rank's"]),
        ("SIM_FAULT=refuse-allocation", ["on rank1, .* out of memory", "^$"]),
        ("CUDA_VISIBLE_DEVICES=", ["rank1 has no GPU", "no GPU is visible"]),
    ],
)
def test_a_refusal_is_a_skip_with_its_reason(gpus, setting, reasons):
    given = {0: ONE_GPU_EACH[0], 1: f"{ONE_GPU_EACH[1]} {setting}"}
    rows = jobs(gpus(GPUS=2)(2, *READ, "--csv", on_rank=given, status=3).rows)
    for row, reason in zip(rows, reasons, strict=True):
        assert re.search(reason, row["notes"])
        assert row["status"] == ("skipped" if row["notes"] else "ok")


def test_a_signal_to_one_rank_stops_all(gpus, tmp_path):
    output = tmp_path / "rows.csv"
    job = gpus(GPUS=2)
    sweep = ("--on", "each-gpu", "--memory", "next-rank", "--size", "4K..64K:+8")
    process = job.start(2, *sweep, "--kernel", "update", *PLAIN[4:], "--output", output)
    while process.poll() is None and not (output.exists() and "all-ranks" in output.read_text()):
        time.sleep(0.02)
    os.kill(int((tmp_path / "pid1").read_text()), signal.SIGUSR1)
    job.finish(process, 128 + signal.SIGUSR1)
    assert_verified(list(csv.DictReader(output.read_text().splitlines())))


@pytest.mark.parametrize("full", [0, 1])
def test_the_budget_counts_what_a_rank_lends(gpus, full):
    """One GPU has room for either array of the larger size, and not for both."""
    given = {**ONE_GPU_EACH, full: f"{ONE_GPU_EACH[full]} SIM_USED_MEMORY=54M"}
    case = ("--on", "gpu0", "--kernel", "memcpy", "--to", "next-rank", "--size", "3M,6M", *BRIEFLY)
    rows = jobs(gpus(GPUS=2)(2, *case, "--csv", on_rank=given, status=3).rows)
    assert column(rows, "status") == ["ok", "ok", "skipped", "skipped"]
    assert "need 12 MiB" in rows[2 + full]["notes"]
    assert f"the GPU of rank{full} has 9.8" in rows[3 - full]["notes"]


@pytest.mark.parametrize("place", ["next-rank", "each-rank"])
def test_with_no_other_rank_the_status_is_3(gpus, sim, place):
    case = (*PLAIN, "--kernel", "read", "--from", place)
    alone = sim(*case)
    assert alone.status == 3
    assert "no other rank" in alone.stderr
    assert "no other rank" in gpus()(1, *case, status=3).stderr


@pytest.mark.parametrize(
    ("case", "reason"),
    [
        (("--on", "next-rank"), "expected cpu"),
        (("--on", "cpu", "--from", "next-rank"), "only to a GPU"),
        (("--backend", "managed", "--from", "next-rank"), "only device memory"),
    ],
)
def test_what_no_machine_could_run_is_refused(sim, case, reason):
    result = sim(*case, "--kernel", "read")
    assert (result.status, reason in result.stderr) == (2, True)
