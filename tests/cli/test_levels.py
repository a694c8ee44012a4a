"""--size L1, L2 and L3, and --preset levels."""

import access_checks as checks
import pytest
from cpu_runs import BRIEF, KIB, MIB, column, synthetic
from gpu_checks import BRIEFLY
from simulated import machine

NODE = "pack:1 [numa(memory=4GB)]"
THREE_LEVELS = synthetic(f"{NODE} l3:1(size=8MiB) l2:2(size=256KiB) l1d:1(size=16KiB) core:1 pu:1")
TWO_LEVELS = synthetic(f"{NODE} l2:1(size=256KiB) l1d:1(size=16KiB) core:1 pu:1")
SMALL_L3 = synthetic(f"{NODE} l3:1(size=1MiB) l2:4(size=256KiB) l1d:1(size=16KiB) core:1 pu:1")


@pytest.mark.parametrize("threads", [1, 2])
def test_all_arrays_together_fit_the_level_and_outgrow_the_one_above(polystream, threads):
    case = ("--kernel", "read,triad,hexad,memcpy,latency", "--size", "L1,l2,L3")
    rows = polystream.rows(*BRIEF, *case, "--threads", threads, env=THREE_LEVELS)
    assert column(rows, "size") == ["L1", "L2", "L3"] * 5
    for row in rows:
        cores = int(row["threads"])
        holds = [0, 16 * KIB * cores, 256 * KIB * cores, 8 * MIB]
        level = int(row["size"][1])
        arrays = {"triad": 3, "hexad": 6, "memcpy": 2}.get(row["kernel"], 1)
        assert 3.5 * holds[level - 1] < arrays * int(row["array_bytes"]) <= holds[level] / 2
        assert "streaming" not in row["variant"]


def test_a_level_that_is_lacking_is_skipped_if_it_was_typed(polystream):
    rows = polystream.rows(*BRIEF, "--kernel", "read", "--size", "L2,L3", env=TWO_LEVELS, status=3)
    assert column(rows, "size", "status") == [("L2", "ok"), ("L3", "skipped")]
    assert rows[1]["notes"] == "cpu has no L3 cache"


def test_an_l3_no_larger_than_the_l2s_is_measured_by_fewer_threads(polystream):
    case = (*BRIEF, "--kernel", "read", "--size", "L3")
    (row,) = polystream.rows(*case, env=SMALL_L3)
    assert (row["threads"], int(row["array_bytes"])) == ("2", MIB)
    (row,) = polystream.rows(*case, "--threads", 4, env=SMALL_L3, status=3)
    assert "try fewer --threads" in row["notes"]


@pytest.mark.parametrize("size", ["L", "L0", "L4", "L2x", "L1..L3"])
def test_other_levels_are_refused(polystream, size):
    result = polystream("--size", size)
    assert result.status == 2
    assert f"--size '{size}': the cache levels are L1, L2 and L3" in result.stderr


@pytest.mark.parametrize(
    "options, reason",
    [
        ("--on cpu --size L2 --stride 4K", "a stride beyond a cache line"),
        ("--on gpu0 --size L1", "a GPU's L1 serves only loads"),
        ("--on gpu0 --size L3", "gpu0 has no L3 cache"),
        ("--on gpu0 --size L2 --memory cpu", "needs arrays in its own memory"),
        ("--on gpu0 --size L2 --stride 32", "cannot be kept out of L1"),
        ("--on gpu0 --size L2 --variant loop-512-x1", "from another cache than L2"),
        ("--on gpu0 --size L2 --variant l2-256-r64", "merged before they reach L2"),
        ("--on gpu0 --size 1M --variant l2-256-r16", "needs --size L2"),
    ],
)
def test_what_the_level_would_not_serve_is_skipped(sim, options, reason):
    (row,) = sim.rows("--kernel", "copy", *options.split(), env=THREE_LEVELS, status=3)
    assert reason in row["notes"]


def test_every_l2_form_verifies(sim):
    # Arrays of an odd length, for the kernels that have three or more.
    checks.check_gpu_l2_forms(machine(sim, L2=100000))


def test_a_gpus_l2_is_measured_only_by_kernels_that_bypass_l1(sim):
    case = ("--on", "gpu0", "--kernel", "read,copy,update", "--size", "L2", *BRIEFLY)
    rows = machine(sim, L2="256K").rows(*case)
    assert column(rows, "array_bytes") == ["65536", "32768", "65536"]
    assert all(variant.startswith("l2-") for variant in column(rows, "variant"))


def test_a_gpus_l1_is_that_of_the_sms_in_use(sim):
    case = ("--on", "gpu0", "--kernel", "read,latency", "--size", "L1", "--blocks", "auto,2")
    rows = machine(sim, SMS=4).rows(*case, *BRIEFLY)
    every, two, one = (int(row["array_bytes"]) for row in rows)
    assert (every, two) == (pytest.approx(4 * one, rel=0.1), pytest.approx(2 * one, rel=0.1))
    assert all(variant.startswith("loop-") for variant in column(rows[:2], "variant"))


@pytest.mark.parametrize("spelling", ["L2", "l2"])
def test_expect_reads_a_level_back(sim, tmp_path, spelling):
    case = ("--on", "gpu0", "--kernel", "read", "--size", "L2", *BRIEFLY)
    saved = tmp_path / "good.csv"
    saved.write_text(machine(sim)(*case, "--csv").stdout.replace(",L2,", f",{spelling},"))
    row, _part = machine(sim).rows(*case, "--expect", saved)
    assert float(row["floor_gbps"]) == pytest.approx(0.9 * float(row["gbps"]), rel=1e-3)


def test_the_preset_leaves_out_a_level_that_the_machine_lacks(polystream):
    rows = polystream.rows("--preset", "levels", "--kernel", "read", "--samples", 1, env=TWO_LEVELS)
    assert column(rows, "size") == ["L1", "L2", "auto"]


def test_every_kernel_has_a_variant_for_a_gpus_l2(sim):
    rows = machine(sim, L2="256K").rows("--on", "gpu0", "--kernel", "all", "--size", "L2", *BRIEFLY)
    assert column(rows, "status") == ["ok"] * 13
