"""Cases that depend on the host share their arrays, and take their samples in turns."""

import pytest
from cpu_runs import column, synthetic, sysroot
from mpi_jobs import Job
from nodes import packages, steady_node

ONE_NODE = synthetic("pack:1 [numa(memory=16GB)] l3:1(size=1MiB) l2:4(size=64KiB) core:1 pu:1")
TWO_NODES = synthetic("pack:2 [numa(memory=16GB)] l3:1(size=1MiB) l2:2(size=64KiB) core:1 pu:1")
TWINS = ("--on", "cpu", "--size", "1G", "--kernel", "copy,mul,add,triad")


@pytest.fixture
def steady(program, tmp_path):
    """Its clock moves only by the time of its samples."""
    return program("polystream-steady", {**ONE_NODE, **sysroot(tmp_path / "root")})


def figures(rows, name="gbps"):
    return [float(value) for value in column(rows, name)]


def test_a_step_in_the_machines_speed_leaves_equal_cases_equal(steady):
    speeds = set()
    for step in range(50):  # from before the first sample to after the last
        rows = steady.rows(*TWINS, env={"STEADY_HALVES_AT": step / 20})
        assert len(set(figures(rows))) == 1, step
        speeds |= set(figures(rows))
    assert speeds == {20, 40}


@pytest.mark.parametrize(("kernels", "drifts"), [("read", True), ("read,write", False)])
def test_one_slow_turn_is_no_drift(steady, kernels, drifts):
    case = ("--on", "cpu", "--size", "1G", "--kernel", kernels, "--samples", 20)
    first = steady.rows(*case, env={"STEADY_HALVES_AT": 0.45 * len(kernels.split(","))})[0]
    assert first["gbps_best"] != first["gbps_worst"]
    assert ("drift" in first["findings"]) == drifts


def test_a_fixed_time_is_one_stretch(steady):
    rows = steady.rows(*TWINS, "--time", "0.5", env={"STEADY_HALVES_AT": 0.8})
    assert figures(rows) == pytest.approx([40, 20, 20, 20])


def test_a_curve_still_rises_when_the_machine_slows(steady):
    curve = ("--on", "cpu", "--load", "read", "--load-percent", "100,80,60,40,20")
    rows = steady.rows(*curve, env={"STEADY_HALVES_AT": 0.5})
    latencies = figures([row for row in rows if row["kernel"] == "latency"], "latency_ns")
    assert len(latencies) == 5 and latencies == sorted(latencies, reverse=True)


@pytest.mark.parametrize(("machine", "take_turns"), [(ONE_NODE, True), (TWO_NODES, False)])
def test_thread_counts_take_turns_unless_they_decide_where_the_pages_go(
    steady, machine, take_turns
):
    case = ("--on", "cpu", "--kernel", "read", "--size", "1G", "--threads", "1,2", "--samples", 10)
    first, _ = steady.rows(*case, env={**machine, "STEADY_HALVES_AT": 1.3})
    assert (first["gbps_best"] != first["gbps_worst"]) == take_turns


@pytest.mark.parametrize(("free_mib", "take_turns"), [(60, False), (72, True)])
def test_shared_arrays_leave_a_quarter_of_the_memory_free(steady, tmp_path, free_mib, take_turns):
    """`read` has one array of 16 MiB, and `copy` two of 8. The program keeps 24 MiB."""
    machine = sysroot(tmp_path / "small", None, free_mib << 20)
    case = ("--on", "cpu", "--kernel", "read,copy", "--samples", 50)
    first, _ = steady.rows(*case, env={**machine, "STEADY_HALVES_AT": 0.3})
    assert (first["gbps_best"] != first["gbps_worst"]) == take_turns


def test_turns_end_after_about_ten_seconds_so_that_a_kill_loses_little(steady):
    case = ("--on", "cpu", "--size", "2G", "--kernel", "all", "--samples", 15)
    rows = steady.rows(*case, env={"STEADY_HALVES_AT": 10})
    assert figures(rows, "gbps_worst")[0] == 40 and figures(rows, "gbps_best")[-1] == 20


@pytest.mark.parametrize("samples", [1, 2, 5, 7, 23])
def test_each_case_gets_just_the_samples_that_were_asked_for(polystream, samples):
    rows = polystream.rows("--on", "cpu", "--size", "16K", "--threads", 1, "--samples", samples)
    assert set(column(rows, "samples", "status")) == {(str(samples), "ok")}
    assert not any("cut-short" in row["findings"] for row in rows)


