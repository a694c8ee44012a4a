"""Sick nodes and unusual good ones, by every way of asking: all the outputs give one answer."""

import re
from dataclasses import dataclass, field

import pytest
from cpu_runs import GIB, read_csv
from mpi_jobs import Job
from nodes import (
    SCRIPTS,
    closing,
    driver_files,
    metrics,
    packages,
    report,
    steady_node,
    verdicts,
)
from saved_files import as_csv
from steady import CORES

BRIEF = ("--samples", 3)
HEALTH = ("--preset", "health", *BRIEF)
# health-check.sh gives the preset itself.
WAYS = {
    "health": HEALTH,
    "expect": HEALTH,
    "script": BRIEF,
    "mpi": HEALTH,
    "mpi-expect": HEALTH,
    "min-peak": ("--kernel", "read", *BRIEF, "--min-peak", 75),
}
WITH_REFERENCE = ("expect", "script", "mpi-expect")
HEALTH_WAYS = tuple(way for way in WAYS if way != "min-peak")
ONE_RANK = ("health", "expect", "script")
WORDS = {0: "HEALTHY|PASSED", 5: "UNKNOWN"}


@dataclass
class Node:
    settings: dict = field(default_factory=dict)
    files: dict = field(default_factory=dict)
    env: dict = field(default_factory=dict)
    memory: tuple = ()  # bytes of each package's one NUMA node


@dataclass
class Case:
    node: Node
    status: int
    blamed: dict
    words: str  # in the last line
    ways: tuple = ("health", "expect", "min-peak")
    good: Node = field(default_factory=Node)  # which recorded the reference
    edit: object = list  # what became of the reference's rows


def gpu1(state, **more):
    return Node({"NVML": f"{state}@1", **more})


def slow(gpu, factor):
    return {"SLOW_GPU": gpu, "SLOW_FACTOR": factor}


def together(joint, gpus):
    return {joint: "faulty"} | {f"gpu{n}": "unknown" for n in range(gpus)}


def until_the_last_gpu(rows):
    """A signal came during the last GPU's first case."""
    index = next(i for i, row in enumerate(rows) if row["on"] == "gpu3")
    return [*rows[:index], rows[index] | {"findings": "cut-short", "notes": "cut-short"}]


def as_released(rows):
    """Without latency, joins and parts, and without the columns that have been added."""
    names = list(rows[0])[: list(rows[0]).index("pcie_width") + 1]
    kept = [r for r in rows if r["kernel"] not in ("", "latency") and "+" not in r["joined"]]
    return [{name: row[name] for name in names} for row in kept]


def of_another_model(rows):
    return [row | {"device": "Older GPU"} if row["uuid"] else row for row in rows]


def card(bus):
    folder = f"sys/bus/pci/devices/0000:{bus}:00.0"
    return {f"{folder}/vendor": "0x10de", f"{folder}/class": "0x030200"}


