"""Machines with other sockets, caches and NUMA nodes, as hwloc describes them."""

import itertools

import pytest
from cpu_runs import GIB, MIB, PASSIVE, column, flags, planned, planned_bytes, synthetic, sysroot

READ = ("--backend", "host", "--kernel", "read", "--samples", "1")
SMALL = (*READ, "--size", "64K")
MATRIX = (*SMALL, "--on", "each-numa", "--memory", "each-numa")
TWO_SOCKETS = synthetic("package:2 [numa(memory=32GB)] l3:2(size=33554432) core:2 pu:2")
CHIPLETS = "package:1 [numa(memory=64GB)] l3:{}(size=33554432) core:4 pu:2"
ONE_CACHE = synthetic("package:1 [numa(memory=64GB)] l3:1(size=1048576) core:1 pu:1")


def two_packages(folder, memory, allowed_nodes=0b11):
    """One core and one node each: what a synthetic description cannot say needs XML."""

    def sets(mask):
        kinds = ("cpuset", "complete_cpuset", "nodeset", "complete_nodeset")
        return " ".join(f'{kind}="{mask:#010x}"' for kind in kinds)

    packages = "".join(
        f'<object type="Package" os_index="{i}" {sets(1 << i)}>\n'
        f'<object type="NUMANode" os_index="{i}" {sets(1 << i)} local_memory="{size}"/>\n'
        f'<object type="PU" os_index="{i}" {sets(1 << i)}/>\n</object>\n'
        for i, size in enumerate(memory)
    )
    (folder / "machine.xml").write_text(
        '<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE topology SYSTEM "hwloc2.dtd">\n'
        f'<topology version="2.0">\n<object type="Machine" os_index="0" {sets(3)} '
        f'allowed_cpuset="0x00000003" allowed_nodeset="{allowed_nodes:#010x}">\n'
        f"{packages}</object>\n</topology>\n"
    )
    return {"HWLOC_XMLFILE": folder / "machine.xml", **PASSIVE, **sysroot(folder)}


@pytest.mark.parametrize("bind, caches", [("spread", [1, 2, 4, 8]), ("close", [1, 1, 1, 2])])
def test_threads_spread_over_chiplets(polystream, bind, caches):
    threads = ("--threads", "1..8", "--bind", bind)
    rows = polystream.rows(*SMALL, *threads, env=synthetic(CHIPLETS.format(8)))
    assert column(rows, "cache_bytes") == [str(count * 32 * MIB) for count in caches]


def test_threads_spread_over_nodes_before_caches(polystream):
    machine = synthetic("package:2 l3:1(size=8388608) numa:2 l2:2(size=1048576) core:1 pu:1")
    (row,) = polystream.rows(*SMALL, "--threads", "4", env=machine)
    assert row["cache_levels"] == f"L2={4 * MIB} L3={16 * MIB}"


def test_threads_spread_over_sockets_before_nodes(polystream):
    machine = synthetic("package:2 l3:1(size=8388608) numa:2 core:2 pu:1")
    (row,) = polystream.rows(*SMALL, "--threads", "2", env=machine)
    assert row["cache_levels"] == f"L3={16 * MIB}"


def test_the_default_size_outgrows_12_chiplets(polystream, tmp_path):
    machine = {**synthetic(CHIPLETS.format(12)), **sysroot(tmp_path)}
    sizes = [planned_bytes(line)[0] for line in planned(polystream, env=machine)]
    assert len(sizes) == 9
    assert min(sizes) >= 16 * 12 * 32 * MIB


@pytest.mark.parametrize("kernel, mib", [("read", 16), ("copy", 8), ("hexad", 4)])
def test_in_cache_ends_at_16_times_the_cache_in_all_and_4_times_each(polystream, kernel, mib):
    sizes = ("--size", f"{mib * MIB - 8},{mib}M", "--variant", "scalar")
    under, at = polystream.rows(*READ[:2], *READ[4:], "--kernel", kernel, *sizes, env=ONE_CACHE)
    assert (flags(under)[0], under["peak_percent"]) == ("in-cache", "")
    assert "in-cache" not in flags(at)


