"""--resume: every case exactly once, and one verdict over all the runs."""

import contextlib
import os
import random
import shutil
import signal
import time
from pathlib import Path

import pytest
from cpu_runs import BRIEF, column, read_csv, synthetic
from mpi_jobs import Job
from nodes import closing, driver_files, jobs, metrics, steady_node, verdicts
from saved_files import as_csv
from simulated import MEMORY_GBPS, machine

RELEASED = Path(__file__).parent / "fixtures/version-1-simulated.csv"
READ = ("--kernel", "read", "--variant", "tile-256", "--samples", 2)
CASE = (*READ, "--size", "256K")
SIZES = [4096 * n for n in range(1, 61)]
SWEEP = (*READ, "--size", ",".join(map(str, SIZES)))
HEALTH = ("--preset", "health", "--samples", 3)
ENDLESS = ("--kernel", "read", "--variant", "tile-256", "--size", "256K", "--on", "gpu0")


@pytest.fixture
def results(tmp_path):
    return tmp_path / "results.csv"


@pytest.fixture
def resume(results):
    return ("--output", results, "--resume")


def lines_in(path):
    return path.read_bytes().count(b"\n") if path.exists() else 0


def wait_for_lines(path, count, process):
    deadline = time.monotonic() + 60
    while lines_in(path) < count and process.poll() is None:
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.002)


def kill_ten_times(results, start, kill, rows_per_case):
    chance = random.Random(12)
    for cases in sorted(chance.sample(range(len(SIZES) - 5), 10)):
        process = start()
        wait_for_lines(results, max(cases * rows_per_case, lines_in(results)) + 1, process)
        time.sleep(chance.uniform(0, 0.02))
        kill(process)
        assert len(read_csv(results)) % rows_per_case == 0


def assert_each_once(results, runners):
    assert column(read_csv(results), "size", "on", "status") == [
        (str(size), on, "ok") for size in SIZES for on in runners
    ]


def test_a_sweep_that_is_killed_again_and_again_has_every_case_once(sim, results, resume):
    program, sweep = machine(sim, FEATURES="real-time"), ("--on", "gpu0+gpu1", *SWEEP, *resume)

    def kill(process):
        process.kill()
        program.finish(process)

    kill_ten_times(results, lambda: program.start(*sweep), kill, 3)
    assert program(*sweep).status == 0
    assert_each_once(results, ["gpu0", "gpu1", "gpu0+gpu1"])


def test_the_same_under_mpi(program, tmp_path, results, resume):
    no_grace = program("polystream-sim-mpi", {"OMPI_MCA_odls_base_sigkill_timeout": 0})
    job = Job(machine(no_grace, GPUS=2, FEATURES="real-time"), tmp_path)
    sweep = ("--on", "each-gpu", *SWEEP, *resume)

    def kill(process):
        for path in tmp_path.glob("pid?"):
            if not (tmp_path / f"status{path.name[-1]}").exists():
                with contextlib.suppress(ProcessLookupError):
                    os.kill(int(path.read_text()), signal.SIGKILL)
        job.program.finish(process)
        for path in [*tmp_path.glob("pid?"), *tmp_path.glob("status?")]:
            path.unlink()

    kill_ten_times(results, lambda: job.start(2, *sweep), kill, 3)
    job(2, *sweep)
    assert_each_once(results, ["gpu0", "gpu1", "all-ranks"])


def test_another_label_is_not_done(sim, results, resume):
    for label in "a", " a, b ", "a", "", " a, b ", "":
        assert machine(sim)("--on", "gpu0", *CASE, "--label", label, *resume).status == 0
    assert column(read_csv(results), "label") == ["a", " a, b ", ""]


def test_another_number_of_ranks_is_not_done_and_its_failures_do_not_count(
    program, tmp_path, results, resume
):
    def run(ranks, status=0, **settings):
        job = Job(machine(program("polystream-sim-mpi"), GPUS=3, **settings), tmp_path)
        job(ranks, "--on", "gpu0", *CASE, *resume, status=status)

    run(2, 1, FAULT="corrupt")
    for ranks in 3, 1, 3, 1:
        run(ranks)
    run(2, 1)
    assert column(read_csv(results), "rank") == ["0", "1", "", "0", "1", "2", "", "0"]


def test_another_thread_count_is_not_done(polystream, results, resume):
    for threads in "2", "1,2,3", "3,1":
        case = (*BRIEF, "--kernel", "read", "--size", "16K", "--threads", threads)
        assert polystream(*case, *resume, env={"OMP_WAIT_POLICY": "passive"}).status == 0
    assert column(read_csv(results), "threads") == ["2", "1", "3"]


