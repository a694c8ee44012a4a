"""polystream-mpi: how ranks agree, divide a machine and are reported."""

import csv
import json
import os
import re
import shlex
import signal
import time

import pytest
from gpu_checks import BRIEFLY, assert_verified, flags
from machines import Node, Package, described
from mpi_jobs import Job
from nodes import CORE, jobs, steady_node
from simulated import LARGE, MEMORY_GBPS, column, machine

CPU_READ = ("--on", "cpu", "--kernel", "read", "--size", "64K", *BRIEFLY)
GPU_READ = ("--kernel", "read", "--size", LARGE, "--variant", "tile-256", *BRIEFLY)
EACH_GPU = ("--on", "each-gpu", *GPU_READ)


@pytest.fixture
def cpus(program, tmp_path):
    return Job(program("polystream-mpi", {"CUDA_VISIBLE_DEVICES": ""}), tmp_path)


@pytest.fixture
def gpus(program, tmp_path):
    return lambda **settings: Job(machine(program("polystream-sim-mpi"), **settings), tmp_path)


def with_arguments(*words):
    return f'set -- "$@" {shlex.join(words)}'


def test_every_rank_has_a_row_and_all_have_a_total(cpus):
    *ranks, total = rows = cpus(3, *CPU_READ, "--csv").rows
    assert_verified(rows)
    assert column(rows, "rank") == ["0", "1", "2", ""]
    assert (total["scope"], total["on"], total["joined"]) == ("total", "all-ranks", "all-ranks")
    assert int(total["bytes"]) == sum(int(row["bytes"]) * int(row["passes"]) for row in ranks)
    assert int(total["threads"]) == sum(int(row["threads"]) for row in ranks)
    assert set(column(rows, "samples")) == {"2"}


def test_ranks_divide_the_cores_and_beyond_them_share(cpus, polystream):
    cores = int(polystream.rows(*CPU_READ)[0]["threads"])
    if not 2 <= cores <= 16:
        pytest.skip("needs 2 to 16 cores")
    *ranks, total = cpus(2, *CPU_READ, "--csv").rows
    assert int(total["threads"]) == cores
    assert not any("oversubscribed" in flags(row) for row in ranks)
    *ranks, _ = cpus(2 * cores, *CPU_READ, "--csv").rows
    assert all(row["threads"] == "1" and "oversubscribed" in flags(row) for row in ranks)


@pytest.mark.parametrize(
    ("extra", "status"),
    [
        (("--on", "gpu0"), 3),
        (("--size", "12x"), 2),
        (("--output", "/no/such/folder/rows.csv"), 1),
    ],
)
def test_all_ranks_leave_with_one_status_and_one_message(cpus, extra, status):
    result = cpus(2, *CPU_READ[2:], *extra, status=status)
    assert result.stderr.count("polystream: ") == 1


def test_a_floor_missed_by_one_rank_is_everyones_status(gpus):
    floor = {1: with_arguments("--min-gbps", "1e6")}
    rows = gpus(GPUS=3)(3, *EACH_GPU, "--csv", on_rank=floor, status=4).rows
    assert column(jobs(rows), "status") == ["ok", "slow", "ok", "ok"]


@pytest.mark.parametrize(
    "other", [("--type", "float"), ("--stride", "8,16"), ("--dry-run",), ("--nonsense",)]
)
def test_ranks_with_different_options_are_refused(cpus, other):
    result = cpus(2, *CPU_READ, on_rank={1: with_arguments(*other)}, status=2)
    assert ("--nonsense" if "--nonsense" in other else "same options") in result.stderr


def test_the_wrong_launcher_is_named(program):
    env = {"SLURM_STEP_NUM_TASKS": 4, "UCX_TLS": "self,sm", "ASAN_OPTIONS": "detect_leaks=0"}
    isolated = {"OMPI_MCA_ess_singleton_isolated": 1, "OMPI_MCA_btl": "self", "OMPI_MCA_pml": "ob1"}
    result = program("polystream-mpi")(*CPU_READ, env={**env, **isolated})
    assert (result.status, "MPI joined none" in result.stderr) == (1, True)


