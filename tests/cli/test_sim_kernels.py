"""GPU kernels in simulation: right data passes, and any wrong element or lost pass fails."""

import gpu_checks as checks
import pytest
from gpu_checks import BRIEFLY, EVERY_KERNEL, FORMS, KERNELS, flags
from simulated import HOST_GBPS, LARGE, MEMORY_GBPS, column, counted, machine

REPLAYED = ("--on", "gpu0", "--variant", "loop-32-x1", *BRIEFLY)


@pytest.mark.parametrize("backend", ["host", "device", "pinned", "managed"])
def test_every_kernel_verifies_at_odd_sizes(sim, backend):
    program = machine(sim, FEATURES="pageable")
    sizes = (1, 31, 1025) if backend == "device" else (1025,)
    rows = checks.check_every_kernel(program, sizes, "--backend", backend, "--on", "gpu0")
    assert set(column(rows, "backend")) == {backend}


def test_every_form_verifies(sim):
    variants = [*FORMS, *(f"{form}-keep" for form in FORMS)]
    checks.check_variants(machine(sim), variants, (3, 5003))


def test_every_form_verifies_on_split_arrays(sim):
    checks.check_variants(machine(sim), FORMS, (7001,), "--memory", "cpu+gpu0+gpu1")


def test_every_form_repeats_passes_beyond_the_cache(sim):
    program = machine(sim, L2="1K", SMS=1, MEMORY_GBPS=9)
    rows = checks.check_variants(program, ["tile-32"], (70001,))
    assert all(int(row["passes"]) > 1 and "in-cache" not in flags(row) for row in rows)


def test_launch_shapes_down_to_one_thread(sim):
    checks.check_launch_shapes(machine(sim))


def test_short_passes(sim):
    checks.check_short_passes(machine(sim, PASS_US=100))


def test_strides(sim):
    checks.check_strides(machine(sim), 5003)


def test_an_old_gpu_neither_stages_nor_keeps(sim):
    program = machine(sim, CAPABILITY=7.5, L2="2K")
    case = ("--on", "gpu0", "--kernel", "triad", "--size", LARGE, *BRIEFLY)
    rows, counters = counted(program, *case)
    checks.assert_verified(rows)
    assert counters["keep_loads"] == 0
    (row,) = program.rows(*case, "--variant", "staged-256-t4096-x4", status=3)
    assert "compute capability 9.0" in row["notes"]


@pytest.mark.parametrize("fault", ["corrupt", "skip", "nan"])
@pytest.mark.parametrize("backend", ["device", "pinned", "managed"])
def test_one_wrong_element_fails_every_kernel(sim, backend, fault):
    program = machine(sim, FAULT=fault, FAULT_INDEX=1024)
    rows = program.rows(
        *EVERY_KERNEL, "--backend", backend, "--elements", 1025, *REPLAYED, status=1
    )
    assert len(rows) == 2 * len(KERNELS)
    for row in rows:
        assert (row["status"], row["gbps"]) == ("failed", ""), row["kernel"]
        assert ("sum" if row["to"] == "" else "1 element in z, the first at index 1024") in row[
            "notes"
        ]


@pytest.mark.parametrize("fault", ["idle", "drop-launch", "drop-pass", "refuse-launch"])
def test_lost_work_fails_every_kernel(sim, fault):
    rows = machine(sim, FAULT=fault).rows(*EVERY_KERNEL, "--elements", 1025, *REPLAYED, status=1)
    assert {(row["status"], row["gbps"]) for row in rows} == {("failed", "")}


def test_the_warm_up_cannot_satisfy_the_check(sim):
    kernels = ("--kernel", "write,copy,triad,hexad,memcpy", "--size", "32K")
    rows = machine(sim, FAULT="idle-after-poison").rows(*kernels, *REPLAYED, status=1)
    assert column(rows, "status") == 5 * ["failed"]


@pytest.mark.parametrize("kernel", ["memcpy", "latency"])
@pytest.mark.parametrize("fault", ["corrupt", "idle"])
def test_a_wrong_copy_or_chase_fails(sim, kernel, fault):
    case = ("--on", "gpu0", "--kernel", kernel, "--size", "32K", *BRIEFLY)
    (row,) = machine(sim, FAULT=fault).rows(*case, status=1)
    assert (row["status"], row["gbps"], row["latency_ns"]) == ("failed", "", "")


def test_a_crash_keeps_earlier_rows_and_lets_the_cpu_run(sim):
    case = ("--on", "gpu1,gpu0,cpu", "--kernel", "copy", "--size", "32K", *BRIEFLY)
    rows = machine(sim, FAULT="crash", FAULT_GPU=0).rows(*case, status=1)
    assert column(rows, "status") == ["ok", "failed", "ok"]


def test_float_sums_stay_exact_over_many_passes(sim):
    case = ("--on", "gpu0", "--kernel", "read", "--type", "float", "--elements", 1025)
    program = machine(sim, PASS_US=0.1, MEMORY_GBPS=100)
    (row,) = program.rows(*case, "--variant", "loop-1-g1", "--samples", 1)
    assert (row["status"], int(row["passes"]) >= 9000) == ("ok", True)


def test_the_rate_and_its_share_of_the_peak(sim):
    for row in machine(sim).rows("--kernel", "read,triad,memcpy", "--size", LARGE, *REPLAYED):
        assert float(row["gbps"]) == pytest.approx(MEMORY_GBPS, rel=0.01)
        assert float(row["peak_percent"]) == pytest.approx(80, rel=0.01)
        assert row["link_gbps"] == row["notes"] == ""


