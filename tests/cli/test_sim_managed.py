"""Managed memory and kernels on pageable memory, which only the simulator tests by default."""

import gpu_checks as checks
import pytest
from gpu_checks import BRIEFLY
from simulated import HOST_GBPS, LARGE, MEMORY_GBPS, column, counted, machine

UNTUNED = ("--backend", "managed", "--size", LARGE, *BRIEFLY)
MANAGED = (*UNTUNED, "--variant", "loop-128-x1")


@pytest.mark.parametrize(("home", "speed"), [("cpu", 0.2), ("gpu1", 0.5)])
def test_pages_reach_a_gpu_at_their_link_speed(sim, home, speed):
    program = machine(sim, PASS_US=1, LAUNCH_US=1, MEMORY_GBPS=200, HOST_GBPS=0.2, PEER_GBPS=0.5)
    for row in checks.check_managed_moves(program, "gpu0", home, LARGE):
        assert float(row["link_gbps"]) == pytest.approx(speed, rel=0.01), row


def test_pages_reach_the_cpu_no_faster_than_their_link(sim):
    program = machine(sim, HOST_GBPS=0.2, PASS_US=1)
    for row in checks.check_managed_moves(program, "cpu", "gpu0", LARGE):
        assert float(row["link_gbps"]) <= 0.2 * 1.01, row


@pytest.mark.parametrize("advice", ["none", "accessed-by", "preferred", "read-mostly"])
def test_the_cpu_cannot_work_on_pages_that_stay_on_a_gpu(sim, advice):
    places = ("--on", "cpu", "--memory", "gpu0", "--advise", advice)
    (row,) = machine(sim, HOST_GBPS=0.2).rows(*UNTUNED, *places, "--kernel", "copy")
    assert row["link_gbps"] == row["gbps"]


@pytest.mark.parametrize("migrate", ["fault", "prefetch"])
@pytest.mark.parametrize("advice", ["none", "read-mostly"])
@pytest.mark.parametrize(
    ("on", "home", "counter"),
    [
        ("gpu0", "cpu", "migrated_to_gpu_bytes"),
        ("cpu", "gpu0", "migrated_to_host_bytes"),
        ("gpu0", "gpu1", "migrated_between_gpus_bytes"),
    ],
)
def test_every_timed_pass_migrates(sim, on, home, counter, advice, migrate):
    places = ("--on", on, "--memory", home, "--migrate", migrate, "--advise", advice)
    case = ("--backend", "managed", *places, "--kernel", "read", "--size", LARGE)
    program = machine(sim, HOST_GBPS=0.2)
    few, many = (counted(program, *case, "--samples", n)[1][counter] for n in (2, 6))
    assert many - few >= 4 * LARGE


def test_a_migration_that_never_happened_is_caught(sim):
    program = machine(sim, FAULT="ignore-prefetch", MEMORY_GBPS=10, PASS_US=1)
    (row,) = program.rows(*MANAGED, "--on", "gpu0", "--memory", "cpu", "--kernel", "read", status=1)
    assert (row["status"], row["gbps"]) == ("failed", "")
    assert "did not start where asked" in row["notes"]


def test_local_pages_stay_put(sim):
    rows, counters = counted(machine(sim), *MANAGED, "--on", "gpu0", "--kernel", "triad")
    assert float(rows[0]["gbps"]) == pytest.approx(MEMORY_GBPS, rel=0.01)
    assert counters["migrated_to_host_bytes"] == 0


def test_the_cpu_runs_every_kernel_on_managed_memory(sim):
    checks.check_every_kernel(machine(sim), (1025,), "--backend", "managed", "--on", "cpu")


@pytest.mark.parametrize(
    "places",
    [
        ("--on", "gpu0", "--memory", "cpu+gpu1"),
        ("--on", "cpu+gpu0"),
        ("--on", "all-gpus", "--memory", "cpu", "--migrate", "prefetch"),
        ("--on", "gpu0", "--from", "cpu", "--to", "gpu0", "--both-ways"),
    ],
)
def test_splits_joins_and_copies(sim, places):
    checks.assert_verified(machine(sim).rows(*MANAGED, *places, "--kernel", "triad,copy"))


