"""What a verdict says beside its status: what went unchecked, second tries, refusals."""

import re

import pytest
from cpu_runs import GIB, column, read_csv, synthetic
from nodes import CORE, closing, metrics, packages, report, save_reference, simulated_node

BRIEF = ("--samples", 3)
HEALTH = ("--preset", "health", *BRIEF)
READ = ("--kernel", "read", *BRIEF)
ANY_RATE = ("--min-gbps", 1e-9)


def test_min_peak_says_that_a_cpu_of_unknown_peak_went_unchecked(sim, tmp_path):
    result = simulated_node(sim, tmp_path, GPUS=1)(*READ, "--min-peak", 70)
    assert result.status == 0
    assert re.fullmatch("PASSED: .*; no floor could be applied to read on cpu", closing(result))


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        (("--on", "gpu0"), "; unchecked: everything but --on gpu0"),
        (("--on", "gpu0,gpu2", "--size", "64K"), "everything but --on gpu0,gpu2 --size 65536"),
        (("--on", "gpu0", "--size", "16K"), "the cache, not the memory, was checked in triad on"),
    ],
)
def test_typed_places_and_sizes_narrow_a_health_check(sim, tmp_path, typed, words):
    result = simulated_node(sim, tmp_path, NVML="ecc-errors", NVML_GPU=1)(*HEALTH, *typed)
    assert result.status == 0, result.stderr
    assert closing(result).startswith("HEALTHY: ") and words in closing(result)


def test_a_whole_health_check_leaves_nothing_unchecked(sim, tmp_path):
    assert "unchecked" not in closing(simulated_node(sim, tmp_path)(*HEALTH))


def test_without_a_floor_a_finding_is_noted_and_changes_no_status(sim, tmp_path):
    (row,) = simulated_node(sim, tmp_path, NVML="ecc-errors").rows("--on", "gpu0", *READ)
    assert (row["status"], row["findings"]) == ("ok", "ecc-errors")


def test_a_reference_with_other_threads_names_the_count(sim, tmp_path):
    two_cores = synthetic("pack:1 [numa(memory=1GB)] l2:1(size=16KiB) core:2 pu:1")
    node = simulated_node(sim, tmp_path, env=two_cores, GPUS=1)
    reference = save_reference(tmp_path / "good.csv", node.rows(*HEALTH))
    assert node(*HEALTH, "--expect", reference).status == 0
    result = node(*HEALTH, "--expect", reference, env={"OMP_NUM_THREADS": 1})
    assert result.status == 3
    assert closing(result).endswith("recorded with 2 threads, and this run had 1")


def test_nvlinks_lost_by_all_gpus_fail_however_wide_the_tolerance(sim, tmp_path):
    link = ("--on", "gpu0", "--from", "gpu1", *READ)
    reference = save_reference(tmp_path / "good.csv", simulated_node(sim, tmp_path).rows(*link))
    node = simulated_node(sim, tmp_path, NVLINKS_DOWN=1)
    (row,) = node.rows(*link, "--expect", reference, "--tolerance", 50, status=4)
    assert row["findings"] == "nvlinks-down"


def test_a_gpu_that_was_slow_only_once_passes_everywhere(sim, tmp_path):
    slow_once = {"FAULT": "slow-samples", "FAULT_GPU": 2, "FAULT_COUNT": 3, "SLOW_FACTOR": 0.85}
    results = tmp_path / "results.csv"
    result = simulated_node(sim, tmp_path, **slow_once)(*HEALTH, "--output", results)
    assert (result.status, "15% slower than others" in closing(result)) == (0, True)
    tries = [row for row in read_csv(results) if (row["on"], row["kernel"]) == ("gpu2", "triad")]
    assert column(tries, "status") == ["ok", "ok"]
    status, outliers = report("outliers", results)
    assert (status, bool(re.search("Noted: .* gpu2 is [78]% worse", outliers))) == (0, True), (
        outliers
    )


@pytest.mark.parametrize(("trouble", "status"), [("", 4), ("power-capped", 0)])
def test_a_fleets_health_checks_are_held_against_each_other(sim, tmp_path, trouble, status):
    for name in "n1", "n2", "n3":
        odd = {"SLOW_GPU": 0, "SLOW_FACTOR": 0.85, "NVML": trouble} if name == "n3" else {}
        node = simulated_node(sim, tmp_path / name, env={"SLURMD_NODENAME": name}, GPUS=1, **odd)
        assert node(*HEALTH, "--on", "gpu0", "--output", tmp_path / f"{name}.csv").status == 0
    outcome, outliers = report("outliers", *sorted(tmp_path.glob("*.csv")))
    assert (outcome, "n3" in outliers) == (status, True)


@pytest.mark.parametrize(
    ("places", "status"),
    [
        (("--on", "each-numa"), 3),
        (("--on", "cpu", "--memory", "each-numa"), 3),
        (("--on", "numa0"), 0),
        (("--on", "each-gpu"), 0),
    ],
)
def test_a_node_without_memory_fails_only_a_run_that_meant_to_use_it(sim, tmp_path, places, status):
    node = simulated_node(sim, tmp_path, env=packages(tmp_path, [GIB], [0]), GPUS=1)
    assert node(*READ, *places, *ANY_RATE).status == status


def test_nodes_to_which_firmware_gives_no_size_have_lost_no_memory(sim, tmp_path):
    node = simulated_node(sim, tmp_path, env=packages(tmp_path, [0], [0]))
    assert node(*READ, "--on", "cpu", *ANY_RATE).status == 0


def test_a_node_without_cores_in_a_typed_list_of_runners_is_no_finding(sim, tmp_path):
    topology = synthetic(f"pack:1 [numa(memory=1GB)] [numa(memory=1GB)] {CORE}")
    rows = simulated_node(sim, tmp_path, env=topology).rows(*READ, "--on", "each-numa", *ANY_RATE)
    assert not any("missing" in row["findings"] for row in rows)


@pytest.mark.parametrize(
    ("refused", "status"),
    [
        (("--expect", "absent.csv"), 2),
        (("--lock-clocks=9000",), 3),
        (("--output", "absent/results.csv"), 1),
    ],
)
def test_a_refused_run_replaces_healthy_metrics(sim, tmp_path, refused, status):
    node = simulated_node(sim, tmp_path, GPUS=1)
    check = (*HEALTH, "--output", tmp_path / "node.prom", "--force")
    assert (node(*check).status, metrics(tmp_path / "node.prom")) == (0, (0, set()))
    assert node(*check, *refused, cwd=tmp_path).status == status
    assert metrics(tmp_path / "node.prom")[0] == status
    assert "polystream_ok{" not in (tmp_path / "node.prom").read_text()
