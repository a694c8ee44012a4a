"""What a verdict says beside its status: what went unchecked, second tries, contracts, refusals."""

import re

import pytest
from cpu_runs import GIB, column, read_csv
from mpi_jobs import Job
from nodes import closing, driver_files, jobs, metrics, packages, steady_node, verdicts
from steady import CORES

BRIEF = ("--samples", 3)
HEALTH = ("--preset", "health", *BRIEF)
READ = ("--kernel", "read", *BRIEF)
ANY_RATE = ("--min-gbps", 1e-9)


@pytest.fixture
def node(program, tmp_path):
    return lambda **settings: steady_node(program("polystream-steady"), tmp_path, **settings)


@pytest.fixture
def ranks(program, tmp_path):
    built = program("polystream-steady-mpi")
    return lambda **settings: Job(steady_node(built, tmp_path, **settings), tmp_path)


def parts(rows):
    return {row["on"]: row for row in rows if row["scope"] == "part"}


def test_a_part_row_identifies_its_gpu_and_has_no_rate(node):
    rows = node(gpus=2, NVML="ecc-errors@1").rows(*HEALTH, status=4)
    assert column(rows[-3:], "on", "verdict", "status", "gbps") == [
        ("numa0", "ok", "ok", ""),
        ("gpu0", "ok", "ok", ""),
        ("gpu1", "faulty", "slow", ""),
    ]
    assert (rows[-1]["pci_address"], rows[-1]["findings"]) == ("0000:e2:00.0", "ecc-errors")
    assert rows[-1]["uuid"] == next(row["uuid"] for row in rows if row["on"] == "gpu1")
    assert set(column(jobs(rows), "verdict")) == {""}


def test_a_part_that_no_standard_applies_to_is_said_to_be_unchecked(node):
    for run in HEALTH, (*READ, "--min-peak", 70):
        found = parts(node(gpus=1).rows(*run))
        assert (found["numa0"]["findings"], found["gpu0"]["findings"]) == ("unchecked", "")
        assert re.search("unchecked.*numa0|numa0.*unchecked", closing(node(gpus=1)(*run)))
    assert "unchecked" not in closing(node(sockets=2)(*HEALTH))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--on gpu0", "narrowed to --on gpu0"),
        ("--on gpu0,gpu2 --size 64K", "narrowed to --on gpu0,gpu2 --size 64K"),
        ("--on gpu0 --size 4K", "the cache, not the memory"),
        ("--on gpu0 --backend pinned", "the memory of gpu0"),
        ("--on gpu0 --blocks 1", "--blocks 1"),
    ],
)
def test_options_narrow_a_health_check(node, options, words):
    result = node(NVML="ecc-errors@1")(*HEALTH, *options.split())
    assert result.status == 0, result.stdout + result.stderr
    assert closing(result).startswith("HEALTHY: ") and words in closing(result)


@pytest.mark.parametrize("option", ["--type double", "--type float", "--launch fused"])
def test_an_option_that_slows_nothing_excuses_nothing(node, option):
    rows = node(gpus=1, MEMORY_FACTORS=0.3).rows(*HEALTH, *option.split(), status=4)
    assert verdicts(rows) == {"gpu0": "faulty"}


def test_without_a_floor_a_finding_is_noted_and_changes_no_status(node):
    (row,) = node(NVML="ecc-errors").rows("--on", "gpu0", *READ)
    assert (row["status"], row["findings"]) == ("ok", "ecc-errors")


def test_a_machine_with_a_gpu_fails_a_build_without_cuda(faulty, tmp_path):
    rows = steady_node(faulty, tmp_path, driver_files(1, [0])).rows(*READ, *ANY_RATE, status=3)
    assert "this build has no CUDA" in parts(rows)["lost-gpu"]["notes"]


def test_a_reference_with_other_threads_names_the_count(node, tmp_path):
    good = tmp_path / "good.csv"
    assert node(gpus=1)(*HEALTH, "--output", good).status == 0
    result = node(gpus=1)(*HEALTH, "--expect", good, env={"OMP_NUM_THREADS": 1})
    assert result.status == 3
    assert "recorded with 4 threads, and this run had 1" in closing(result)


