"""Arrays across links in simulation: figures match the set speeds, and lost data is caught."""

import itertools

import gpu_checks as checks
import pytest
from gpu_checks import BRIEFLY, flags
from simulated import HOST_GBPS, LARGE, MEMORY_GBPS, PEER_GBPS, column, counted, machine

SIZED = ("--size", LARGE, *BRIEFLY)
CASE = (*SIZED, "--variant", "loop-128-x1")
GPUS = ["gpu0", "gpu1", "gpu2", "gpu3"]


def assert_links(rows, *speeds):
    checks.assert_verified(rows)
    assert [float(row["link_gbps"]) for row in rows] == pytest.approx(list(speeds), rel=0.01)


@pytest.mark.parametrize(
    ("place", "settings", "speed"),
    [
        ("cpu", {}, HOST_GBPS),
        ("gpu1", {}, PEER_GBPS),
        ("gpu1", {"NVLINK": "direct"}, PEER_GBPS),
        ("gpu1", {"NVLINK": "none"}, HOST_GBPS),
    ],
)
@pytest.mark.parametrize("side", ["--from", "--to", "--memory"])
def test_a_pair_runs_at_its_link_speed(sim, place, settings, speed, side):
    kernels = "copy,triad,daxpy" + ("" if side == "--memory" else ",memcpy")
    rows = machine(sim, **settings).rows("--on", "gpu0", side, place, "--kernel", kernels, *CASE)
    assert_links(rows, *len(rows) * [speed])


@pytest.mark.parametrize(("place", "speed"), [("cpu", HOST_GBPS), ("gpu1", PEER_GBPS)])
@pytest.mark.parametrize("kernel", ["memcpy", "copy"])
def test_both_ways_fills_each_direction(sim, place, speed, kernel):
    places = ("--on", "gpu0", "--from", place, "--to", "gpu0", "--both-ways")
    rows = machine(sim).rows(*places, "--kernel", kernel, *(SIZED if kernel == "memcpy" else CASE))
    assert_links(rows, speed, speed, speed)
    assert column(rows, "on")[:2] == ["gpu0", "gpu0" if place == "cpu" else "gpu1"]
    arrays = 1 if kernel == "memcpy" else 2
    assert float(rows[2]["gbps"]) == pytest.approx(2 * arrays * speed, rel=0.01)


@pytest.mark.parametrize(
    "experiment",
    [("--kernel", "read", *CASE), ("--kernel", "memcpy", "--from", "cpu", "--to", "own", *SIZED)],
)
def test_the_total_shows_a_shared_link(sim, experiment):
    case = ("--backend", "pinned", "--on", "all-gpus", *experiment)
    rows = machine(sim, UPLINK_GBPS=0.024).rows(*case)
    assert column(rows, "on") == [*GPUS, "+".join(GPUS)]
    assert_links(rows, *4 * [0.006], 0.024)
    assert float(rows[-1]["gbps"]) == pytest.approx(0.024, rel=0.01)
    unshared = machine(sim).rows(*case)
    assert_links(unshared, *5 * [HOST_GBPS])
    assert float(unshared[-1]["gbps"]) == pytest.approx(4 * HOST_GBPS, rel=0.01)


def test_unequal_gpus_fill_the_same_interval(sim):
    case = ("--on", "gpu0+gpu1", "--kernel", "read", *CASE)
    fast, slow, total = machine(sim, SLOW_GPU=1, SLOW_FACTOR=0.5).rows(*case)
    assert int(fast["passes"]) == 2 * int(slow["passes"])
    assert float(total["gbps"]) == pytest.approx(1.5 * MEMORY_GBPS, rel=0.01)


def test_percent_of_peak_is_against_the_link(sim):
    case = ("--on", "gpu0", "--from", "cpu", "--kernel", "copy", *CASE)
    (row,) = machine(sim, PCIE_GEN=1, PCIE_WIDTH=2).rows(*case)
    assert (row["peak_gbps"], float(row["peak_percent"])) == ("0.5", pytest.approx(3.2, rel=0.01))
    (row,) = machine(sim, NVML="absent").rows(*case)
    assert (row["peak_gbps"], row["peak_percent"]) == ("", "")


