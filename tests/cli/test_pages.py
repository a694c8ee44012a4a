"""Pages and memory policies, with the real kernel. hwloc is told that this machine has a second
node, so whatever belongs there is found on the wrong one."""

from pathlib import Path

import pytest
from cpu_runs import CPUS, GIB, column, flags, numactl, planned
from machines import Node, Package, described

NODES = [path.name for path in Path("/sys/devices/system/node").glob("node[0-9]*")]
pytestmark = pytest.mark.skipif(
    NODES != ["node0"] or CPUS[:2] != [0, 1], reason="needs one NUMA node, and CPUs 0 and 1"
)
READ = ("--backend", "host", "--kernel", "read", "--samples", "1", "--variant", "scalar")
LARGE = (*READ, "--size", "4M")


def two_nodes(folder, second_size=4 * GIB):
    nodes = (Node(0), Node(1, second_size))
    packages = [Package(1, [node], l2=16384, l3=65536) for node in nodes]
    return {**described(folder, *packages), "HWLOC_THISSYSTEM": 1}


@pytest.fixture(autouse=True)
def pages_can_be_located(polystream, tmp_path):
    (row,) = polystream.rows(*LARGE, env=two_nodes(tmp_path))
    if not row["memory_nodes"]:
        pytest.skip("this system does not say where pages are")


@pytest.mark.parametrize("size", ["1M", "4M"], ids=["in-cache", "beyond"])
def test_shares_on_another_node_are_flagged(polystream, tmp_path, size):
    rows = polystream.rows(*READ, "--size", size, "--threads", "1,2", env=two_nodes(tmp_path))
    assert ["misplaced" in flags(row) for row in rows] == [False, True]
    assert column(rows, "memory_nodes") == ["numa0", "numa0"]


def test_a_misplaced_row_is_no_reference(polystream, tmp_path):
    env = two_nodes(tmp_path)
    assert polystream(*LARGE, "--output", tmp_path / "good.csv", env=env).status == 0
    row, gap = polystream.rows(*LARGE, "--expect", tmp_path / "good.csv", env=env, status=3)
    assert gap["findings"] == "no-reference" and "on the wrong node" in gap["notes"]
    assert (row["floor_gbps"], "unchecked" in row["findings"].split()) == ("", True)


def test_pages_are_not_misplaced_if_their_node_has_no_memory(polystream, tmp_path):
    (row,) = polystream.rows(*LARGE, env=two_nodes(tmp_path, second_size=0))
    assert (row["threads"], "misplaced" in flags(row)) == ("2", False)


def test_pages_are_not_misplaced_if_the_user_put_them_there(polystream, tmp_path):
    (row,) = polystream.rows(*LARGE, env=two_nodes(tmp_path), prefix=numactl("--membind=0"))
    assert (row["threads"], "misplaced" in flags(row)) == ("2", False)


@pytest.mark.parametrize("policy, status", [("--preferred=0", 0), ("--membind=0", 3)])
def test_a_preferred_node_does_not_limit_the_size(polystream, tmp_path, policy, status):
    options = {"env": two_nodes(tmp_path), "prefix": numactl(policy), "status": status}
    (line,) = planned(polystream, *READ, "--size", "6G", **options)
    assert ("the allowed NUMA nodes" in line) == (status == 3)


def test_where_mbind_is_refused_rows_still_run_and_their_pages_are_checked(faulty, tmp_path):
    env = {**two_nodes(tmp_path), "FAULT": "no-mbind"}
    rows = faulty.rows(*LARGE, "--on", "each-numa", env=env)
    assert column(rows, "from", "status") == [("numa0", "ok"), ("numa1", "ok")]
    assert ["misplaced" in flags(row) for row in rows] == [False, True]
