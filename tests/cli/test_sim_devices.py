"""Odd GPUs, missing ones and broken ones, in simulation."""

import gpu_checks as checks
import pytest
from cpu_runs import GIB, planned, planned_bytes
from gpu_checks import BRIEFLY
from simulated import LARGE, column, counted, machine

READ = ("--kernel", "read", "--variant", "tile-256", *BRIEFLY)
SIZED = (*READ, "--size", LARGE)
ANYWHERE = ("--kernel", "read", "--size", "32K", *BRIEFLY)
UUIDS = [f"GPU-{b * 4}-{b * 2}-{b * 2}-{b * 2}-{b * 6}" for b in ("e0", "e1", "e2", "e3")]


@pytest.mark.parametrize(
    ("gpus", "runners"),
    [
        (0, ["cpu"]),
        (1, ["cpu", "gpu0"]),
        (2, ["cpu", "gpu0", "gpu1", "gpu0+gpu1", "gpu0+gpu1", "gpu0+gpu1"]),
    ],
)
def test_the_default_covers_what_the_machine_has(sim, gpus, runners):
    rows = machine(sim, GPUS=gpus).rows(*ANYWHERE)
    checks.assert_verified(rows)
    assert column(rows, "joined") == runners


@pytest.mark.parametrize(("visible", "physical"), [("1,0", [1, 0]), (UUIDS[2], [2])])
def test_rows_name_the_physical_gpu(sim, visible, physical):
    case = ("--on", "each-gpu", "--kernel", "read", "--size", "4K", "--samples", 1)
    rows = machine(sim).rows(*case, env={"CUDA_VISIBLE_DEVICES": visible})
    assert column(rows, "uuid") == [UUIDS[n] for n in physical]
    assert column(rows, "pci_address") == [f"0000:e{n + 1}:00.0" for n in physical]
    assert column(rows, "temperature_c") == [str(40 + n) for n in physical]


def test_a_gpu_that_is_not_there_does_not_stop_the_rest(sim):
    result = machine(sim)("--on", "gpu7,gpu3", *SIZED, "--csv")
    assert (result.status, column(result.rows, "status")) == (3, ["skipped", "ok"])
    assert "there is no gpu7: 4 GPUs visible" in result.stderr


@pytest.mark.parametrize("feature", ["mig", "integrated"])
def test_no_percent_of_a_peak_that_is_not_the_gpus_own(sim, feature):
    (row,) = machine(sim, FEATURES=feature).rows("--on", "gpu0", *SIZED)
    assert (row["status"], row["peak_gbps"], row["peak_percent"]) == ("ok", "", "")
    assert row["uuid"].startswith("MIG-" if feature == "mig" else "GPU-")


def test_an_integrated_gpu_is_sized_by_the_hosts_memory(sim):
    program = machine(sim, FEATURES="integrated")
    (row,) = program.rows("--on", "gpu0", *READ, "--size", "100T", status=3)
    assert "the host" in row["notes"]
    (row,) = program.rows("--on", "gpu0", "--from", "cpu", *SIZED)
    assert row["link_gbps"] == ""


def test_a_watchdog_is_never_tripped(sim):
    program = machine(sim, WATCHDOG_S=2, MEMORY_NS=20000)
    checks.assert_verified(program.rows("--on", "gpu0", *SIZED, "--kernel", "latency"))
    one_thread = ("--on", "gpu0", "--kernel", "read", "--block-size", 1, "--blocks", 1)
    (row,) = program.rows(*one_thread, "--size", "32M", status=3)
    assert "watchdog" in row["notes"]


def test_a_nearly_full_gpu(sim):
    program = machine(sim, MEMORY="64M", USED_MEMORY="60M")
    case = ("--on", "gpu0", "--kernel", "hexad", "--variant", "tile-256", *BRIEFLY)
    rows, counters = counted(program, *case)
    checks.assert_verified(rows)
    assert rows[0]["notes"] == ""
    assert counters["peak_device_bytes"] < 4 << 20
    (row,) = program.rows(*case, "--size", "1M", status=3)
    assert "need 6 MiB (6291456 bytes), and gpu0 has 3.9" in row["notes"]
    (row,) = program.rows(*case, "--size", "10%")
    assert int(row["array_bytes"]) == pytest.approx(0.1 * (4 << 20), rel=0.03)


@pytest.mark.parametrize("backend", ["device", "pinned", "managed"])
def test_a_refused_allocation_skips_its_case_only(sim, backend):
    program = machine(sim, FAULT="refuse-allocation", FAULT_FROM=2, FAULT_COUNT=1)
    case = ("--backend", backend, "--on", "gpu0", "--kernel", "triad,copy", "--size", "32K")
    assert column(program.rows(*case, *BRIEFLY, status=3), "status") == ["skipped", "ok"]


@pytest.mark.parametrize("settings", [{"FEATURES": "no-register"}, {"NVML": "confidential"}])
def test_pinned_memory_needs_no_registering(sim, settings):
    program = machine(sim, GPUS=1, **settings)
    case = ("--backend", "pinned", "--on", "gpu0,cpu", "--kernel", "triad,latency")
    checks.assert_verified(program.rows(*case, "--size", "32K", *BRIEFLY))
    bounce = ("--kernel", "memcpy", "--from", "cpu", "--to", "gpu0", "--variant", "bounce")
    checks.assert_verified(program.rows(*bounce, "--size", "1M", *BRIEFLY))