GPU1 = {"gpu1": "faulty"}
ONE, TWO = Node({"gpus": 1}), Node({"gpus": 2})
BIG_CACHE = {"gpus": 2, "MEMORY": "6M", "L2": "256K"}
SHRUNK = Node(BIG_CACHE | {"USED_MEMORY": "5M"})
ALL_MISSING = {f"gpu{n}": "missing" for n in range(4)}
LEADS = "^UNHEALTHY: gpu1|^FAILED: gpu1"
SICK = {
    "ecc": Case(gpu1("ecc-errors"), 4, GPU1, "gpu1 .*has 2 uncorrected ECC errors", tuple(WAYS)),
    **{
        state: Case(gpu1(state), 4, GPU1, LEADS, ("health", "min-peak"))
        for state in ("throttled", "narrowed", "remap-failed", "reset-required", "low-clock")
    },
    "gpu-at-30%": Case(Node(slow(1, 0.3)), 4, GPU1, LEADS, tuple(WAYS)),
    "gpu-at-85%": Case(Node(slow(1, 0.85)), 4, GPU1, "its model|under the floor", tuple(WAYS)),
    "capped-at-8%": Case(gpu1("power-capped", **slow(1, 0.1)), 4, GPU1, "gpu1 .*power cap"),
    "the-only-gpu-at-half": Case(
        Node({"gpus": 1, **slow(0, 0.5)}), 4, {"gpu0": "faulty"}, "peak|floor", good=ONE
    ),
    "half-the-gpus": Case(
        Node({"MEMORY_FACTORS": "1,0.85,1,0.85"}), 4, GPU1 | {"gpu3": "faulty"}, LEADS, HEALTH_WAYS
    ),
    "most-gpus": Case(
        Node({"MEMORY_FACTORS": "0.85,0.85,1,0.85"}), 5,
        dict.fromkeys(("gpu0", "gpu1", "gpu3"), "unknown"), "under the fastest", ("health",),
    ),
    "beside-another-process": Case(
        gpu1("other-process", **slow(1, 0.6)), 5, {"gpu1": "unknown"}, "gpu1 .*another process"
    ),
    "rates-skipped": Case(
        Node({"FAULT": "refuse-allocation", "FAULT_GPU": 1, "FAULT_COUNT": 2}), 3,
        {"gpu1": "missing"}, "gpu1 is unusable", ("health",),
    ),
    "second-try-skipped": Case(
        Node({"FAULT": "refuse-allocation", "FAULT_GPU": 1, "FAULT_FROM": 16,
              "MEMORY_FACTORS": "1,.8,1,1"}),
        5, {"gpu1": "unknown"}, "no sound second try", ("health",),
    ),
    "split-reference": Case(
        Node({"MEMORY_FACTORS": "1,.8,.8,.8"}), 3, {f"gpu{n}": "missing" for n in (1, 2, 3)},
        "slow or busy", ("expect",), Node({"MEMORY_FACTORS": "1,.8,.8,.8"}),
    ),
    "a-busy-slice": Case(
        Node({"gpus": 1, "FEATURES": "mig", "NVML": "other-process"}), 5, {"gpu0": "unknown"},
        "another process", ("health",),
    ),
    "the-link-of-a-slice": Case(
        Node({"gpus": 1, "FEATURES": "mig", "HOST_FACTORS": 0.3}), 5, {"gpu0": "unknown"},
        "other slices", ("health",),
    ),
    "one-host-link": Case(Node({"HOST_FACTORS": "1,0.05,1,1"}), 4, GPU1, "link|floor", HEALTH_WAYS),
    "all-host-links": Case(
        Node({"gpus": 2, "HOST_GBPS": 2.5}),
        4, GPU1 | {"gpu0": "faulty"}, "link|floor", HEALTH_WAYS, TWO,
    ),
    "shared-uplink": Case(
        Node({"UPLINK_GBPS": 50}), 4, together("all-gpus", 4), "all-gpus", ("expect", "script")
    ),
    "nvlinks-of-one": Case(Node({"NVLINKS_DOWN": "0,2,0,0"}), 4, GPU1, "NVLinks", tuple(WAYS)),
    "nvlinks-of-all": Case(
        Node({"NVLINKS_DOWN": 1}), 4, together("all-gpus", 4), "NVLinks", ("expect",)
    ),
    "slow-nvlinks": Case(Node({"PEER_FACTORS": "1,0.4,1,1"}), 4, GPU1, LEADS, ONE_RANK),
    "one-slow-pair": Case(
        Node({"SLOW_PAIRS": "0-1", "SLOW_FACTOR": 0.3}), 4, together("gpu0+gpu1", 2),
        r"gpu0\+gpu1", ONE_RANK,
    ),
    "wrong-data": Case(Node({"FAULT": "corrupt", "FAULT_GPU": 1}), 1, GPU1, LEADS, tuple(WAYS)),
    "lost-peer-writes": Case(
        Node({"FAULT": "drop-peer-writes", "FAULT_GPU": 1}), 1, GPU1, LEADS, ONE_RANK
    ),
    "latency": Case(
        Node({"gpus": 1, "MEMORY_NS": 50000}), 4, {"gpu0": "faulty"}, "ns is over", ("expect",), ONE
    ),
    "lost-gpu": Case(
        Node({"LOST_GPU": 3}, driver_files(4, range(4))), 3, {"lost-gpu": "missing"},
        "0000:e4:00.0.* is lost", ("health", "mpi", "min-peak"),
    ),
    "card-without-a-driver": Case(
        Node({"gpus": 3}, driver_files(3, range(3)) | card("e4")
             | {"proc/driver/nvidia/version": "1"}),
        3, {"lost-gpu": "missing"}, "0000:e4:00.0", ("health",),
    ),
    "gone-since-the-reference": Case(
        Node({"gpus": 3}), 3, {"gpu3": "missing"}, "gpu3 did not measure", ("expect", "script")
    ),
    "busy-gpu": Case(
        Node({"BUSY_GPU": 3}), 3, {"gpu3": "missing"}, "gpu3.* is unusable", tuple(WAYS)
    ),
    "no-memory": Case(
        Node(memory=(GIB, 0)), 3, {"numa1": "missing"}, "numa1 has cores but no memory",
        good=Node(memory=(GIB, GIB)),
    ),
    "gpus-full": Case(Node({"USED_MEMORY": "2M"}), 3, ALL_MISSING, "gpu0 .*skipped"),
    "shrunk": Case(
        SHRUNK, 3, {"gpu0": "missing", "gpu1": "missing"}, "shrank into the cache",
        good=Node(BIG_CACHE),
    ),
    "shrunk-on-the-host": Case(
        Node(env={"HWLOC_SYNTHETIC": "pack:1 [numa(memory=1GB)] l2:1(size=8MiB) core:1 pu:1"}),
        3, {"numa0": "missing"}, "shrank into the cache", ("health",),
    ),
    "reference-with-a-busy-gpu": Case(
        Node(), 3, {"gpu3": "missing"}, "no measured row", WITH_REFERENCE, Node({"BUSY_GPU": 3})
    ),
    "reference-cut-short": Case(
        Node(), 3, ALL_MISSING, "no measured row", ("expect",), edit=until_the_last_gpu
    ),
    "slow-reference": Case(
        ONE, 3, {"gpu0": "missing"}, "slow or busy", ("expect",), Node({"gpus": 1, **slow(0, 0.5)})
    ),
    "shared-reference": Case(
        Node(), 3, {"gpu1": "missing"}, "slow or busy", ("expect",), gpu1("other-process")
    ),
    "reference-of-another-model": Case(
        Node(), 3, ALL_MISSING, "another model", ("expect",), edit=of_another_model
    ),
}  # fmt: skip