def test_a_default_thread_count_is_done_on_a_node_with_other_cores(polystream, results, resume):
    for cores in 3, 2:
        node = synthetic(f"pack:1 core:{cores} pu:1")
        assert (
            polystream(*BRIEF, "--kernel", "read", "--size", "16K", *resume, env=node).status == 0
        )
    assert column(read_csv(results), "threads") == ["3"]


def test_a_case_that_is_listed_twice_is_done_twice(sim, results, resume):
    for places in "gpu0", "gpu0,gpu1,gpu0", "gpu0,gpu1,gpu0":
        machine(sim)("--on", places, *CASE, *resume)
    assert column(read_csv(results), "on") == ["gpu0", "gpu1", "gpu0"]


def interrupt(program, results, resume, number, *arguments):
    process = program.start(*ENDLESS, "--time", "2h", "--interval", "20ms", *arguments, *resume)
    try:
        wait_for_lines(results, 3, process)
    finally:
        process.send_signal(number)
    program.finish(process)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_case_that_was_cut_short_runs_again(sim, results, resume, number):
    interrupt(machine(sim), results, resume, number)
    before = read_csv(results)
    assert ("cut-short" in before[-1]["findings"]) == (number == signal.SIGTERM)
    for _ in range(2):
        assert machine(sim)(*ENDLESS, "--samples", 2, *resume).status == 0
    *kept, added = read_csv(results)
    assert (kept, added["scope"], added["findings"]) == (before, "job", "")


def test_the_slow_windows_of_an_interrupted_burn_in_still_count(sim, results, resume):
    floor = ("--min-gbps", 0.9 * MEMORY_GBPS)
    interrupt(machine(sim, SLOW_GPU=0), results, resume, signal.SIGKILL, *floor)
    for _ in range(2):
        assert machine(sim)(*ENDLESS, "--samples", 2, *floor, *resume).status == 4
    assert "slow in a window of an interrupted run" in jobs(read_csv(results))[-1]["notes"]


@pytest.mark.parametrize(
    ("settings", "floor", "status", "words"),
    [
        ({}, (), 0, "1 by an earlier run"),
        ({"FAULT": "corrupt"}, (), 1, "read on gpu0"),
        ({"SLOW_GPU": 0}, ("--min-peak", 70), 4, "FAILED: gpu0 is slow in read"),
        ({"NVML": "ecc-errors"}, ("--min-peak", 70), 4, "uncorrected errors"),
    ],
)
def test_earlier_rows_count_in_the_status(sim, tmp_path, resume, settings, floor, status, words):
    assert machine(sim, **settings)("--on", "gpu0", *CASE, *floor, *resume).status == status
    prom = tmp_path / "run.prom"
    result = machine(sim)("--on", "gpu0,gpu1", *CASE, *floor, *resume, "--output", prom)
    assert (result.status, metrics(prom)[0]) == (status, status)
    assert words in closing(result)


def test_earlier_rows_are_held_to_a_new_floor_and_the_file_gets_the_verdict(sim, results, resume):
    assert machine(sim)("--on", "gpu0", *CASE, *resume).status == 0
    for floor, status in (90, 4), (90, 4), (70, 0):
        assert machine(sim)("--on", "gpu0", *CASE, "--min-peak", floor, *resume).status == status
    assert column(read_csv(results), "verdict") == ["", "faulty", "ok"]


def test_a_verdict_is_resumed_only_on_its_own_node(sim, results, resume):
    def run(node, *floor, **settings):
        program = machine(sim, **settings)
        return program("--on", "gpu0", *CASE, *floor, *resume, env={"SLURMD_NODENAME": node})

    assert run("n1", FAULT="corrupt").status == 1
    elsewhere = run("n2")
    assert (elsewhere.status, "of n1" in closing(elsewhere)) == (1, True)
    assert run("n2", "--min-peak", 70).status == 0
    assert run("n3", "--min-peak", 70, SLOW_GPU=0).status == 4
    assert column(jobs(read_csv(results)), "node") == ["n1", "n2", "n3"]


@pytest.mark.parametrize(
    ("first", "second", "runs_again"),
    [
        ("--samples 1", "--time 0.05", True),
        ("--samples 1", "--samples 2", True),
        ("--samples 1", "", True),
        ("--time 0.02", "--time 0.05", True),
        ("--time 0.05", "--time 0.05 --interval 0.02", True),
        ("--time 0.05 --interval 0.02", "--time 0.05 --interval 0.02", False),
        ("--time 0.05", "--time 0.02", False),
        ("--samples 3", "--samples 2", False),
        ("", "", False),
    ],
)
def test_a_row_counts_only_if_it_was_sampled_as_asked(
    sim, results, resume, first, second, runs_again
):
    for sampling in first, second:
        assert machine(sim)(*ENDLESS, *sampling.split(), *resume).status == 0
    assert column(read_csv(results), "scope").count("job") == 1 + runs_again


