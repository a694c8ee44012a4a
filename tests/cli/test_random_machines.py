"""What holds on any machine, tried on seeded random ones. tests/unit/test_placement.c does the same
for the pages of each thread's share."""

import random
import re
from collections import Counter

import pytest
from cpu_runs import GIB, MIB, planned, planned_bytes
from machines import Node, Package, described, listed

SMALL = ("--backend", "host", "--kernel", "read", "--size", "16K", "--samples", "1")


class RandomMachine:
    """The first package is an ordinary one, so that something can always run."""

    def __init__(self, seed, folder):
        chance = random.Random(seed)
        count = chance.randint(1, 5)
        indexes = iter(sorted(chance.sample(range(chance.choice([20, 300])), 20)))

        def node(*sizes, **rest):
            return Node(next(indexes), chance.choice(sizes), **rest)

        sizes = (GIB, 6 * GIB, 48 * GIB, 500 * GIB)
        homes = [[node(*sizes)]] + [
            [node(0, *sizes, allowed=chance.random() > 0.15)] if chance.random() > 0.15 else []
            for _ in range(count - 1)
        ]
        threads = chance.choice([1, 2])
        self.packages = []
        for nodes in homes:
            for _ in range(chance.randint(0, 3) if nodes else 0):
                subtype = chance.choice(["", "HBM", "CXL-DRAM", "NVM", "GPUMemory"])
                nodes.append(node(0, *sizes[:3], subtype=subtype))
            l3 = chance.choice([4, 32, 300]) * MIB
            self.packages.append(Package(chance.randint(1, 4), nodes, l3=l3, threads=threads))
        homes_by_core = [p.nodes[:1] for p in self.packages for _ in range(p.cores)]
        barred = {core for core in range(1, len(homes_by_core)) if chance.random() < 0.2}
        # The allowed cores of each node; those of none are under None.
        self.cores = Counter(
            f"numa{home[0].index}" if home else None
            for core, home in enumerate(homes_by_core)
            if core not in barred
        )
        self.host_bytes = {
            f"numa{node.index}": node.size
            for package in self.packages
            for node in package.nodes
            if node.size and node.allowed and node.subtype != "GPUMemory"
        }
        cpus = [core * threads + thread for core in barred for thread in range(threads)]
        self.env = described(folder, *self.packages, barred_cpus=cpus)


@pytest.fixture(params=range(25))
def machine(request, tmp_path):
    return RandomMachine(request.param, tmp_path)


def test_every_allowed_core_is_used_or_accounted_for(polystream, machine):
    arguments = (*SMALL, "--variant", "scalar", "--on", "cpu,all-numa")
    whole, *rest = polystream.rows(*arguments, env=machine.env)
    jobs = [row for row in rest if row["scope"] == "job"]
    assert int(whole["threads"]) == machine.cores.total()
    by_node = Counter({row["on"]: int(row["threads"]) for row in jobs})
    left_out = re.search(r"(\d+) of \d+ cores are in no NUMA node", jobs[0]["notes"])
    by_node[None] = int(left_out[1]) if left_out else 0
    assert by_node == machine.cores


def test_presets_cover_every_host_node_and_no_other(polystream, machine):
    assert set(machine.host_bytes) <= set(listed(polystream, machine.env))
    runners = set(machine.cores) - {None}
    cases = [line.split() for line in planned(polystream, "--preset", "numa", env=machine.env)]
    assert {(on, memory) for _, _, _, on, memory, *_ in cases} == {
        (on, memory) for on in runners for memory in machine.host_bytes
    }
    lines = planned(polystream, "--preset", "health", env=machine.env)
    health = [line.split() for line in lines]
    assert {case[4] for case in health} - {"cpu"} == set(machine.host_bytes)
    assert {case[3] for case in health} >= runners
    assert [case for case in cases + health if "skipped:" in case] == []


def test_no_plan_exceeds_a_nodes_memory(polystream, machine):
    lists = ("--on", "cpu,each-numa", "--memory", "local,each-numa", "--kernel", "read,hexad")
    result = polystream(*lists, "--size", "auto,30%,3G,100G", "--dry-run", env=machine.env)
    lines = result.stdout.splitlines()[1:]
    runnable = [line for line in lines if "skipped" not in line]
    assert 0 < len(runnable) < len(lines)
    for line in runnable:
        memory = line.split()[4]
        room = sum(machine.host_bytes.values()) if memory == "cpu" else machine.host_bytes[memory]
        assert planned_bytes(line)[1] <= room, line
    # At a default size, each thread's share also fits the node that the thread is on.
    for line in planned(polystream, "--on", "cpu", env=machine.env):
        for node in set(machine.cores) & set(machine.host_bytes):
            share = machine.cores[node] / machine.cores.total()
            assert planned_bytes(line)[1] * share <= machine.host_bytes[node], line
