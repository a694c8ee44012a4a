"""Single cores as places, and the latency between two."""

import pytest
from cpu_runs import column, needs_two_cpus, planned, synthetic

# Two sockets of two cores, whose hardware threads are 0 and 1, 2 and 3, and so on.
FOUR_CORES = synthetic("pack:2 [numa(memory=4GB)] core:2 pu:2")
CORES = ["core0", "core2", "core4", "core6"]
SMALL = ("--size", "16K", "--samples", "2")


def test_each_core_runs_alone_in_its_own_nodes_memory(polystream):
    rows = polystream.rows("--on", "each-core", "--kernel", "copy", *SMALL, env=FOUR_CORES)
    assert column(rows, "on", "threads", "from", "status") == [(c, "1", "cpu", "ok") for c in CORES]


def test_core_to_core_alone_is_every_pair(polystream):
    lines = planned(polystream, "--kernel", "core-to-core", env=FOUR_CORES)
    pairs = [tuple(line.split()[3:5]) for line in lines]
    assert pairs == [(one, other) for one in CORES for other in CORES if one != other]


@needs_two_cpus
def test_a_pair_is_measured_saved_and_found_again(polystream, tmp_path):
    rows = polystream.rows("--on", "each-core", "--kernel", "read", *SMALL)
    if len(rows) < 2:
        pytest.skip("needs two cores")
    one, other = column(rows, "on")[:2]
    pair = ("--kernel", "core-to-core", "--on", one, "--from", other, "--samples", "2")
    saved = tmp_path / "pair.csv"
    (row,) = polystream.rows(*pair)
    assert (row["status"], row["threads"], row["to"]) == ("ok", "2", "")
    assert float(row["latency_ns"]) == pytest.approx(float(row["seconds"]) / 512 * 1e9, rel=1e-3)
    for _ in range(2):
        assert polystream(*pair, "--resume", "--output", saved).status == 0
    assert len(saved.read_text().splitlines()) == 2


@pytest.mark.parametrize(
    "line, status, cause",
    [
        ("--on core1 --kernel read", 3, "not the first hardware thread"),
        ("--on core0 --from core9 --kernel core-to-core", 3, "core9 is not"),
        ("--on cpu --kernel core-to-core", 2, "a core in --on and another in --from"),
        ("--on core0 --from core0 --kernel core-to-core", 2, "and another"),
        ("--on core0+core2 --from core4 --kernel core-to-core", 3, "one pair at a time"),
        ("--on core0 --memory core2 --kernel read", 2, "name its NUMA node"),
        ("--on core0 --bind none --kernel read", 3, "--bind none"),
        ("--on cpu+core0 --kernel read", 2, "overlap"),
    ],
)
def test_what_cannot_run_says_why(polystream, line, status, cause):
    result = polystream(*line.split(), *SMALL, env=FOUR_CORES)
    assert result.status == status
    assert cause in result.stderr


def test_a_slow_core_is_evidence_about_its_node(polystream):
    floor = ("--on", "core4", "--kernel", "read", *SMALL, "--min-gbps", "1e-6")
    rows = polystream.rows(*floor, env=FOUR_CORES)
    assert [(row["on"], row["verdict"]) for row in rows if row["scope"] == "part"] == [
        ("numa1", "ok")
    ]


def surveyed_pairs(polystream, topology):
    lines = planned(polystream, "--preset", "survey", env=synthetic(topology))
    places = [line.split()[3:5] for line in lines if "core-to-core" in line]
    return [(int(one[4:]), int(other[4:])) for one, other in places]


@pytest.mark.parametrize("in_l3", [8, 32])
def test_a_survey_pairs_each_core_once_at_each_distance(polystream, in_l3):
    """64 or 256 cores, which share an L2 in twos."""
    caches = f"l3:2(size=1MiB) l2:{in_l3 // 2}(size=4KiB)"
    pairs = surveyed_pairs(polystream, f"pack:2 group:2 [numa(memory=4GB)] {caches} core:2 pu:1")
    spans = [2, in_l3, 2 * in_l3, 4 * in_l3, 8 * in_l3]
    smallest_shared = [(a, min(n for n in spans if a // n == b // n)) for a, b in pairs]
    assert smallest_shared == [(core, span) for core in range(8 * in_l3) for span in spans]


def test_a_survey_does_not_favour_neighbours(polystream):
    pairs = surveyed_pairs(polystream, "[numa(memory=4GB)] l3:1(size=1MiB) core:64 pu:1")
    assert len(pairs) == 64
    # Over all pairs, the mean is a third of the cores.
    assert sum(abs(one - other) for one, other in pairs) / 64 == pytest.approx(64 / 3, rel=0.2)


def test_one_core_has_no_pair(polystream):
    assert surveyed_pairs(polystream, "[numa(memory=4GB)] core:1 pu:2") == []