def test_memcpy_and_latency(sim):
    places = ("--on", "gpu0", "--from", "gpu0,gpu1,cpu", "--migrate", "fault,prefetch")
    checks.assert_verified(machine(sim).rows(*UNTUNED, *places, "--kernel", "memcpy,latency"))


def test_a_typed_size_may_exceed_the_gpu(sim):
    program = machine(sim, MEMORY="1M")
    case = ("--on", "gpu0", "--kernel", "copy", "--size", "1M", *BRIEFLY)
    rows, counters = counted(program, "--backend", "managed", *case, "--variant", "tile-256")
    checks.assert_verified(rows)
    assert counters["evicted_bytes"] > 0
    assert "too little memory" in program.rows("--backend", "device", *case, status=3)[0]["notes"]


def test_a_share_may_exceed_the_gpu_and_survives_a_spreadsheet(sim, tmp_path):
    program = machine(sim, MEMORY="1M")
    case = ("--on", "gpu0", "--kernel", "read", "--size", "150%", "--variant", "tile-256", *BRIEFLY)
    saved = tmp_path / "saved.csv"
    (row,), counters = counted(program, "--backend", "managed", *case)
    assert int(row["array_bytes"]) == pytest.approx(1.5 * int(row["memory_bytes"]), rel=0.1)
    assert (row["status"], counters["evicted_bytes"] > 0) == ("ok", True)
    assert row["size"] == "150%"
    saved.write_text(f"{','.join(row)}\n{','.join((row | {'size': '1.5'}).values())}\n")
    assert program.rows("--backend", "managed", *case, "--expect", saved)[0]["floor_gbps"] != ""
    assert "too little memory" in program.rows("--backend", "device", *case, status=3)[0]["notes"]


def test_a_size_beyond_the_host_too_is_refused(sim):
    case = ("--backend", "managed", "--on", "gpu0", "--kernel", "copy", "--size", "100T")
    rows, counters = counted(sim, *case, status=3)
    assert "too little memory" in rows[0]["notes"]
    assert counters["managed_allocations"] == 0


def test_without_managed_memory(sim):
    program = machine(sim, FEATURES="no-managed")
    (row,) = program.rows(*MANAGED, "--on", "gpu0", "--kernel", "read", status=3)
    assert row["notes"] == "gpu0 has no managed memory"


def test_without_paging_on_demand_only_local_pages_are_measured(sim):
    program = machine(sim, FEATURES="no-concurrent-managed")
    places = ("--on", "gpu0,cpu", "--memory", "gpu0,cpu")
    rows = program.rows(*MANAGED, *places, "--kernel", "triad", status=3)
    assert column(rows, "status") == ["ok", "skipped", "skipped", "skipped"]
    assert "cannot migrate" in rows[1]["notes"]


def test_kernels_on_pageable_memory_need_a_gpu_that_reports_it(sim):
    case = ("--backend", "host", "--on", "gpu0", "--kernel", "copy", "--size", LARGE, *BRIEFLY)
    rows, counters = counted(machine(sim), *case, status=3)
    assert "--backend pinned" in rows[0]["notes"]
    assert counters["work_launches"] == 0
    rows, counters = counted(machine(sim, FEATURES="pageable"), *case)
    checks.assert_verified(rows)
    assert counters["pageable_launches"] > 0


@pytest.mark.parametrize("features", ["pageable", "pageable,host-page-tables"])
def test_pageable_memory_is_held_on_the_host_or_not_measured(sim, features):
    case = ("--backend", "host", "--on", "gpu0", "--kernel", "read,write", "--size", LARGE)
    program = machine(sim, FEATURES=features)
    for row in program(*case, "--variant", "tile-256", *BRIEFLY, "--csv").rows:
        if "host-page-tables" not in features or "held on the host" not in row["notes"]:
            assert float(row["gbps"]) == pytest.approx(HOST_GBPS, rel=0.01)