def test_under_wsl_a_default_size_can_be_pinned(sim):
    """The allocation is refused, so that no gigabyte is really moved."""
    program = machine(sim, GPUS=1, MEMORY="24G", FAULT="refuse-allocation")
    case = ("--on", "gpu0", "--backend", "pinned", "--kernel", "hexad,triad,read")
    for features, fits in ("", False), ("no-concurrent-managed", True):
        rows = program.rows(*case, env={"SIM_FEATURES": features}, status=3)
        pinned = [int(row["array_bytes"]) * checks.KERNELS[row["kernel"]][0] for row in rows]
        assert (max(pinned) < 1e9) == fits


@pytest.mark.parametrize(
    ("start", "words", "broken"),
    [
        ("no-driver", "no NVIDIA driver", False),
        ("no-device", "no GPU is visible", False),
        ("old-driver", "but this build needs CUDA", True),
        ("not-ready", "CUDA cannot start", True),
    ],
)
def test_start_up_errors(steady, start, words, broken):
    program = machine(steady, START=start)
    if not broken and "GPU is present" in program("--on", "gpu0").stderr:
        pytest.skip("this machine has an NVIDIA card")
    result = program(*ANYWHERE, "--csv")
    assert (result.status, column(result.rows, "on")) == (0, ["cpu"])
    assert (words in result.stderr) == broken
    for named in ("--on", "gpu0"), ("--backend", "pinned"), ("--on", "all-gpus"):
        result = program(*named, *SIZED)
        assert (result.status, words in result.stderr) == (3, True)
    for check in ("--preset", "health"), ("--min-gbps", 1e-6):
        assert program(*check, "--size", "4K", *BRIEFLY).status == (3 if broken else 0)


def test_a_busy_gpu_is_skipped_by_default_and_fails_a_floor(sim):
    program = machine(sim, GPUS=2, BUSY_GPU=1)
    rows = program.rows(*SIZED)
    assert column(rows, "status") == ["ok", "ok", *4 * ["skipped"]]
    assert "gpu1 cannot be used" in rows[2]["notes"]
    assert program(*SIZED, "--min-gbps", 1e-6).status == 3


def test_a_busy_gpu_costs_only_its_own_cases(sim):
    program = machine(sim, GPUS=2, BUSY_GPU=0)
    rows = program.rows("--backend", "pinned", "--on", "cpu,gpu0,gpu1", *SIZED, status=3)
    assert column(rows, "status") == ["ok", "skipped", "ok"]


@pytest.fixture
def steady(program):
    """On a busy machine, the real program's health check ends `unknown`."""
    return program("polystream-steady")


@pytest.fixture
def runner(steady, sim, preset):
    return steady if preset == "health" else sim


@pytest.mark.parametrize(
    "preset", ["quick", "cache", "threads", "numa", "links", "managed", "latency", "health"]
)
def test_presets(runner, preset):
    program = machine(runner, GPUS=2, FEATURES="pageable", HOST_GBPS=0.2, MEMORY_GBPS=0.2)
    rows, counters = counted(program, "--preset", preset, "--size", "64K", *BRIEFLY)
    checks.assert_verified([row for row in rows if row["scope"] != "part"])
    assert counters["pageable_launches"] == 0
    assert (counters["managed_allocations"] > 0) == (preset == "managed")


@pytest.mark.parametrize("preset", ["cache", "latency"])
def test_a_presets_sweep_on_a_named_gpu_ends_at_2_gib(sim, preset):
    lines = planned(machine(sim, GPUS=1, MEMORY="140G"), "--preset", preset, "--on", "gpu0")
    assert max(planned_bytes(line)[0] for line in lines) == 2 * GIB


@pytest.mark.parametrize("preset", ["quick", "links", "managed", "latency", "health"])
@pytest.mark.parametrize("settings", [{"GPUS": 1}, {"GPUS": 2, "PEERS": "none"}])
def test_presets_without_peers(runner, preset, settings):
    case = ("--preset", preset, "--size", "16K", *BRIEFLY)
    rows = machine(runner, HOST_GBPS=0.2, MEMORY_GBPS=0.2, **settings).rows(*case)
    assert all(row["status"] == "ok" or "no peer access" in row["notes"] for row in rows)


def test_gpu_presets_say_so_without_a_gpu(sim):
    result = machine(sim, GPUS=0)("--preset", "links")
    assert (result.status, "no GPU" in result.stderr) == (3, True)


def test_a_small_gpu_does_not_shrink_the_cpus_arrays(sim):
    def cpu_size(runners):
        plan = sim("--on", runners, "--kernel", "triad", "--dry-run", env={"SIM_MEMORY": "8M"})
        return plan.stdout.splitlines()[1].split()[6:8]

    assert cpu_size("cpu+gpu0") == cpu_size("cpu")