@pytest.mark.parametrize("shape", [("--size", "255K"), ("--size", "4M", "--stride", "4K")])
def test_what_fits_the_cache_is_flagged_and_has_no_peak(sim, shape):
    (row,) = machine(sim).rows("--on", "gpu0", "--kernel", "write", *shape, *BRIEFLY)
    assert "in-cache" in flags(row)
    assert row["peak_percent"] == ""


def test_a_default_size_outgrows_a_large_cache(sim):
    (row,) = machine(sim, L2="2M").rows("--kernel", "write", *REPLAYED)
    assert int(row["array_bytes"]) >= 8 << 20
    assert "in-cache" not in flags(row)


@pytest.mark.parametrize(
    ("capability", "times_cache", "extra", "keeps"),
    [
        (9.0, 31, (), False),
        (9.0, 32, (), True),
        (8.0, 99, (), False),
        (8.0, 100, (), True),
        (9.0, 100, ("--from", "cpu"), False),
        (9.0, 100, ("--stride", 16), False),
    ],
)
def test_lines_are_kept_only_where_they_cannot_win(sim, capability, times_cache, extra, keeps):
    program = machine(sim, CAPABILITY=capability, L2="1K")
    case = ("--on", "gpu0", "--kernel", "copy", "--size", f"{times_cache}K", *extra, *BRIEFLY)
    _, counters = counted(program, *case)
    assert (counters["keep_loads"] > 0) == keeps
    assert counters["normal_work_after_keep"] == counters["fills_after_keep"] == 0
    (row,) = program.rows(*case, "--variant", "strided-32-x1-keep", status=0 if keeps else 3)
    assert row["status"] == ("ok" if keeps else "skipped")


def test_checking_needs_no_host_copy(sim):
    _, counters = counted(machine(sim), "--kernel", "dot,triad", "--size", "1M", *REPLAYED)
    assert counters["largest_copy_to_host_bytes"] < 16 << 10
    assert counters["peak_device_bytes"] < (3 << 20) + (64 << 10)


@pytest.mark.parametrize("on", ["gpu0", "cpu+gpu0"])
def test_blocking_launches_give_a_true_figure(sim, on):
    case = ("--on", on, "--kernel", "copy,triad", "--size", LARGE, "--variant", "tile-256")
    rows, counters = counted(machine(sim, FEATURES="profiler"), *case, *BRIEFLY)
    assert counters["expired_gates"] == 1
    checks.assert_verified(rows)
    for row in rows:
        if row["uuid"]:
            assert float(row["gbps"]) == pytest.approx(MEMORY_GBPS, rel=0.02)


def test_blocking_launches_do_not_hang_a_join(sim):
    case = ("--on", "all-gpus", "--kernel", "copy", "--size", LARGE, "--variant", "tile-256")
    rows = machine(sim).rows(*case, *BRIEFLY, env={"CUDA_LAUNCH_BLOCKING": 1})
    checks.assert_verified(rows)
    assert "could not be queued ahead" in rows[0]["notes"]


def test_a_case_is_the_same_alone_and_after_others(sim):
    program = machine(sim)
    common = ("--on", "gpu0", "--size", LARGE, "--variant", "tile-256", *BRIEFLY)
    lists = ("--backend", "managed,pinned", "--memory", "cpu,gpu1", "--kernel", "daxpy,copy")
    for row in program.rows(*common, *lists):
        case = ("--backend", row["backend"], "--memory", row["to"], "--kernel", row["kernel"])
        (alone,) = program.rows(*common, *case)
        assert float(alone["gbps"]) == pytest.approx(float(row["gbps"]), rel=0.001)


def test_a_copy_with_one_part_within_the_host_is_not_gated(sim):
    case = ("--backend", "pinned", "--on", "gpu0", "--memory", "cpu+own", "--kernel", "memcpy")
    checks.assert_verified(machine(sim).rows(*case, "--size", "64K", *BRIEFLY))


def test_verified_inputs_are_filled_once(sim):
    def helper_launches(kernels):
        _, counters = counted(machine(sim), *REPLAYED, "--size", "4K", "--kernel", kernels)
        return counters["launches"] - counters["work_launches"]

    assert helper_launches("add,triad") == helper_launches("add") + helper_launches("triad") - 2


@pytest.mark.parametrize("memory", ["cpu:3+gpu0:1", "cpu:1+gpu0:7+gpu1:2", "gpu0:1000+cpu:1"])
def test_weighted_splits_verify_in_every_form(sim, memory):
    checks.check_weighted_split(machine(sim), memory, 7013)


@pytest.mark.parametrize("variant", [("--variant", "tile-256"), ()])
def test_both_memories_of_a_weighted_split_are_busy_throughout(sim, variant):
    """The weights are those of the speeds, so the rates add up."""
    case = ("--on", "gpu0", "--memory", "gpu0:4+cpu:1", "--kernel", "read", *variant)
    (row,) = machine(sim).rows(*case, "--size", 5 * LARGE, *BRIEFLY)
    assert float(row["gbps"]) == pytest.approx(MEMORY_GBPS + HOST_GBPS, rel=0.01)


def test_ragged_granules_verify(sim):
    checks.check_ragged_granules(machine(sim), 1031)


def test_a_load_in_a_weighted_split_verifies(sim):
    case = ("--on", "gpu0", "--memory", "cpu:1+gpu0:3", "--kernel", "latency", "--load", "triad")
    rows = machine(sim, L2="8K").rows(*case, "--load-percent", 100, "--size", "64K", *BRIEFLY)
    assert {(row["kernel"], row["status"]) for row in rows} == {("latency", "ok"), ("triad", "ok")}
