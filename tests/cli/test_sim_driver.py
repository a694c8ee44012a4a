"""What the driver says of a GPU becomes a finding on that GPU's rows, and on no others."""

import pytest
from mpi_jobs import Job
from simulated import column, machine

TINY = ("--kernel", "read", "--variant", "tile-256", "--size", "4K", "--samples", 1)


def findings(row):
    return set(row["findings"].split()) - {"in-cache"}


@pytest.mark.parametrize(
    ("states", "codes", "words"),
    [
        ("remap-failed", "row-remap", "failed to remap"),
        ("remap-pending", "row-remap", "remap pending"),
        ("retirement-pending", "page-retirement", "retirement pending"),
        ("needs-reset", "needs-reset", "needs a reset"),
        ("needs-reboot", "needs-reset", "needs a reboot"),
        ("reset-required", "needs-reset", "needs a reset"),
        ("imex-recovery", "", ""),
        ("lost", "gpu-lost", "lost contact"),
        ("ecc-errors", "ecc-errors", "2 uncorrected"),
        ("low-clock", "low-clock", "345 of 1500 MHz"),
        ("low-clock clocks-locked", "", ""),
        ("low-clock power-capped", "throttled power-cap", "(250 W; the default is 700 W)"),
        ("low-clock low-limit", "throttled power-cap", "(250 W; the default is 700 W)"),
        ("low-limit", "", ""),
        ("low-clock thermal", "low-clock throttled thermal", "345 of 1500 MHz"),
        ("thermal", "throttled thermal", "temperature"),
        ("throttled", "throttled power-cap slowdown", "(the default, 700 W) and overheating"),
        ("half-width", "narrow-link", "PCIe 4 x8 from PCIe 4 x16"),
        ("generation-1", "slow-link", "PCIe 1 x16 from PCIe 4 x16"),
        ("other-process", "other-process", "another process"),
        ("other-process foreign-pids", "other-process", "another process"),
        ("other-container", "other-process", "another process"),
        ("foreign-pids passed-through nvlinks-asleep", "", ""),
        ("vgpu other-container", "slice", ""),
        ("unsupported", "", ""),
    ],
)
def test_each_state_is_reported_once(sim, states, codes, words):
    nvml = ",".join(f"{state}@1" for state in states.split())
    program = machine(sim, GPUS=2, NVML=nvml, PCIE_GEN=4, PCIE_WIDTH=16)
    healthy, odd = program.rows("--on", "each-gpu", *TINY)
    assert (findings(healthy), findings(odd)) == (set(), set(codes.split()))
    assert not words or odd["notes"].count(words) == 1


def test_a_low_clock_is_no_fault_if_we_lock_it_or_the_cores_may_rest(sim):
    (row,) = machine(sim).rows("--on", "gpu0", *TINY, "--lock-clocks=300")
    assert (row["sm_mhz"], findings(row)) == ("300", set())
    copy = ("--kernel", "memcpy", "--from", "cpu", "--to", "gpu0", "--size", "32K", "--samples", 1)
    (row,) = machine(sim, NVML="low-clock").rows(*copy)
    assert (row["sm_mhz"], findings(row)) == ("345", set())


LONG_ENOUGH = ("--kernel", "copy", "--size", "64K", "--time", "0.15")


@pytest.mark.parametrize(("driver", "watts"), [(12020, "250"), (12000, "100")])
def test_power_is_the_instant_value_where_there_is_one(sim, driver, watts):
    (row,) = machine(sim, DRIVER_VERSION=driver).rows("--on", "gpu0", *LONG_ENOUGH)
    assert row["power_w"] == watts


def test_a_case_that_ends_before_the_driver_has_renewed_the_power_has_none(program):
    (row,) = program("polystream-steady").rows("--on", "gpu0", *TINY)
    assert row["power_w"] == "" and row["sm_mhz"] != ""


def test_only_the_case_that_crashed_fails(sim):
    program = machine(sim, GPUS=3, FAULT="crash", FAULT_GPU=1)
    rows = program.rows("--on", "each-gpu", *TINY, status=1)
    assert column(rows, "status") == ["ok", "failed", "skipped"]
    assert "an earlier CUDA error" in rows[2]["notes"]


@pytest.mark.parametrize(("nvml", "codes"), [("", set()), ("other-process", {"other-process"})])
@pytest.mark.parametrize("kind", ["mps", "mig"])
def test_a_slice_is_shared_only_with_another_client(sim, kind, nvml, codes):
    (row,) = machine(sim, FEATURES=kind, NVML=nvml).rows("--on", "gpu0", *TINY)
    assert findings(row) == {"slice", *codes}


@pytest.mark.parametrize(
    ("listed", "nvml", "shared"),
    [
        ("$$", "", False),
        ("$$", "foreign-pids", False),
        ("$$", "foreign-pids,other-process", True),
        ("", "other-process", True),
    ],
)
def test_our_own_ranks_are_no_other_process(program, tmp_path, listed, nvml, shared):
    """Each rank runs on a GPU of its own, and may have a context on the other's."""
    pids = tmp_path / "pids"
    ranks = machine(program("polystream-sim-mpi"), GPUS=2, NVML=nvml, PIDS=pids)
    wrap = f"""set -- sh -c 'echo {listed} >>{pids}; exec "$@"' sh "$@" """
    result = Job(ranks, tmp_path)(2, "--on", "each-gpu", *TINY, "--csv", on_rank={0: wrap, 1: wrap})
    jobs = [row for row in result.rows if row["scope"] == "job"]
    assert column(jobs, "on") == ["gpu0", "gpu1"]
    assert ["other-process" in findings(row) for row in jobs] == 2 * [shared]