@pytest.mark.parametrize(
    ("memory", "run"),
    [
        ([GIB, 0], "--on each-numa --kernel read"),
        ([GIB, 0], "--on each-numa --kernel write"),
        ([GIB], "--on gpu0 --from cpu --kernel latency --load copy"),
        ([GIB, GIB], "--memory numa0:3+numa1:1,cpu --on cpu --size 0.1234567%"),
    ],
)
def test_a_run_passes_against_its_own_file(node, tmp_path, memory, run):
    machine = node(env=packages(tmp_path, *zip(memory)), MEMORY_GBPS=0.1, PEAK_GBPS=0.12)
    assert machine(*run.split(), *BRIEF, "--output", tmp_path / "good.csv").status == 0
    rows = machine.rows(*run.split(), *BRIEF, "--expect", tmp_path / "good.csv")
    assert not [row for row in rows if "unchecked" in row["findings"]]


def test_nvlinks_lost_by_all_gpus_fail_however_wide_the_tolerance(node, tmp_path):
    link = ("--on", "gpu0", "--from", "gpu1", *READ)
    node()(*link, "--output", tmp_path / "good.csv")
    floor = ("--expect", tmp_path / "good.csv", "--tolerance", 50)
    (row,) = jobs(node(NVLINKS_DOWN=1).rows(*link, *floor, status=4))
    assert row["findings"] == "nvlinks-down"


def test_a_gpu_that_was_slow_only_once_passes(node):
    slow_once = {"FAULT": "slow-samples", "FAULT_GPU": 2, "FAULT_COUNT": 3, "SLOW_FACTOR": 0.85}
    rows = node(**slow_once).rows(*HEALTH)
    tries = [row for row in rows if (row["on"], row["kernel"]) == ("gpu2", "triad")]
    assert [(r["status"], round(float(r["gbps"]))) for r in tries] == [("ok", 3400), ("ok", 4000)]


@pytest.mark.parametrize(
    ("contract", "status", "blamed"),
    [
        ("gpu=3900,cpu=79,host-link=49,peer-link=390", 0, {}),
        ("gpu=3990", 4, {"gpu1": "faulty"}),
        ("host-link=49.9", 4, {"gpu2": "faulty"}),
        ("peer-link=399", 4, {"gpu3": "faulty"}),
        ("cpu=81", 4, {"cpu": "faulty", "numa0": "unknown", "numa1": "unknown"}),
    ],
)
def test_each_clause_of_a_contract(node, contract, status, blamed):
    weak = {"MEMORY_FACTORS": "1,.99,1,1", "HOST_FACTORS": "1,1,.99,1", "PEER_FACTORS": "1,1,1,.99"}
    rows = node(sockets=2, **weak).rows(*HEALTH, "--min-gbps", contract, status=status)
    assert verdicts(rows) == blamed


@pytest.mark.parametrize(
    ("run", "missing"),
    [
        ((*HEALTH, "--min-gbps", "peer-link=1"), "all-gpus"),
        ((*READ, "--on", "cpu", "--min-gbps", "gpu=1"), "all-gpus"),
        ((*READ, "--on", "gpu0", "--size", "4K", "--min-gbps", "gpu=1"), "all-gpus"),
        ((*HEALTH, "--on", "numa0", "--min-gbps", "cpu=1"), "cpu"),
        ((*READ, "--on", "cpu", "--threads", 1, "--min-gbps", "cpu=1"), "cpu"),
    ],
)
def test_a_clause_that_nothing_measured_is_missing(node, run, missing):
    assert verdicts(node(sockets=2, gpus=1).rows(*run, status=3)) == {missing: "missing"}


@pytest.mark.parametrize(("floor", "status"), [(79, 0), (81, 4)])
def test_the_floor_of_the_cpu_is_for_all_the_ranks_of_a_machine(ranks, floor, status):
    ranks(sockets=2)(2, *HEALTH, "--on", "each-numa", "--min-gbps", f"cpu={floor}", status=status)


def test_a_process_with_only_some_cores_cannot_miss_the_floor_of_the_cpu(node):
    for run in HEALTH, READ:
        rows = node(gpus=0).rows(*run, "--min-gbps", "cpu=39", env={"OMP_NUM_THREADS": 2}, status=3)
        assert verdicts(rows) == {"cpu": "missing"}


def test_bridged_pairs_can_meet_a_contract(node):
    bridged = node(NVLINK="direct", PEERS="0-1,2-3")
    assert verdicts(bridged.rows(*HEALTH, "--min-gbps", "peer-link=300")) == {}


def test_a_gpu_that_was_only_copied_to_gets_no_verdict(node):
    assert list(parts(node(NVML="ecc-errors@1").rows(*HEALTH, "--on", "gpu0"))) == ["gpu0"]


