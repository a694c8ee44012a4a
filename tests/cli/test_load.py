"""--load: latency while the rest of the processor keeps the same memory busy."""

import load_checks as checks
import pytest
from cpu_runs import MIB, column, planned, read_csv, synthetic, sysroot
from gpu_checks import BRIEFLY
from simulated import machine

CORES = "l3:1(size=64KiB) core:3 pu:2"
CHASE = ("--size", "64K", *BRIEFLY)
GPU_CURVE = ("--on", "gpu0", "--load", "read", "--load-percent", "0,50", *CHASE)


@pytest.fixture
def small(tmp_path):
    """Three cores of two threads, with so little cache and memory that default arrays are small."""
    return {
        **synthetic(f"pack:1 [numa(memory=4GB)] {CORES}"),
        **sysroot(tmp_path, available=32 * MIB),
    }


@pytest.fixture
def gpu(sim):
    return machine(
        sim, GPUS=2, MEMORY="16M", MEMORY_GBPS=1, HOST_GBPS=0.5, PEER_GBPS=0.5, PASS_US=20
    )


def test_every_load_verifies_on_the_cpu(polystream, small):
    checks.check_every_load(polystream, "--on", "cpu", "--load-percent", "70", env=small)


@pytest.mark.parametrize("memory", ["gpu0", "cpu", "gpu1", "cpu+gpu0"])
def test_a_gpu_loads_any_place(gpu, memory):
    rows = gpu.rows("--on", "gpu0", "--load", "read,copy", "--memory", memory, *CHASE)
    assert [chase["from"] for chase, _ in checks.points(rows)] == [memory, memory]


def test_every_load_and_form_verifies_on_a_gpu(gpu):
    checks.check_every_load(gpu, "--on", "gpu0", "--variant", "load-128-x2")
    checks.check_gpu_load_forms(gpu)


def test_a_load_keeps_to_its_share_of_the_simulated_rate(gpu):
    rows = gpu.rows("--on", "gpu0", "--load", "read", "--load-percent", "0..100:+25", *CHASE)
    pairs = checks.points(rows)
    rates = [float(load["gbps"]) if load else 0 for _, load in pairs]
    assert rates == pytest.approx([0, 0.25, 0.5, 0.75, 1], abs=0.03)
    assert [float(chase["latency_ns"]) for chase, _ in pairs] == pytest.approx(5 * [500], rel=1e-3)
    assert {chase["notes"] for chase, _ in pairs} == {"in-cache; the chase had SM 0 to itself"}


@pytest.mark.parametrize("blocks", [3, 1000])
def test_any_grid_keeps_to_its_share(gpu, blocks):
    half = ("--load", "read", "--load-percent", "50", "--blocks", blocks, "--block-size", 1024)
    _, load = gpu.rows("--on", "gpu0", *half, *CHASE)
    assert float(load["gbps"]) == pytest.approx(0.5, abs=0.06)


def test_samples_beside_a_light_load_are_as_long_as_idle_ones(gpu):
    light = ("--on", "gpu0", "--load", "read", "--load-percent", "0,40", *CHASE)
    rows = gpu.rows(*light, env={"SIM_FULL_LOAD_FACTOR": 40})
    (idle, _), (chase, load) = checks.points(rows)
    assert chase["passes"] == idle["passes"]
    assert float(load["gbps"]) == pytest.approx(0.4, abs=0.03)


def test_a_sample_waits_for_a_very_light_load_on_a_slow_link(gpu):
    light = ("--on", "gpu0", "--memory", "cpu", "--load", "read", "--load-percent", "1")
    slow = {"SIM_HOST_NS": 20000, "SIM_HOST_GBPS": 0.1}
    ((_, load),) = checks.points(gpu.rows(*light, *CHASE, env=slow))
    assert float(load["gbps"]) == pytest.approx(0.001, rel=0.15)


def test_a_chase_beside_a_starved_load_is_no_reference(faulty, small):
    chase, _ = faulty.rows(
        "--load", "read", "--threads", 1, *CHASE, env={**small, "FAULT": "busy-core"}
    )
    assert "starved" in chase["findings"].split()
    assert "neither the load nor the latency" in chase["notes"]


def test_each_processor_of_a_join_has_a_load(gpu, small):
    rows = gpu.rows("--on", "cpu+gpu0+gpu1", "--load", "read", *CHASE, env=small)
    assert [load["on"] for _, load in checks.points(rows)] == ["cpu", "gpu0", "gpu1"]


@pytest.mark.parametrize(
    "more, env, threads, oversubscribed",
    [
        ((), {}, "2", False),
        ((), {"OMP_NUM_THREADS": 6}, "4", False),
        ((), {"OMP_NUM_THREADS": 2, "OMP_PROC_BIND": "false"}, "1", False),
        (("--threads", "4"), {}, "4", False),
        (("--threads", "5"), {}, "5", True),
    ],
)
def test_the_load_leaves_a_whole_core_to_the_chase(
    polystream, small, more, env, threads, oversubscribed
):
    rows = polystream.rows("--load", "read", *more, *CHASE, env={**small, **env})
    assert column(rows, "threads") == ["1", threads]
    assert ("oversubscribed" in rows[1]["findings"]) == oversubscribed