def test_a_coherent_gpu_gets_no_pageable_memory_that_is_not_bound(sim):
    """Nothing is bound on another machine's topology."""
    program = machine(sim, FEATURES="pageable,host-page-tables")
    case = ("--backend", "host", "--on", "gpu0", "--kernel", "read", "--size", LARGE)
    env = {"HWLOC_SYNTHETIC": "pack:2 [numa(memory=1GB)] core:1 pu:1"}
    (row,) = program.rows(*case, env=env, status=3)
    assert "cannot be held on the host" in row["notes"]


@pytest.mark.parametrize(
    "arguments",
    [
        ("--kernel", "copy"),
        ("--kernel", "copy", "--memory", "cpu"),
        ("--kernel", "copy", "--backend", "host"),
        ("--preset", "links", "--backend", "host"),
        ("--preset", "links", "--kernel", "copy"),
    ],
)
def test_no_default_runs_kernels_on_pageable_memory(sim, arguments):
    program = machine(sim, GPUS=1, FEATURES="pageable")
    _, counters = counted(program, *arguments, "--size", "32K", *BRIEFLY)
    assert counters["pageable_launches"] == counters["managed_allocations"] == 0


def test_the_cpu_reads_another_nodes_managed_pages_in_place(sim):
    case = ("--backend", "managed", "--on", "numa0", "--memory", "numa1", "--kernel", "read")
    two_nodes = {"HWLOC_SYNTHETIC": "pack:2 [numa(memory=1GB)] core:1 pu:1"}
    (row,) = sim.rows(*case, "--size", "16K", "--samples", 2, env=two_nodes)
    assert ("in-cache" in row["notes"], row["link_gbps"]) == (True, "")


@pytest.mark.parametrize("migrate", ["fault", "prefetch"])
def test_whole_pages_cross_at_any_stride(sim, migrate):
    program = machine(sim, PASS_US=1, LAUNCH_US=1, MEMORY_GBPS=200, HOST_GBPS=0.2)
    case = ("--on", "gpu0", "--memory", "cpu", "--kernel", "read", "--migrate", migrate)
    strides = ("--stride", "8,512,16384", "--size", LARGE, *BRIEFLY)
    rows = program.rows("--backend", "managed", *case, *strides)
    assert [float(row["link_gbps"]) for row in rows] == pytest.approx(3 * [0.2], rel=0.01)


def test_an_integrated_gpu_has_no_migration_to_measure(sim):
    places = ("--on", "gpu0,cpu", "--memory", "gpu0,cpu", "--kernel", "read")
    rows, counters = counted(machine(sim, FEATURES="integrated"), *MANAGED, *places)
    assert column(rows, "status") == ["ok", "skipped", "skipped", "ok"]
    assert "no managed page moves" in rows[1]["notes"]
    assert counters["migrated_to_gpu_bytes"] == counters["migrated_to_host_bytes"] == 0


@pytest.mark.parametrize(("on", "home"), [("gpu0", "cpu"), ("cpu", "gpu0")])
def test_advice_decides_nothing_on_a_coherent_gpu(sim, on, home):
    case = ("--on", on, "--memory", home, "--kernel", "read", "--advise", "none,accessed-by")
    rows = machine(sim, FEATURES="host-page-tables", HOST_GBPS=0.2).rows(*UNTUNED, *case, status=3)
    assert column(rows, "status") == ["ok", "skipped"]
    assert "may or may not move" in rows[1]["notes"]


@pytest.mark.parametrize(
    ("settings", "case", "words"),
    [
        ({}, ("--on", "numa0", "--migrate", "prefetch"), "may ignore a prefetch"),
        ({"GPU_NODE": 1}, ("--on", "gpu0"), "refuses numa1"),
        ({"GPU_NODE": 1}, ("--on", "gpu0", "--advise", "preferred"), "refuses numa1"),
    ],
)
def test_nodes_that_managed_pages_may_not_reach_are_skipped(sim, settings, case, words):
    two_nodes = {"HWLOC_SYNTHETIC": "pack:2 [numa(memory=1GB)] core:1 pu:1"}
    read = ("--backend", "managed", "--memory", "numa1", "--kernel", "read", "--size", "16K")
    (row,) = machine(sim, **settings).rows(*read, *case, env=two_nodes, status=3)
    assert (row["status"], words in row["notes"]) == ("skipped", True)
