"""--launch, scattered copies and `bounce` on the simulator, whose calls take a set time."""

import csv
import os

import launch_checks as checks
import pytest
from gpu_checks import BRIEFLY, assert_verified
from launch_checks import DOWN, MEMCPY, UP
from simulated import column, counted, machine

CALL_US, PASS_US = 200, 40
TINY = ("--on", "gpu0", "--size", 64, *BRIEFLY)
each_launch = pytest.mark.parametrize("launch", checks.LAUNCHES)


def costly(sim, **settings):
    """Its host needs five times as long for a call as its GPUs for a short pass or copy."""
    times = {"CALL_US": CALL_US, "PASS_US": PASS_US, "LAUNCH_US": PASS_US}
    return machine(sim, **{"MEMORY_GBPS": 1, "HOST_GBPS": 1, **times, **settings})


def microseconds(row):
    return 1e6 * float(row["seconds"])


@each_launch
def test_every_kernel_verifies(sim, launch):
    checks.check_every_kernel_launched(machine(sim), launch, (1027,), "--block-size", 96)


@each_launch
def test_dependent_launches_verify(sim, launch):
    checks.check_dependent_launches(machine(sim), launch, (1027,))


def test_copies_verify_alone_and_both_ways(sim):
    checks.check_launched_copies(machine(sim, LAUNCH_US=500), 4096)


@pytest.mark.skipif(not {0, 1} <= os.sched_getaffinity(0), reason="needs CPUs 0 and 1")
def test_the_threads_of_a_join_do_not_inherit_the_first_threads_core(sim):
    program = type(sim)(sim.path, {**machine(sim).env, "OMP_PLACES": "{0},{1}"})
    join = ("--on", "gpu0+gpu1", "--kernel", "mul", "--launch", "stream", "--size", 64)
    _, counters = counted(program, *join, *BRIEFLY)
    assert counters["launching_cpus"] == 0b11


def test_launches_run_beside_the_cpu(sim):
    checks.check_launches_beside_the_cpu(machine(sim), 4096)


@pytest.mark.parametrize("kernel", ["mul", "memcpy"])
@pytest.mark.parametrize("on", ["gpu0", "gpu0+gpu1"])
def test_a_stream_pays_a_call_per_pass_and_a_graph_one_per_sample(sim, kernel, on):
    shape = ("--block-size", 32) if kernel == "mul" else ()
    case = ("--on", on, "--kernel", kernel, "--size", 64, *shape, *BRIEFLY)
    rows = costly(sim).rows(*case, "--launch", "fused,stream,graph")
    jobs = [row for row in rows if row["scope"] == "job"]
    assert len(jobs) == 3 * len(on.split("+"))
    for row in jobs:
        passes = int(row["passes"])
        sample = {
            "fused": passes * PASS_US,
            "stream": passes * CALL_US + PASS_US,
            "graph": CALL_US + passes * PASS_US,
        }[row["launch"]]
        assert passes > 5
        # In a join, one thread's wait for its start may move the clock before another's first call.
        late = CALL_US if "+" in on else 0
        assert sample - 1 < passes * microseconds(row) < sample + 1 + late, row["launch"]


def test_a_graph_is_built_once_for_all_timed_samples(sim):
    case = ("--kernel", "mul", "--size", 64, "--launch", "graph", "--variant", "tile-32")
    (_, few), (_, many), (_, joined) = (
        counted(costly(sim), *case, "--on", on, "--samples", samples, "--no-telemetry")
        for on, samples in (("gpu0", 2), ("gpu0", 9), ("gpu0+gpu1", 9))
    )
    assert many["graphs_built"] == few["graphs_built"]
    assert many["graph_launches"] == few["graph_launches"] + 7
    assert many["graph_event_nodes"] == 0
    assert joined["graph_event_nodes"] >= 2 * 2 * 9


@pytest.mark.parametrize(
    ("launch", "settings", "dependent"),
    [
        ("stream", {}, True),
        ("graph", {"DRIVER_VERSION": 12020}, False),
        ("stream", {"CAPABILITY": 8.9}, False),
        ("fused", {}, False),
    ],
)
def test_the_search_finds_dependent_launch_where_it_exists(sim, launch, settings, dependent):
    program = costly(sim, CALL_US=0, PASS_US=400, GAP_US=200, **settings)
    (row,), counters = counted(program, *TINY, "--kernel", "mul", "--launch", launch)
    assert row["variant"].endswith("-pdl") == dependent == (counters["dependent_launches"] > 0)


@pytest.mark.parametrize("kernel", ["read", "copy", "daxpy", "memcpy"])
@pytest.mark.parametrize("node", [0, 2, 1000])
def test_one_dropped_graph_node_fails(sim, kernel, node):
    shape = () if kernel == "memcpy" else ("--variant", "tile-32")
    case = (*TINY, "--kernel", kernel, "--launch", "graph", *shape)
    _, counters = counted(costly(sim), *case)
    last = {"FAULT_FROM": counters["graph_launches"], "FAULT_INDEX": node}
    (row,) = costly(sim, FAULT="drop-node", **last).rows(*case, status=1)
    assert (row["status"], row["gbps"]) == ("failed", "")
    assert ("did not arrive" if kernel == "memcpy" else " passes") in row["notes"]