def test_a_row_that_was_skipped_for_want_of_memory_is_tried_again(sim, results, resume):
    for used, status in ("64M", 3), ("64M", 3), (0, 0), (0, 0):
        assert machine(sim, USED_MEMORY=used)("--on", "gpu0", *CASE, *resume).status == status
    assert column(read_csv(results), "status") == ["skipped", "ok"]


@pytest.mark.parametrize(
    ("settings", "status"),
    [
        ({}, 0),
        ({"SLOW_GPU": 2, "SLOW_FACTOR": 0.85}, 4),
        ({"PEER_FACTORS": "1,0.4,1,1"}, 4),
        ({"LOST_GPU": 3}, 3),
        ({"BUSY_GPU": 3}, 3),
        ({"USED_MEMORY": "2M"}, 3),
        ({"L2": "512K"}, 3),
    ],
)
def test_a_finished_health_check_gains_nothing(
    program, tmp_path, results, resume, settings, status
):
    node = steady_node(
        program("polystream-steady"), tmp_path, driver_files(4, range(4)), **settings
    )
    assert node(*HEALTH, *resume).status == status
    finished = results.read_bytes()
    assert (node(*HEALTH, *resume).status, results.read_bytes()) == (status, finished)


def test_a_check_that_other_work_spoilt_is_measured_again(program, tmp_path, resume):
    for busy, status in ({"SLOW_GPU": 1, "NVML": "other-process@1"}, 5), ({}, 0):
        node = steady_node(program("polystream-steady"), tmp_path, gpus=2, **busy)
        assert node(*HEALTH, *resume).status == status


def test_a_slow_row_fails_a_resumed_run_without_its_floor(sim, resume):
    assert machine(sim)("--on", "gpu0", *CASE, "--min-peak", 90, *resume).status == 4
    result = machine(sim)("--on", "gpu0", *CASE, *resume)
    assert (result.status, "under the floor" in closing(result)) == (4, True)


def test_a_part_that_has_gone_since_gets_its_row(program, tmp_path, results, resume):
    for gpus in 5, 6:
        node = steady_node(program("polystream-steady"), tmp_path, driver_files(gpus, range(gpus)))
        assert node("--on", "each-gpu", *READ[:2], "--min-peak", 70, *resume).status == 3
    assert column(read_csv(results), "on").count("lost-gpu") == 1 + 2
    assert verdicts(read_csv(results)) == {"lost-gpu": "missing"}


def test_a_dry_run_lists_only_what_is_left(sim, results, resume):
    machine(sim)("--on", "gpu0", *CASE, *resume)
    finished = results.read_bytes()
    listed = machine(sim)("--on", "gpu0,gpu1", *CASE, *resume, "--dry-run").stdout
    assert ("gpu0" in listed, "gpu1" in listed, results.read_bytes()) == (False, True, finished)


def test_a_released_file_resumes_whole_and_keeps_its_columns(sim, results, resume):
    shutil.copy(RELEASED, results)
    run = ("--kernel", "read,memcpy", "--size", "256K", "--samples", 2, *resume)
    run += ("--label", "simulated, not a measurement")
    assert machine(sim)("--on", "gpu0,gpu0+gpu1", *run).status == 0
    assert results.read_bytes() == RELEASED.read_bytes()
    for _ in range(2):
        assert machine(sim)("--on", "gpu0,gpu1", *run).status == 0
    assert column(read_csv(results)[len(read_csv(RELEASED)) :], "on") == ["gpu1", "gpu1"]


def test_a_released_row_is_done_only_for_the_variant_that_it_ran(sim, results, resume):
    results.write_text(as_csv([read_csv(RELEASED)[0] | {"label": ""}]))
    case = ("--on", "gpu0", "--kernel", "read", "--size", "256K", "--samples", 2)
    assert machine(sim)(*case, "--variant", "loop-128-x1,tile-256", *resume).status == 0
    assert column(read_csv(results), "variant") == ["tile-256", "loop-128-x1"]


def test_a_file_that_ends_in_half_a_row_is_refused_and_left_alone(sim, results, resume):
    machine(sim)("--on", "gpu0", *CASE, *resume)
    torn = results.read_bytes()[:-20]
    results.write_bytes(torn)
    result = machine(sim)("--on", "gpu0,gpu1", *CASE, *resume)
    assert (result.status, "last line is incomplete" in result.stderr) == (1, True)
    assert results.read_bytes() == torn