def good(node, words="", ways=("health", "expect", "min-peak"), reference=None, edit=list):
    return Case(node, 0, {}, words, ways, reference or node, edit)


CXL = f"pack:1 [numa(memory=1GB)] [numa(memory=1GB)] {CORES}"
NO_PEAK = ("health", "expect")
GOOD = {
    "plain": good(Node(), ways=tuple(WAYS)),
    "one-of-eight": good(Node({"gpus": 1}, driver_files(8, [0]))),
    "hidden-gpus": good(Node({}, driver_files(4, range(4)), {"CUDA_VISIBLE_DEVICES": "0,1"})),
    "three-gpus": good(Node({"gpus": 3}), ways=tuple(WAYS)),
    "no-peers": good(Node({"PEERS": "none", "NVLINK": "none"}), ways=tuple(WAYS)),
    "pcie-peers": good(Node({"NVLINK": "none"}), "only a reference could judge", ("health",)),
    "shared-uplink-as-built": good(Node({"UPLINK_GBPS": 50}), ways=HEALTH_WAYS),
    "mig": good(Node({"gpus": 1, "FEATURES": "mig"}, driver_files(4, range(4))), ways=NO_PEAK),
    "a-tenth-under-mps": good(
        Node({"gpus": 1, "FEATURES": "mps", "MEMORY_FACTORS": 0.1}), ways=NO_PEAK
    ),
    "confidential": good(Node({"gpus": 1, "NVML": "confidential", "HOST_GBPS": 4})),
    "power-cap": good(gpu1("power-capped"), "gpu1 .*power cap"),
    "warm": good(gpu1("thermal"), "gpu1 "),
    "shared-at-full-rate": good(gpu1("other-process"), "gpu1 .*another process", reference=Node()),
    "gpu-at-93%": good(Node(slow(1, 0.93)), "gpu1 is 7% slower", NO_PEAK, Node()),
    "nodes-without-cores": good(Node(env={"HWLOC_SYNTHETIC": CXL})),
    "built-without-memory": good(Node(memory=(GIB, 0)), ways=("expect", "script")),
    "cpu-only": good(Node({"START": "no-driver"}), ways=NO_PEAK),
    "released-reference": good(Node(), "no floor", WITH_REFERENCE, edit=as_released),
    "shrunk-reference": good(Node(BIG_CACHE), "no floor", ("expect",), SHRUNK),
}  # fmt: skip
CASES = SICK | GOOD