def test_a_wide_stride_cannot_hide_in_the_cache(polystream, tmp_path):
    rows = polystream.rows(*READ, "--size", "64M", "--stride", "64,256,4K", env=ONE_CACHE)
    assert ["in-cache" in flags(row) for row in rows] == [False, False, True]
    (line,) = planned(polystream, *READ, "--stride", "16K", env={**ONE_CACHE, **sysroot(tmp_path)})
    assert planned_bytes(line)[0] / (16384 / 64) >= 16 * MIB


def test_two_sockets(polystream):
    rows = polystream.rows(*MATRIX, env=TWO_SOCKETS)
    assert column(rows, "on", "from") == list(itertools.product(["numa0", "numa1"], repeat=2))
    assert set(column(rows, "threads", "cache_bytes", "status")) == {("4", str(64 * MIB), "ok")}
    assert all("nothing was bound" in notes for notes in column(rows, "notes"))


def test_joined_nodes_run_at_once_on_their_own_memory(polystream):
    *jobs, total = polystream.rows(*SMALL, "--on", "numa0+numa1", env=TWO_SOCKETS)
    assert column(jobs, "on", "from") == [("numa0", "numa0"), ("numa1", "numa1")]
    assert (total["scope"], total["on"], total["threads"]) == ("total", "numa0+numa1", "8")
    assert int(total["bytes"]) == sum(int(job["bytes"]) * int(job["passes"]) for job in jobs)


def test_list_shows_cores_caches_and_nodes(polystream):
    lines = [
        " ".join(line.split()) for line in polystream("--list", env=TWO_SOCKETS).stdout.split("\n")
    ]
    assert "may use 8 cores with 16 hardware threads" in " ".join(lines)
    assert "caches L3 4 x 32 MiB" in lines
    assert sum(line.startswith(("numa0 4 cores", "numa1 4 cores")) for line in lines) == 2


def test_gaps_in_node_numbers(polystream):
    machine = synthetic("package:3 numa:1(indexes=0,2,8) core:1 pu:1")
    rows = polystream.rows(*MATRIX, env=machine)
    nodes = ["numa0", "numa2", "numa8"]
    assert column(rows, "on", "from", "status") == list(itertools.product(nodes, nodes, ["ok"]))
    (row,) = polystream.rows(*SMALL, "--memory", "numa1", env=machine, status=3)
    assert "there is no numa1" in row["notes"]


def test_a_node_without_cpus_is_memory_only(polystream):
    machine = synthetic("package:1 [numa(memory=4GB)] [numa(memory=1GB)] core:2 pu:1")
    rows = polystream.rows(*MATRIX, env=machine)
    assert column(rows, "status") == ["ok", "ok", "skipped", "skipped"]
    assert rows[2]["notes"] == "numa1 has no CPUs that this process may use"
    assert column(polystream.rows(*SMALL, "--on", "all-numa", env=machine), "on") == ["numa0"]


def test_a_node_without_memory_still_runs(polystream, tmp_path):
    machine = two_packages(tmp_path, [4 * GIB, 0])
    rows = polystream.rows(*MATRIX, env=machine)
    assert column(rows, "status") == ["ok", "skipped", "ok", "skipped"]
    assert rows[1]["notes"] == "numa1 has no memory"
    rows = polystream.rows(*SMALL, "--on", "each-numa", env=machine)
    assert column(rows, "on", "from") == [("numa0", "numa0"), ("numa1", "cpu")]


def test_an_array_must_fit_its_node(polystream, tmp_path):
    machine = two_packages(tmp_path, [4 * GIB, GIB])
    fits, skipped = planned(polystream, *READ, "--size", "2G", "--memory", "each-numa", env=machine)
    assert planned_bytes(fits) == (2 * GIB, 2 * GIB)
    assert f"numa1 has 1 GiB ({GIB} bytes) free" in skipped


def test_a_cpuset_limits_memory_to_its_nodes(polystream, tmp_path):
    machine = two_packages(tmp_path, [GIB, 32 * GIB], allowed_nodes=0b01)
    assert all(planned_bytes(line)[1] < GIB for line in planned(polystream, env=machine))
    (line,) = planned(polystream, *READ, "--size", "2G", env=machine, status=3)
    assert "the allowed NUMA nodes" in line
