"""Kinds of node, core and cache that clusters have, each on a small machine of that kind."""

import itertools

import pytest
from cpu_runs import GIB, MIB, column, flags, planned, planned_bytes, synthetic, sysroot
from machines import Node, Package, described, listed

READ = ("--backend", "host", "--kernel", "read", "--samples", "1", "--variant", "scalar")
SMALL = (*READ, "--size", "64K")


def places(lines):
    """Who runs each case of a dry run, and where its inputs are."""
    return [tuple(line.split()[3:5]) for line in lines]


@pytest.fixture
def superchips(tmp_path):
    """Two sockets. Each one's GPU adds a node of its own memory and three empty ones."""

    def socket(own, first):
        empty = [Node(first + i, 0) for i in (1, 2, 3)]
        return Package(2, [Node(own, 8 * GIB), Node(first, 4 * GIB, "GPUMemory"), *empty])

    return described(tmp_path, socket(0, 2), socket(1, 6))


def test_list_names_the_kind_of_each_node(polystream, tmp_path):
    subtypes = ["", "HBM", "MCDRAM", "CXL-DRAM", "NVM", "GPUMemory", ""]
    nodes = [Node(index, subtype=subtype) for index, subtype in enumerate(subtypes)]
    lines = listed(polystream, described(tmp_path, Package(2, nodes), apart=[Node(7)]))
    assert [lines[f"numa{n}"].split(", ")[1].removeprefix("4 GiB of ") for n in range(8)] == [
        *("DRAM", "HBM", "HBM", "CXL memory", "persistent memory", "GPU memory"),
        *("HBM or CXL memory", "unidentified memory"),
    ]
    beside = [lines[f"numa{n}"].endswith("beside numa0") for n in range(8)]
    assert beside == [False, *6 * [True], False]


def test_presets_have_no_row_for_a_node_that_cannot_play_the_role(polystream, superchips):
    pairs = set(itertools.product(["numa0", "numa1"], repeat=2))
    numa = planned(polystream, "--preset", "numa", env=superchips)
    assert (len(numa), set(places(numa))) == (8, pairs)
    health = planned(polystream, "--preset", "health", env=superchips)
    assert {place for pair in places(health) for place in pair} == {"cpu", "numa0", "numa1"}
    assert [line for line in numa + health if "skipped" in line] == []


def test_gpu_memory_is_used_only_by_name(polystream, superchips):
    (split,) = polystream.rows(*SMALL, "--memory", "all-numa", env=superchips)
    assert split["from"] == "numa0+numa1"
    each = polystream.rows(*SMALL, "--memory", "each-numa", env=superchips)
    assert column(each, "from") == ["numa0", "numa1"]
    (named,) = polystream.rows(*SMALL, "--memory", "numa2", env=superchips)
    assert (named["from"], named["status"]) == ("numa2", "ok")


def test_gpu_memory_is_not_free_host_memory(polystream, superchips):
    (line,) = planned(polystream, *READ, "--size", "50%", env=superchips)
    assert planned_bytes(line)[0] == pytest.approx(8 * GIB, rel=0.01)


@pytest.mark.parametrize("subtype", ["HBM", "CXL-DRAM", ""])
def test_health_reads_a_node_without_cores_from_those_beside_it(polystream, tmp_path, subtype):
    sockets = [Package(2, [Node(n), Node(n + 2, subtype=subtype)]) for n in (0, 1)]
    found = places(planned(polystream, "--preset", "health", env=described(tmp_path, *sockets)))
    assert {pair for pair in found if pair[1] in ("numa2", "numa3")} == {
        ("numa0", "numa2"),
        ("numa1", "numa3"),
    }


def test_a_memory_side_cache_is_listed_and_rows_that_fit_it_say_so(polystream, tmp_path):
    cached = Package(1, [Node(0, cache=4 * MIB)], l2=16384, l3=65536)
    env = described(tmp_path, cached, Package(1, [Node(1)], l2=16384, l3=65536))
    assert listed(polystream, env)["numa0"].endswith("behind a memory-side cache of 4 MiB")
    sweep = ("--on", "numa0", "--memory", "numa0,numa1", "--size", "2M,8M")
    rows = polystream.rows(*READ, *sweep, env=env)
    fitting = [row for row in rows if "memory-cache" in flags(row)]
    assert (len(rows), column(fitting, "from", "array_bytes")) == (4, [("numa0", str(2 * MIB))])


def test_the_only_node_has_the_systems_memory_if_hwloc_knows_no_size(polystream, tmp_path):
    files = {"proc/meminfo": "MemTotal: 8388608 kB\nMemAvailable: 4194304 kB"}
    env = described(tmp_path, Package(2, [Node(0, 0)]), files=files)
    assert listed(polystream, env)["numa0"].startswith("2 cores, 8 GiB of DRAM")
    assert set(places(planned(polystream, "--preset", "numa", env=env))) == {("numa0", "numa0")}