def test_options_that_a_chase_lacks_go_to_its_load(polystream, small):
    options = ("--type", "float", "--stores", "normal", "--stride", "128")
    chase, load = polystream.rows("--load", "copy", *options, *CHASE, env=small)
    names = ("type", "stores", "stride", "size", "load_percent")
    assert column([chase, load], *names) == [
        ("", "", "128", "65536", "100"),
        ("float", "normal", "4", "auto", "100"),
    ]
    assert chase["beside"] == "type=float stores=normal"


@pytest.mark.parametrize(
    "fault, cause",
    [("stop-load", "stopped before the chase had ended"), ("idle", "wrong data")],
)
def test_a_cpu_load_that_stops_or_idles_fails_both_rows(faulty, small, fault, cause):
    env = {**small, "FAULT": fault, "FAULT_KERNEL": "copy"}
    rows = faulty.rows("--load", "copy", *CHASE, env=env, status=1)
    assert column(rows, "status", "gbps", "latency_ns") == 2 * [("failed", "", "")]
    assert all(cause in row["notes"] for row in rows)


@pytest.mark.parametrize(
    "env, cause",
    [
        ({"FAULT": "stop-load"}, "stopped before the chase had ended"),
        ({"SIM_FAULT": "idle-after-poison"}, "wrong data"),
    ],
)
def test_a_gpu_load_that_stops_or_idles_fails_both_rows(gpu, env, cause):
    rows = gpu.rows("--on", "gpu0", "--load", "copy", *CHASE, env=env, status=1)
    assert column(rows, "status", "gbps", "latency_ns") == 2 * [("failed", "", "")]
    assert all(cause in row["notes"] for row in rows)


def test_a_long_case_is_checked_in_stretches(gpu):
    timed = ("--time", "0.3", "--interval", "0.1", "--size", "64K")
    rows = gpu.rows("--on", "gpu0", "--load", "read", "--load-percent", "50", *timed)
    assert {row["status"] for row in rows} == {"ok"}
    assert column(rows[-4:], "scope") == ["window", "window", "job", "job"]


def test_floors_judge_the_chase_and_leave_the_load_alone(gpu, tmp_path):
    reference = tmp_path / "good.csv"
    assert gpu(*GPU_CURVE, "--output", reference).status == 0
    floors = ("--expect", reference, "--min-gbps", "1000", "--on", "gpu0", "--kernel", "latency")
    half_as_fast = {"SIM_MEMORY_GBPS": 0.5}
    result = gpu(*GPU_CURVE[2:], *floors, "--csv", env=half_as_fast)
    assert column(result.rows, "status")[:3] == 3 * ["ok"]
    assert result.rows[2]["floor_gbps"] == ""
    rows = gpu.rows(*GPU_CURVE, "--expect", reference, env={"SIM_MEMORY_NS": 900}, status=4)
    assert [row["status"] for row in rows if row["scope"] == "job"] == ["slow", "slow", "ok"]


def test_a_curve_resumes(gpu, tmp_path):
    path = tmp_path / "curve.csv"
    assert gpu(*GPU_CURVE, "--output", path).status == 0
    assert gpu(*GPU_CURVE, "--load-percent", "100", "--output", path, "--resume").status == 0
    assert column(read_csv(path), "load_percent") == ["0", "50", "50", "100", "100"]


@pytest.mark.parametrize(
    "arguments, status, cause",
    [
        ("--load update", 2, "expected one of read, write"),
        ("--load read --load-percent 101", 2, "over the limit of 100"),
        ("--load read --load-percent 0..100", 2, "needs a step"),
        ("--load read --load-percent 0..0:+0", 2, "rising range"),
        ("--load read --bind none --on cpu", 3, "a core to itself"),
        ("--load read --on gpu0 --blocks 1", 3, "--blocks 2 or more"),
        ("--load read --on gpu0 --variant tile-256", 3, "cannot run as a load"),
        ("--kernel read --on gpu0 --variant load-256-x4", 3, "needs --load"),
        ("--load read --on gpu0 --backend managed --memory cpu", 3, "would move"),
    ],
)
def test_what_cannot_be_loaded_says_why(gpu, arguments, status, cause):
    result = gpu(*arguments.split(), *CHASE)
    assert result.status == status
    assert cause in result.stderr


def test_one_core_cannot_be_loaded(polystream):
    result = polystream("--load", "read", *CHASE, env=synthetic("core:1 pu:2"))
    assert result.status == 3
    assert "needs two cores" in result.stderr


def test_the_preset_has_two_curves_of_eleven_points(polystream, small):
    assert len(planned(polystream, "--preset", "loaded", env=small)) == 22