class Asker:
    def __init__(self, program, folder, way):
        self.program, self.folder, self.way = program, folder, way
        self.results, self.metrics = folder / "results.csv", folder / "node.prom"

    def run(self, node, name, *arguments, script_env=None):
        root = self.folder / name
        env = node.env | (packages(root, *zip(node.memory)) if node.memory else {})
        binary = "polystream-steady-mpi" if "mpi" in self.way else "polystream-steady"
        built = steady_node(self.program(binary), root, node.files, env, **node.settings)
        if "mpi" in self.way:
            result = built.finish(Job(built, root).start(2, *arguments))
            (result.status,) = {int(path.read_text()) for path in root.glob("status?")}
            return result
        if script_env:
            script = type(built)(SCRIPTS / "batch/health-check.sh", built.env)
            return script(*arguments, env={**script_env, "POLYSTREAM": built.path})
        return built(*arguments)

    def ask(self, case, references):
        arguments = [*WAYS[self.way], "--output", self.results]
        reference = self.folder / "reference.csv"
        if self.way in WITH_REFERENCE:
            key = repr((case.good, "mpi" in self.way))
            if key not in references:
                references[key] = self.run(case.good, "good", *HEALTH, "--csv").rows
            reference.write_text(as_csv(case.edit(references[key])))
        if self.way == "script":
            env = {"POLYSTREAM_EXPECT": reference, "POLYSTREAM_METRICS": self.metrics}
            return self.run(case.node, "node", *arguments, script_env=env)
        if self.way in WITH_REFERENCE:
            arguments += ["--expect", reference]
        return self.run(case.node, "node", *arguments, "--output", self.metrics)


@pytest.fixture(scope="module")
def references():
    return {}


@pytest.mark.parametrize(("name", "way"), [(n, way) for n, c in CASES.items() for way in c.ways])
def test_every_output_blames_the_same_parts(program, tmp_path, references, name, way):
    case, asker = CASES[name], Asker(program, tmp_path, way)
    result = asker.ask(case, references)
    assert result.status == case.status, result.stdout + result.stderr
    assert verdicts(read_csv(asker.results)) == case.blamed
    assert metrics(asker.metrics) == (case.status, set(case.blamed))
    line = closing(result)
    assert re.match(WORDS.get(case.status, "UNHEALTHY|FAILED"), line)
    assert re.search(case.words, line), line
    if way == case.ways[0]:
        page = ("html", "--check", "--max-pictures", 0, "-o", tmp_path / "page.html")
        assert report(*page, asker.results)[0] == {0: 0, 5: 3}.get(case.status, 4)