def two_kinds(folder, first, second, files=None):
    return described(
        folder,
        Package(3, [], l2=MIB // 2, kind=first),
        Package(2, [Node(0)], l2=2 * MIB, kind=second),
        files=files,
    )


@pytest.mark.parametrize(
    "name, small, fast",
    [
        ("LinuxCapacity", 720, 1024),
        ("FrequencyMaxMHz", 3900, 5200),
        ("CoreType", "IntelAtom", "IntelCore"),
        ("CoreType", "IntelLowPower", "IntelCore"),
        ("CoreType", "AMDEfficiency", "AMDPerformance"),
    ],
)
def test_fast_cores_come_before_small_ones(polystream, tmp_path, name, small, fast):
    env = two_kinds(tmp_path, {name: small}, {name: fast})
    lines = listed(polystream, env)
    assert "2 fast cores and 3 small ones" in lines["cpu"]
    assert lines["caches"].startswith("L2 3 x 512 KiB + 2 x 2 MiB")
    one, three = polystream.rows(*SMALL, "--threads", "1,3", env=env)
    assert one["cache_levels"].startswith(f"L2={2 * MIB} ")
    assert "2 threads on fast cores and 1 on small ones" in flags(three)


@pytest.mark.parametrize("first", [{"FrequencyMaxMHz": 5250}, {}], ids=["a tenth less", "unknown"])
def test_a_core_is_not_small_for_its_clock_alone(polystream, tmp_path, first):
    env = two_kinds(tmp_path, first, {"FrequencyMaxMHz": 5750})
    assert "small" not in listed(polystream, env)["cpu"]


@pytest.mark.parametrize(
    "registers, name",
    [
        (5 * [0x410FD4F0], "Neoverse V2"),
        (3 * [0x410FD871] + 2 * [0x410FD851], "Cortex-X925 + Cortex-A725"),
        (5 * [0x7F0F1230], "Arm core (implementer 0x7f, part 0x123)"),
    ],
)
def test_an_arm_processor_is_named_by_its_cores(polystream, tmp_path, registers, name):
    path = "sys/devices/system/cpu/cpu{}/regs/identification/midr_el1"
    files = {path.format(cpu): f"{value:#018x}" for cpu, value in enumerate(registers)}
    small = {"LinuxCapacity": 1024 if len(set(registers)) == 1 else 720}
    env = two_kinds(tmp_path, small, {"LinuxCapacity": 1024}, files)
    assert column(polystream.rows(*SMALL, env=env), "device") == [name]


def test_a_recorded_arm_processor_is_named_by_hwlocs_numbers(polystream, tmp_path):
    kind = {"CPUImplementer": "0x46", "CPUPart": "0x001"}
    env = described(tmp_path, Package(2, [Node(0)], kind=kind))
    assert listed(polystream, env)["cpu"].startswith("A64FX, ")


def many_nodes(count):
    return synthetic(f"package:{count} [numa(memory=4GB)] core:1 pu:1")


def test_a_join_has_all_of_64_nodes(polystream):
    *jobs, total = polystream.rows(*SMALL, "--on", "all-numa", env=many_nodes(64))
    nodes = [f"numa{n}" for n in range(64)]
    assert column(jobs, "on", "status") == [(node, "ok") for node in nodes]
    assert (total["on"], total["threads"]) == ("+".join(nodes), "64")


def test_past_64_nodes_a_join_is_refused_and_a_list_goes_on(polystream):
    env = many_nodes(100)
    (line,) = planned(polystream, *SMALL, "--on", "all-numa", env=env, status=3)
    assert line.endswith("a join can have at most 64 processors")
    (line,) = planned(polystream, *SMALL, "--memory", "all-numa", env=env, status=3)
    assert "an array can be split over at most" in line
    each = planned(polystream, *SMALL, "--on", "each-numa", env=env)
    assert places(each) == [(f"numa{n}", f"numa{n}") for n in range(100)]


def test_cores_in_no_node_are_accounted_for(polystream, tmp_path):
    env = described(tmp_path, Package(3, []), Package(2, [Node(1)]))
    assert "3 cores in no NUMA node" in listed(polystream, env)["cpu"]
    nodes, whole = polystream.rows(*SMALL, "--on", "all-numa,cpu", env=env)
    assert (nodes["threads"], whole["threads"]) == ("2", "5")
    assert "3 of 5 cores are in no NUMA node" in nodes["notes"]


@pytest.mark.parametrize("preset", ["cache", "latency"])
def test_a_sweep_ends_beyond_a_huge_cache(polystream, tmp_path, preset):
    env = described(tmp_path, Package(2, [Node(0, 64 * GIB)], l3=1152 * MIB))
    *_, before, last = planned(polystream, "--preset", preset, env=env)
    assert planned_bytes(before)[0] < 16 * 1152 * MIB <= planned_bytes(last)[0]


def test_two_threads_under_a_large_cache_get_16_times_its_size(polystream, tmp_path):
    env = described(tmp_path, Package(2, [Node(0, 64 * GIB)], l3=300 * MIB))
    sizes = [planned_bytes(line) for line in planned(polystream, env=env)]
    assert min(each for each, _ in sizes) >= 4 * 300 * MIB
    # The dry run rounds to four digits.
    assert min(together for _, together in sizes) >= 16 * 300 * MIB * 0.999


def test_a_default_size_leaves_each_share_room_on_its_own_node(polystream, tmp_path):
    env = described(tmp_path, Package(2, [Node(0, 64 * GIB)]), Package(2, [Node(1, GIB // 2)]))
    assert max(planned_bytes(line)[1] for line in planned(polystream, env=env)) / 2 < GIB // 2


@pytest.mark.parametrize("on, threads", [("numa0+numa1", ["4", "4", "8"]), ("numa1", ["4"])])
def test_omp_num_threads_is_for_the_whole_process(polystream, tmp_path, on, threads):
    machine = synthetic("package:2 [numa(memory=4GB)] core:4 pu:1")
    env = {**machine, **sysroot(tmp_path), "OMP_NUM_THREADS": 8}
    assert column(polystream.rows(*SMALL, "--on", on, env=env), "threads") == threads