def test_a_rank_in_remote_memory_is_not_compared_with_a_local_one(ranks):
    table = ranks(sockets=2)(2, *READ, "--on", "cpu", "--memory", "numa0").stdout
    assert "Nothing was compared" in table


def test_health_with_a_rank_for_each_gpu_tests_the_peers(ranks):
    own = {rank: f"export CUDA_VISIBLE_DEVICES={rank}" for rank in range(2)}
    ranks(gpus=2, MEMORY="8M")(2, *HEALTH, on_rank=own)
    ranks(gpus=2, MEMORY="8M", FAULT="drop-peer-writes")(2, *HEALTH, on_rank=own, status=1)


def test_two_slow_ranks_of_four_are_named(ranks):
    table = ranks(MEMORY_FACTORS="1,0.5,0.5,1")(4, *READ, "--on", "each-gpu").stdout
    assert re.findall(r"^SLOW (gpu\d)", table, re.MULTILINE) == ["gpu1", "gpu2"]


@pytest.mark.parametrize(
    ("places", "status"),
    [
        (("--on", "each-numa"), 3),
        (("--on", "cpu", "--memory", "each-numa"), 3),
        (("--on", "numa0"), 0),
        (("--on", "each-gpu"), 0),
    ],
)
def test_a_node_without_memory_fails_only_a_run_that_meant_to_use_it(
    node, tmp_path, places, status
):
    machine = node(env=packages(tmp_path, [GIB], [0]), gpus=1)
    assert machine(*READ, *places, *ANY_RATE).status == status


def test_nodes_to_which_firmware_gives_no_size_have_lost_no_memory(node, tmp_path):
    assert node(env=packages(tmp_path, [0], [0]))(*READ, "--on", "cpu", *ANY_RATE).status == 0


def test_a_node_without_cores_is_a_part_by_its_memory_alone(node):
    machine = node(gpus=0, topology=f"pack:1 [numa(memory=1GB)] [numa(memory=1GB)] {CORES}")
    assert list(parts(machine.rows(*READ, "--on", "each-numa", *ANY_RATE))) == ["numa0"]
    assert list(parts(machine.rows(*HEALTH))) == ["numa0", "numa1"]


@pytest.mark.parametrize("strides", ["512,8", "8,512"])
def test_a_peak_that_was_outrun_gives_one_answer_in_any_order(node, strides):
    run = ("--on", "cpu", *READ, "--size", "32M", "--stride", strides, "--peak-gbps", 20)
    rows = node(gpus=0).rows(*run, "--min-peak", 1, status=3)
    assert verdicts(rows) == {"numa0": "missing"}


@pytest.mark.parametrize(
    ("refused", "status"),
    [
        (("--expect", "absent.csv"), 2),
        (("--lock-clocks=9000",), 3),
        (("--output", "absent/results.csv"), 1),
    ],
)
def test_a_refused_run_replaces_healthy_metrics(node, tmp_path, refused, status):
    check = (*HEALTH, "--output", tmp_path / "node.prom", "--force")
    assert (node(gpus=1)(*check).status, metrics(tmp_path / "node.prom")) == (0, (0, set()))
    assert node(gpus=1)(*check, *refused, cwd=tmp_path).status == status
    assert metrics(tmp_path / "node.prom")[0] == status
    assert "_ok{" not in (tmp_path / "node.prom").read_text()


def test_a_long_node_name_is_cut_between_characters(node, tmp_path):
    node()("--on", "gpu0", *READ, "-o", tmp_path / "run.csv", env={"SLURMD_NODENAME": "é" * 50})
    assert column(read_csv(tmp_path / "run.csv"), "node") == ["é" * 35]


def test_a_total_of_both_ways_counts_the_peak_of_its_memory_once(node):
    run = ("--on", "gpu0", "--kernel", "copy", "--from", "cpu", "--to", "gpu0", "--both-ways")
    assert len(set(column(node().rows(*run, *BRIEF), "peak_gbps"))) == 1


def test_the_total_of_ranks_adds_the_accesses_of_its_own_case(ranks):
    rows = ranks(gpus=2)(2, "--on", "each-gpu", *READ, "--random", "64,512", "--csv").rows
    for row in rows:
        granules = float(row["gbps"]) * 1e9 / int(row["random"])
        assert float(row["accesses_per_second"]) == pytest.approx(granules, rel=1e-3)
    assert column(rows, "on").count("all-ranks") == 2