@pytest.mark.parametrize("rank", [0, 1])
def test_a_signal_to_one_rank_stops_all_and_keeps_the_rows(cpus, tmp_path, rank):
    output = tmp_path / "rows.json"
    sweep = ("--on", "cpu", "--kernel", "read", "--size", "4K..4M:+4K", "--time", 0.05)
    process = cpus.start(2, *sweep, "--output", output)
    while process.poll() is None and not (output.exists() and "all-ranks" in output.read_text()):
        time.sleep(0.02)
    os.kill(int((tmp_path / f"pid{rank}").read_text()), signal.SIGUSR1)
    cpus.finish(process, 128 + signal.SIGUSR1)
    document = json.loads(output.read_text())
    assert document["exit_status"] == 128 + signal.SIGUSR1
    assert len(document["rows"]) % 3 == 0 < len(document["rows"])


def test_ranks_divide_the_gpus(gpus):
    rows = gpus(GPUS=4)(2, "--on", "each-gpu,all-gpus", *GPU_READ, "--csv").rows
    assert_verified(rows)
    assert column(rows, "on") == [
        *("gpu0", "gpu2", "all-ranks", "gpu1", "gpu3", "all-ranks"),
        *("gpu0", "gpu1", "gpu0+gpu1", "gpu2", "gpu3", "gpu2+gpu3", "all-ranks"),
    ]
    assert float(rows[2]["gbps"]) == pytest.approx(2 * MEMORY_GBPS, rel=0.01)
    assert float(rows[-1]["gbps"]) == pytest.approx(4 * MEMORY_GBPS, rel=0.01)
    assert set(column(rows, "notes")) == {""}


def test_gpus_that_the_launcher_divided_stay_so(gpus):
    given = {rank: f"export CUDA_VISIBLE_DEVICES={3 - rank}" for rank in range(2)}
    *ranks, _ = gpus()(2, "--on", "gpu0", *GPU_READ, "--csv", on_rank=given).rows
    assert column(ranks, "pci_address") == ["0000:e4:00.0", "0000:e3:00.0"]
    assert column(ranks, "notes") == ["", ""]


def test_ranks_beyond_the_gpus_share_them(gpus):
    job = gpus(GPUS=2)
    *ranks, _ = job(3, *EACH_GPU, "--csv").rows
    assert column(ranks, "on") == ["gpu0", "gpu0", "gpu1"]
    assert column(ranks, "notes") == ["oversubscribed", "oversubscribed", ""]
    *ranks, _ = job(2, "--on", "gpu1", *GPU_READ, "--csv").rows
    assert [(row["on"], row["notes"]) for row in ranks] == 2 * [("gpu1", "oversubscribed")]
    rows = job(2, "--on", "gpu1", "--kernel", "read", "--size", "40M", "--csv", status=3).rows
    assert "free for this rank" in rows[0]["notes"]


@pytest.mark.parametrize("bare", [0, 1])
def test_a_rank_with_no_gpu(gpus, bare):
    job = gpus(GPUS=1)
    hidden = {bare: "export CUDA_VISIBLE_DEVICES="}
    *_, first, second, total = job(2, *CPU_READ[2:], "--csv", on_rank=hidden).rows
    assert [row["status"] == "skipped" for row in (first, second)] == [bare == 0, bare == 1]
    assert (total["status"], flags(total)[-1]) == ("ok", "1 of 2 jobs ran")
    assert "no GPU is visible" in job(2, *EACH_GPU, on_rank=hidden, status=3).stderr


@pytest.mark.parametrize("fault", ["nan", "crash"])
def test_a_rank_that_fails_is_named_and_hangs_no_other(gpus, tmp_path, fault):
    job = gpus(GPUS=3, FAULT=fault, FAULT_GPU=1)
    case = ("--on", "each-gpu", "--kernel", "read,copy", *GPU_READ[2:])
    table = job(3, *case, "--output", tmp_path / "rows.csv", status=1).stdout
    rows = csv.DictReader((tmp_path / "rows.csv").read_text().splitlines())
    first, second = ["ok", "failed", "ok", "failed"], ["ok", "skipped", "ok", "ok"]
    assert column(rows, "status") == first + (second if fault == "crash" else first)
    assert named(table) == [("gpu1", "(rank 1, 0000:e2:00.0)")]


def test_ranks_with_different_machines(program, tmp_path):
    two_sockets = f"export HWLOC_SYNTHETIC='pack:2 [numa(memory=4GB)] {CORE}'"
    one_socket = f"export HWLOC_SYNTHETIC='pack:1 [numa(memory=4GB)] {CORE}'"
    machines = {
        0: f"{one_socket} CUDA_VISIBLE_DEVICES=0",
        1: f"{two_sockets} CUDA_VISIBLE_DEVICES=1,2,3",
    }
    job = Job(steady_node(program("polystream-steady-mpi"), tmp_path), tmp_path)
    rows = job(2, "--preset", "health", *BRIEFLY, "--csv", on_rank=machines).rows
    reads = [
        row for row in rows if row["kernel"] == "read" and row["uuid"] and row["status"] == "ok"
    ]
    assert len(set(column(reads, "uuid"))) == len(reads) == 4
    assert column([row for row in rows if row["scope"] == "part"], "verdict") == 6 * ["ok"]