def test_a_refused_launch_leaves_no_capture_open(sim):
    case = (*TINY, "--kernel", "copy,add", "--launch", "graph", "--variant", "tile-32")
    rows = costly(sim, FAULT="refuse-launch", FAULT_FROM=3, FAULT_COUNT=1).rows(*case, status=1)
    assert column(rows, "status") == ["failed", "ok"]


@each_launch
def test_a_profiler_changes_nothing_where_there_is_no_gate(sim, launch):
    case = (*TINY, "--kernel", "copy", "--launch", launch, "--variant", "tile-32")
    (row,), counters = counted(costly(sim, FEATURES="profiler"), *case)
    assert (row["findings"], counters["expired_gates"]) == ("in-cache", 0)


@pytest.mark.parametrize("way", [("--variant", "runtime"), ("--launch", "graph")])
def test_a_call_per_piece_verifies(sim, way):
    checks.check_scattered_copies(machine(sim), 208, 1003, *way)


@pytest.fixture
def batches(sim):
    if not checks.can_batch(sim):
        pytest.skip("needs the headers of CUDA 12.8")


def test_several_batches_verify(sim, batches):
    checks.check_scattered_copies(machine(sim), 16, 2 * 4096 + 3, "--variant", "batch")


def test_scattered_copies_of_split_and_pageable_arrays_verify(sim):
    case = (*MEMCPY, "--backend", "host,pinned", "--from", "cpu+gpu1", "--to", "gpu0")
    assert_verified(machine(sim).rows(*case, "--random", 208, "--elements", 1003, *BRIEFLY))


def test_the_host_pays_for_each_call_and_the_search_finds_the_batch(sim, batches):
    case = (*MEMCPY, *UP, "--random", "4K", "--size", "64K", *BRIEFLY)
    calls, batch = costly(sim).rows(*case, "--variant", "runtime,batch")
    assert microseconds(calls) == pytest.approx(16 * CALL_US + PASS_US, rel=1e-3)
    assert microseconds(batch) == pytest.approx(CALL_US + 16 * PASS_US, rel=1e-3)
    assert column(costly(sim).rows(*case), "variant") == ["batch"]
    assert column(costly(sim, DRIVER_VERSION=12060).rows(*case), "variant") == ["runtime"]


@pytest.mark.parametrize(
    ("way", "fault", "occasions_per_sample"),
    [
        (("--variant", "runtime"), "idle", 16),
        (("--variant", "batch"), "drop-piece", 1),
        (("--launch", "graph"), "drop-node", 1),
    ],
)
def test_a_piece_that_is_missing_from_one_sample_fails(sim, way, fault, occasions_per_sample):
    if "batch" in way and not checks.can_batch(sim):
        pytest.skip("needs the headers of CUDA 12.8")
    case = (*MEMCPY, *DOWN, "--random", "16K", "--size", "256K", *way, "--samples", 20)
    occasion = 10 * occasions_per_sample  # in a timed sample that later ones would cover up
    once = {"FAULT": fault, "FAULT_FROM": occasion, "FAULT_COUNT": 1, "FAULT_INDEX": 5}
    (row,) = machine(sim, **once).rows(*case, status=1)
    assert row["notes"].startswith("wrong data: 2048 elements in z")


def test_a_scattered_copy_has_4096_pieces_by_default(sim):
    (row,) = machine(sim).rows(*MEMCPY, "--random", 8, "--variant", "runtime", *BRIEFLY)
    assert (int(row["array_bytes"]), row["findings"]) == (4096 * 8, "in-cache")


def test_bounce_verifies(sim):
    checks.check_bounce(machine(sim), (1, 8193, 1200003), (1, 3))


@pytest.mark.parametrize("threads", [1, 5])
@pytest.mark.parametrize("places", [UP, DOWN])
def test_a_lost_chunk_of_bounce_fails(sim, places, threads):
    case = (*MEMCPY, *places, "--variant", "bounce", "--threads", threads, "--size", "4M", *BRIEFLY)
    (row,) = machine(sim, FAULT="skip", FAULT_INDEX=9).rows(*case, status=1)
    assert row["notes"].startswith("wrong data: 16 elements in z")
    (row,) = machine(sim, FAULT="refuse-launch", FAULT_FROM=2).rows(*case, status=1)
    assert "copying through pinned buffers" in row["notes"]


@pytest.mark.parametrize("size", ["64K", "2M", "9M"])
@pytest.mark.parametrize("places", [UP, DOWN])
def test_what_an_earlier_pass_left_in_the_bounce_buffers_is_no_copy(sim, places, size):
    case = (*MEMCPY, *places, "--variant", "bounce", "--size", size, "--samples", 30)
    (row,) = machine(sim, FAULT="idle", FAULT_FROM=17).rows(*case, status=1)
    assert "did not arrive whole" in row["notes"]