def test_arrays_of_different_lengths_and_contents_verify_in_shared_buffers(polystream):
    case = ("--on", "cpu", "--kernel", "nstream,read,hexad,dot,memcpy,write", "--threads", "3,1,2")
    rows = polystream.rows(*case, "--size", "L3", "--samples", 5, env=ONE_NODE)
    assert column(rows, "status") == ["ok"] * 18
    assert len(set(column(rows, "array_bytes"))) > 3


@pytest.mark.parametrize("kernels", ["read,write", "write,read"])
def test_a_case_that_time_leaves_alone_in_its_turns_gets_its_inputs_back(faulty, kernels):
    case = ("--on", "cpu", "--size", "16K", "--threads", 1, "--kernel", kernels)
    rows = faulty.rows(*case, "--samples", 5, env={"FAULT": "slow-start"})
    assert column(rows, "status") == ["ok", "ok"]


@pytest.mark.parametrize("kernel", ["read", "copy", "daxpy"])
def test_a_wrong_case_fails_alone(faulty, kernel):
    kernels = ["dot", "read", "copy", "daxpy", "triad"]
    case = ("--on", "cpu", "--size", "16K", "--threads", 1, "--kernel", ",".join(kernels))
    env = {"FAULT": "corrupt", "FAULT_KERNEL": kernel, "FAULT_INDEX": 5}
    rows = faulty.rows(*case, "--samples", 5, env=env, status=1)
    assert column(rows, "status") == ["failed" if k == kernel else "ok" for k in kernels]


@pytest.mark.parametrize("fault", ["signal", "signal-and-stall"])
def test_a_signal_leaves_checked_rows_from_the_turns_so_far(faulty, fault):
    case = ("--on", "cpu", "--size", "16K", "--threads", 1, "--kernel", "read,copy,add")
    env = {"FAULT": fault, "FAULT_KERNEL": "copy"}
    rows = faulty.rows(*case, "--samples", 5, env=env, status=143)
    assert column(rows, "kernel", "status") == [("read", "ok"), ("copy", "ok"), ("add", "ok")]
    assert (rows[0]["samples"], rows[2]["samples"]) == ("4", "3")
    assert all("cut-short" in row["findings"] for row in rows)


def test_a_run_that_must_end_at_once_gives_each_waiting_case_its_line(faulty):
    case = ("--on", "cpu", "--size", "16K", "--threads", 1, "--kernel", "read,copy,add")
    env = {"FAULT": "signal-and-stall", "FAULT_KERNEL": "copy"}
    lines = faulty(*case, "--samples", 5, env=env).stdout.splitlines()
    assert [line.split()[0] for line in lines if line.endswith("]")] == ["read", "copy", "add"]


def test_the_total_of_ranks_leaves_out_the_samples_that_a_signal_left_unchecked(program, tmp_path):
    ranks = Job(steady_node(program("polystream-steady-mpi"), tmp_path), tmp_path)
    case = ("--on", "cpu", "--size", "4M", "--kernel", "read,write", "--samples", 50, "--csv")
    rows = ranks(2, *case, status=143, on_rank={1: "export STEADY_SIGNAL_AT=0.11"}).rows
    assert len(rows) == 6 and all("cut-short" in row["findings"] for row in rows)
    assert len(set(column(rows, "kernel", "samples"))) == 2


def test_a_chase_that_finds_no_line_in_l3_gives_no_figure_for_it(steady):
    case = ("--on", "numa0", "--memory", "numa0", "--kernel", "latency", "--size", "L3")
    (row,) = steady.rows(*case)
    assert row["latency_ns"] == "20"
    (row,) = steady.rows(*case, env={"STEADY_NODE_FACTORS": 0.2}, status=3)
    assert (row["status"], row["latency_ns"]) == ("skipped", "")
    assert "a hop took 100 ns, too long for an L3" in row["notes"]


def test_a_pair_of_cores_fills_its_large_array_without_help(polystream, tmp_path):
    without_core0 = packages(tmp_path / "machine", (2**30,), cores=4, allowed_cpus=0b1100)
    case = ("--kernel", "core-to-core", "--on", "core2", "--from", "core3", "--size", "1M")
    assert column(polystream.rows(*case, env=without_core0), "status") == ["ok"]