def test_the_link_reported_is_the_one_nearest_its_limit(sim):
    """NVLink carries twice the bytes, and has a hundred times the peak."""
    case = ("--on", "gpu0", "--kernel", "triad", "--from", "gpu1", "--to", "cpu", *CASE)
    (row,) = machine(sim, PEER_GBPS=1, NVLINK_VERSION=6).rows(*case)
    assert_links([row], HOST_GBPS)
    assert row["peak_gbps"] == "0.25"


def test_the_peer_matrix(sim):
    matrix = ("--backend", "device", "--kernel", "read", "--on", "each-gpu", "--from", "each-gpu")
    rows, counters = counted(machine(sim), *matrix, *CASE)
    assert [(row["on"], row["from"]) for row in rows] == list(itertools.product(GPUS, GPUS))
    for row in rows:
        speed = MEMORY_GBPS if row["on"] == row["from"] else PEER_GBPS
        assert float(row["gbps"]) == pytest.approx(speed, rel=0.01)
    assert counters["peer_enables"] == counters["peer_disables"] == 12


@pytest.mark.parametrize(("nvlink", "link_share"), [("switch", 1), ("direct", 1 / 3)])
def test_all_to_all(sim, nvlink, link_share):
    places = ("--backend", "device", "--on", "all-gpus", "--from", "all-peers")
    rows = machine(sim, NVLINK=nvlink, MEMORY_GBPS=1, PASS_US=1000).rows(
        *places, "--kernel", "read", *CASE
    )
    assert column(rows, "from")[:2] == ["gpu1+gpu2+gpu3", "gpu0+gpu2+gpu3"]
    assert_links(rows, *5 * [PEER_GBPS])
    assert float(rows[-1]["gbps"]) == pytest.approx(4 * PEER_GBPS / link_share, rel=0.01)


def test_a_split_array_is_read_from_all_places_at_once(sim):
    rows = machine(sim).rows("--on", "gpu0", "--from", "cpu+gpu1", "--kernel", "read,memcpy", *CASE)
    assert_links(rows, HOST_GBPS, HOST_GBPS)
    assert float(rows[0]["gbps"]) == pytest.approx(2 * HOST_GBPS, rel=0.01)


def test_transfers(sim):
    checks.check_transfers(machine(sim), LARGE + 8)


def test_a_copy_runs_on_the_gpu_that_its_places_name(sim):
    program = machine(sim)
    rows = program.rows(
        "--backend", "host,pinned", "--kernel", "memcpy", "--from", "cpu", "--to", "gpu2", *SIZED
    )
    rows += program.rows("--kernel", "memcpy", "--from", "gpu3", "--to", "gpu1", *SIZED)
    assert column(rows, "on") == ["gpu2", "gpu2", "gpu3"]
    assert_links(rows, HOST_GBPS, HOST_GBPS, PEER_GBPS)


def test_cpu_joined_with_gpu(sim):
    checks.check_cpu_joined_with_gpu(machine(sim, FEATURES="real-time"), LARGE)


def test_latency_by_place(sim):
    places = ("--on", "gpu0", "--from", "gpu0,gpu1,cpu")
    rows = machine(sim, PASS_US=1).rows(*places, "--kernel", "latency", *SIZED)
    latencies = [float(row["latency_ns"]) for row in rows]
    assert latencies == pytest.approx([500, 1000, 2000], rel=0.01)


def test_a_missing_peer_enable_is_caught(sim):
    program = machine(sim, FAULT="ignore-peer-enable")
    (row,) = program.rows("--on", "gpu0", "--from", "gpu1", "--kernel", "read", *CASE, status=1)
    assert (row["status"], row["gbps"]) == ("failed", "")