def test_a_gpu_missing_from_a_shared_node_is_found(gpus, program, tmp_path):
    good = tmp_path / "good.csv"
    machine(program("polystream-sim"), GPUS=4)(*EACH_GPU, "--output", good)
    gpus(GPUS=4)(2, *EACH_GPU, "--expect", good)
    assert "gpu3" in gpus(GPUS=3)(2, *EACH_GPU, "--expect", good, status=3).stderr


def named(table):
    return re.findall(r"^(?:SLOW|FAILED) (gpu\d) of .*?(\(.*?\))", table, re.MULTILINE)


def test_the_slow_gpu_of_eight_is_named_and_no_other(gpus):
    table = gpus(GPUS=8, SLOW_GPU=5, SLOW_FACTOR=0.85)(8, *EACH_GPU).stdout
    assert named(table) == [("gpu5", "(rank 5, 0000:e6:00.0)")]
    assert named(gpus(GPUS=2)(2, *EACH_GPU).stdout) == []


def test_a_slow_link_is_named(gpus):
    job = gpus(GPUS=4, SLOW_GPU=3, SLOW_FACTOR=0.5)
    upload = ("--on", "each-gpu", "--kernel", "memcpy", "--from", "cpu", "--size", LARGE, *BRIEFLY)
    assert named(job(2, *upload).stdout) == [("gpu3", "(rank 1, 0000:e4:00.0)")]


def test_a_total_of_ranks_that_share_a_processor_says_so(gpus, tmp_path):
    gpus(GPUS=1)(2, *EACH_GPU, "--output", tmp_path / "rows.csv")
    *_, total = csv.DictReader((tmp_path / "rows.csv").read_text().splitlines())
    assert "oversubscribed" in flags(total)


def test_ranks_that_take_turns_on_a_core_do_not_add_up(cpus):
    one_core = f"taskset -pc {min(os.sched_getaffinity(0))} $$ > /dev/null"
    case = ("--on", "cpu", "--kernel", "read", "--size", "16K", "--samples", 5, "--format", "json")
    *ranks, total = cpus(4, *case, on_rank=dict.fromkeys(range(4), one_core)).json["rows"]
    # A rank times only its own turn. The machine's clock, which all share, runs through all turns,
    # so it is strictly longer than any of them.
    for sample, interval in enumerate(total["sample_seconds"]):
        turns = [row["sample_seconds"][sample] * row["passes"] for row in ranks]
        assert interval > max(turns) * (1 + 1e-6)


def test_ranks_of_one_node_need_one_expect_file(gpus, program, tmp_path):
    good = tmp_path / "good.csv"
    machine(program("polystream-sim"), GPUS=2)(*EACH_GPU, "--output", good)
    one = {1: with_arguments("--expect", str(good))}
    assert "different --expect" in gpus(GPUS=2)(2, *EACH_GPU, on_rank=one, status=2).stderr


def on_machine(program, folder, *packages):
    env = {"CUDA_VISIBLE_DEVICES": "", **described(folder, *packages)}
    return Job(program("polystream-mpi", env), folder)


def test_ranks_under_one_cache_are_judged_by_what_they_use_together(program, tmp_path):
    ranks = on_machine(program, tmp_path, Package(4, [Node(0)], l2=16384, l3=256 << 10))
    rows = ranks(4, *CPU_READ[:4], *BRIEFLY, "--size", "1016K,1M", "--csv").rows
    assert ["in-cache" in flags(row) for row in rows] == 5 * [True] + 5 * [False]


@pytest.mark.parametrize(("size", "status"), [("1900M", 0), ("2100M", 3)])
def test_the_ranks_of_a_node_share_its_memory(program, tmp_path, size, status):
    """Two ranks on each 4 GiB node. The nodes beside them add memory, but no room for these."""
    sockets = [Package(2, [Node(n), Node(n + 2, 64 << 30, "HBM")]) for n in (0, 1)]
    arguments = ("--on", "each-numa", "--kernel", "read", "--size", size, "--dry-run")
    plan = on_machine(program, tmp_path, *sockets)(4, *arguments, status=status).stdout
    assert ("numa0 has 2 GiB" in plan) == (status == 3)