@pytest.mark.parametrize("places", [UP, DOWN])
def test_any_one_lost_chunk_of_bounce_fails(sim, places):
    """Three chunks to a pass, and several passes to a sample."""
    case = (*MEMCPY, *places, "--variant", "bounce", "--threads", 1, "--size", "600K", *BRIEFLY)
    settings = {"FAULT": "idle", "FAULT_COUNT": 1, "HOST_GBPS": 0.2, "MEMORY_GBPS": 10}
    for occasion in range(1, 200):
        program = machine(sim, **settings, FAULT_FROM=occasion)
        result = program(*case, "--csv")
        if result.status == 0:
            break
        assert "did not arrive whole" in result.rows[0]["notes"]
    (row,), counters = counted(program, *case)
    assert (counters["faults_injected"], int(row["passes"]) > 1) == (0, True)


def test_bounce_runs_only_by_name_and_only_it_takes_threads(sim):
    case = (*MEMCPY, *UP, "--backend", "host", "--size", "64K", *BRIEFLY)
    plain = machine(sim).rows(*case)
    both = machine(sim).rows(*case, "--threads", "1,2", "--variant", "runtime,bounce")
    assert [(row["variant"], row["asked_variant"], row["threads"]) for row in plain + both] == [
        *(("runtime", "", ""), ("runtime", "", "")),
        *(("bounce", "bounce", "1"), ("bounce", "bounce", "2")),
    ]


@pytest.mark.parametrize(
    ("case", "reason"),
    [
        ("--kernel latency --launch stream", "only --launch fused"),
        ("--kernel read --size L1 --launch graph", "finds L1 empty"),
        ("--kernel memcpy --backend host --from cpu --launch graph", "not put in a graph"),
        ("--kernel read --backend managed --from cpu --migrate prefetch --launch graph", "a graph"),
        ("--kernel copy --variant tile-256-pdl", "needs --launch stream or graph"),
        ("--kernel memcpy --variant batch", "batch needs --random"),
        ("--kernel memcpy --variant batch --random 4K --launch graph", "cannot be captured"),
        ("--kernel memcpy --variant bounce --random 4K --from cpu", "cannot run under --random"),
        ("--kernel memcpy --variant bounce --backend pinned --from cpu", "--backend host"),
        ("--kernel memcpy --variant bounce", "between one GPU and one place"),
        ("--kernel memcpy --random 8 --size 9M", "at most 1048576 pieces"),
    ],
)
def test_what_cannot_be_measured_is_skipped_with_its_reason(sim, case, reason):
    (row,) = machine(sim).rows("--on", "gpu0", *case.split(), status=3)
    assert row["status"] == "skipped"
    assert reason in row["notes"]


@pytest.fixture
def older_run(sim, tmp_path):
    """A command line, and its results as a release without the `launch` column wrote them."""
    line = ("--on", "cpu,gpu0,gpu0+gpu1", "--kernel", "copy,memcpy", "--size", "4K", *BRIEFLY)
    rows = machine(sim).rows(*line)
    names = list(rows[0])[: list(rows[0]).index("launch")]
    with (tmp_path / "older.csv").open("w") as file:
        writer = csv.DictWriter(file, names, extrasaction="ignore", lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
    return line, tmp_path / "older.csv"


def test_an_older_files_gpu_rows_are_fused(sim, older_run):
    line, path = older_run
    rows = machine(sim)(*line, "--launch", "fused,graph", "--expect", path, "--csv").rows
    on_gpu = [row for row in rows if row["on"].startswith("gpu") and row["scope"] != "part"]
    assert {(row["launch"], bool(row["floor_gbps"])) for row in on_gpu} == {
        ("fused", True),
        ("graph", False),
    }
    before = path.read_text()
    assert machine(sim)(*line, "--output", path, "--resume").status == 0
    assert path.read_text() == before
    refused = machine(sim)(*line, "--launch", "graph", "--output", path, "--resume")
    assert (refused.status != 0, "launch" in refused.stderr) == (True, True)
    assert path.read_text() == before


def test_the_small_preset_sets_each_way_beside_the_others(sim):
    case = ("--preset", "small", "--size", "64K", "--block-size", 256, *BRIEFLY)
    rows = machine(sim, GPUS=1, LAUNCH_US=500)(*case, "--csv").rows
    assert_verified([row for row in rows if "CUDA 12.8" not in row["notes"]])
    ways = {(row["kernel"], row["launch"], row["asked_variant"], row["random"]) for row in rows}
    assert ways >= {
        *(("mul", launch, "auto", "") for launch in ("fused", "stream", "graph")),
        *(("memcpy", "stream", variant, "4096") for variant in ("runtime", "batch")),
        *(("copy", "stream", "auto", "4096"), ("memcpy", "stream", "bounce", "")),
    }