def test_dropped_peer_writes_are_caught(sim):
    case = ("--on", "gpu0", "--to", "gpu1", "--kernel", "write,copy,update,memcpy", *CASE)
    rows = machine(sim, FAULT="drop-peer-writes").rows(*case, status=1)
    assert {(row["status"], row["gbps"]) for row in rows} == {("failed", "")}
    assert all("wrong data" in row["notes"] for row in rows)


def test_without_peer_access_kernels_are_skipped_and_copies_staged(sim):
    program = machine(sim, GPUS=3, PEERS="0-1")
    rows = program.rows("--on", "gpu0", "--from", "each-peer", "--kernel", "copy,memcpy", *CASE)
    assert column(rows, "status") == ["ok", "ok", "skipped", "ok"]
    assert rows[2]["notes"] == "gpu0 has no peer access to gpu2"
    assert ["staged" in flags(row) for row in rows] == [False, False, False, True]
    assert_links(rows[3:], HOST_GBPS)


def test_one_gpu_has_no_peer(sim):
    result = machine(sim, GPUS=1)("--on", "gpu0", "--from", "each-peer", "--kernel", "read", *CASE)
    assert result.status == 3
    assert "no peer" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("--on", "gpu0+gpu0"), "gpu0"),
        (("--on", "gpu1+all-gpus"), "overlap"),
        (("--on", "cpu", "--memory", "gpu0"), "the CPU cannot reach device memory"),
        (("--backend", "device", "--memory", "cpu"), "--backend pinned"),
        (("--on", "gpu0", "--from", "cpu+gpu0", "--to", "gpu1+gpu2+gpu3"), "same number"),
    ],
)
def test_impossible_places_are_a_bad_command_line(sim, arguments, words):
    result = sim(*arguments, "--kernel", "copy")
    assert result.status == 2
    assert words in result.stderr


def test_a_kernel_with_nothing_to_place_is_skipped(sim):
    places = ("--on", "gpu0", "--from", "gpu1")
    rows = machine(sim).rows(*places, "--kernel", "write,read,copy", "--both-ways", *CASE, status=3)
    assert column(rows, "status") == ["skipped", "skipped", "ok", "ok", "ok"]
    assert "--from" in rows[0]["notes"]
    assert "--both-ways" in rows[1]["notes"]


def test_one_gpu_answers_several_both_ways(sim):
    places = ("--on", "gpu1+gpu2+gpu3", "--from", "own", "--to", "gpu0", "--both-ways")
    case = ("--kernel", "copy,daxpy", "--size", LARGE, "--variant", "tile-256", *BRIEFLY)
    rows = machine(sim, NVLINK="direct", MEMORY_GBPS=1, PASS_US=1000).rows(*places, *case)
    checks.assert_verified(rows)
    assert column(rows, "on")[:6] == [*GPUS[1:], *3 * ["gpu0"]]
    assert_links(rows[:7], *7 * [PEER_GBPS])


@pytest.mark.parametrize(
    ("settings", "kernel", "flag"),
    [
        ({"PEERS": "none"}, "memcpy", "staged"),
        ({"NVML": "throttled", "NVML_GPU": 1}, "copy", "throttled"),
    ],
)
def test_a_total_carries_the_flags_of_its_jobs(sim, settings, kernel, flag):
    places = ("--on", "gpu0", "--from", "gpu0", "--to", "gpu1", "--both-ways")
    case = ("--kernel", kernel, "--size", LARGE, "--samples", 2)
    *_, total = machine(sim, GPUS=2, **settings).rows(*places, *case)
    assert flag in total["findings"].split()


def test_each_gpu_has_speeds_of_its_own(sim):
    program = machine(sim, GPUS=2, MEMORY_FACTORS="1,0.5", HOST_FACTORS="0.25,1")
    rows = program.rows("--on", "each-gpu", "--from", "own,cpu", "--kernel", "read", *CASE)
    speeds = [MEMORY_GBPS, HOST_GBPS / 4, MEMORY_GBPS / 2, HOST_GBPS]
    assert [float(row["gbps"]) for row in rows] == pytest.approx(speeds, rel=0.01)
