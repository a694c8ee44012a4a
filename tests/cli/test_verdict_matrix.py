"""Sick nodes and unusual good ones, by every way of asking: all the outputs give one answer."""

import re
from dataclasses import dataclass, field

import pytest
from cpu_runs import GIB, read_csv, synthetic
from mpi_jobs import Job
from nodes import (
    CORE,
    SCRIPTS,
    closing,
    driver_files,
    metrics,
    packages,
    report,
    save_reference,
    simulated_node,
)

BRIEF = ("--samples", 3)
HEALTH = ("--preset", "health", *BRIEF)
READ = ("--kernel", "read", *BRIEF)
# health-check.sh gives the preset itself. The simulated links run far under their peaks.
WAYS = {
    "health": HEALTH,
    "health-min-peak": (*HEALTH, "--min-peak", 0.001),
    "health-expect": HEALTH,
    "mpi": HEALTH,
    "mpi-expect": HEALTH,
    "script": BRIEF,
    "min-peak": (*READ, "--min-peak", 70),
    "min-gbps": (*READ, "--min-gbps", 1e-9),
}
WITH_REFERENCE = ("health-expect", "mpi-expect", "script")
HEALTH_WAYS = tuple(way for way in WAYS if not way.startswith("min-"))


@dataclass
class Node:
    settings: dict = field(default_factory=dict)
    files: dict = field(default_factory=dict)
    env: dict = field(default_factory=dict)
    memory: tuple = ()  # bytes of each package's one NUMA node
    program: str = ""


@dataclass
class Sickness:
    node: Node
    status: int
    part: str
    cause: str
    findings: set
    ways: tuple = tuple(WAYS)
    good: Node = field(default_factory=Node)  # which recorded the reference
    edit: object = list  # what became of the reference's rows


def gpu1(trouble, **more):
    return Node({"NVML": trouble, "NVML_GPU": 1, **more})


def until_the_last_gpu(rows):
    """A signal came during the last GPU's first case."""
    last = max(row["uuid"] for row in rows)
    index = next(i for i, row in enumerate(rows) if row["uuid"] == last)
    return [*rows[:index], rows[index] | {"findings": "cut-short", "notes": "cut-short"}]


def as_released(rows):
    """Without latency, and without the columns that have been added."""
    names = list(rows[0])[: list(rows[0]).index("pcie_width") + 1]
    return [{name: row[name] for name in names} for row in rows if row["kernel"] != "latency"]


SLOW = {"under-floor", "under-peak", "under-like"}
CRAWLING = Node({"SLOW_GPU": 3, "SLOW_FACTOR": 0.1})
BIG_CACHE = {"GPUS": 2, "MEMORY": "6M", "L2": "256K"}
SHRUNK = Node(BIG_CACHE | {"USED_MEMORY": "5M"})
ALONE = tuple(way for way in WAYS if "mpi" not in way)
SICK = {
    "ecc": Sickness(gpu1("ecc-errors"), 4, "gpu1", "uncorrected ECC", {"ecc-errors"}),
    "heat": Sickness(gpu1("throttled"), 4, "gpu1", "overheating", {"slowdown"}),
    "narrow-link": Sickness(gpu1("narrowed"), 4, "gpu1", "narrowed", {"narrow-link"}),
    "gpu-at-30%": Sickness(
        Node({"SLOW_GPU": 2, "SLOW_FACTOR": 0.3}), 4, "gpu2", "memory's peak|under the floor", SLOW,
        (*HEALTH_WAYS, "min-peak"),
    ),
    "gpu-at-85%": Sickness(
        Node({"SLOW_GPU": 2, "SLOW_FACTOR": 0.85}), 4, "gpu2", "its model|under the floor", SLOW,
        (*HEALTH_WAYS, "min-peak"),
    ),
    "the-only-gpu-at-half": Sickness(
        Node({"GPUS": 1, "SLOW_GPU": 0}), 4, "gpu0", "memory's peak|under the floor", SLOW,
        ("health", "health-min-peak", "health-expect", "script", "min-peak"), Node({"GPUS": 1}),
    ),
    "nvlinks-of-one": Sickness(
        Node({"NVLINKS_DOWN": 2, "NVLINKS_DOWN_GPU": 1}), 4, "gpu1", "NVLinks", {"nvlinks-down"}
    ),
    "nvlinks-of-all": Sickness(
        Node({"NVLINKS_DOWN": 1}), 4, "gpu0", "NVLinks", {"nvlinks-down"}, WITH_REFERENCE
    ),
    "lost-gpu": Sickness(
        Node({"LOST_GPU": 3}, driver_files(4, range(4))), 3, "0000:e4:00.0", "lost", {"missing"}
    ),
    "busy-gpu": Sickness(Node({"BUSY_GPU": 3}), 3, "GPU|gpu3", "unusable", {"missing"}),
    "no-cuda": Sickness(
        Node(files=driver_files(1, [0]), program="polystream-faulty"), 3, "0000:e1:00.0",
        "this build has no CUDA", {"missing"}, ALONE,
    ),
    "no-memory": Sickness(
        Node(memory=(GIB, 0)), 3, "numa1", "no memory", {"missing"}, ALONE,
        Node(memory=(GIB, GIB)),
    ),
    "gpus-full": Sickness(Node({"USED_MEMORY": "2M"}), 3, "gpu0", "skipped", {"missing"}),
    "shrunk": Sickness(
        SHRUNK, 3, "gpu0", "shrank into the cache", {"missing"}, good=Node(BIG_CACHE)
    ),
    "shrunk-on-the-host": Sickness(
        Node(env=synthetic("pack:1 [numa(memory=1GB)] l2:1(size=8MiB) core:1 pu:1")), 3,
        "numa0|cpu", "shrank into the cache", {"missing"}, ("health", "script", "min-gbps"),
    ),
    "reference-with-a-busy-gpu": Sickness(
        CRAWLING, 3, "gpu3", "has no measured row", {"no-reference"}, WITH_REFERENCE,
        Node({"BUSY_GPU": 3}),
    ),
    "reference-cut-short": Sickness(
        CRAWLING, 3, r"gpu\d", "has no measured row", {"no-reference"}, WITH_REFERENCE,
        edit=until_the_last_gpu,
    ),
    "latency": Sickness(
        Node({"MEMORY_NS": 50000}), 4, "latency on gpu0", "ns is over", SLOW, WITH_REFERENCE
    ),
}  # fmt: skip


@dataclass
class Oddity:
    node: Node
    ways: tuple = tuple(WAYS)
    words: str = ""
    good: Node = None  # which recorded the reference, if not the node itself
    edit: object = list


SLOWER = {"SLOW_GPU": 1, "SLOW_FACTOR": 0.6}
NO_FLOOR = ("health", "health-min-peak", "mpi")
NO_PEAK = tuple(way for way in WAYS if "peak" not in way)
GOOD = {
    "plain": Oddity(Node()),
    "one-of-eight": Oddity(Node({"GPUS": 1}, driver_files(8, [0]))),
    "hidden-gpus": Oddity(Node({}, driver_files(4, range(4)), {"CUDA_VISIBLE_DEVICES": "0,1"}),
                          tuple(way for way in WAYS if way != "script")),
    "three-gpus": Oddity(Node({"GPUS": 3})),
    "no-peers": Oddity(Node({"PEERS": "none", "NVLINK": "none"})),
    "mig": Oddity(Node({"GPUS": 1, "FEATURES": "mig"}, driver_files(4, range(4))),
                  (*NO_PEAK, "health-min-peak")),
    "power-cap": Oddity(gpu1("power-capped"), words="power-cap: read on gpu1"),
    "slow-power-cap": Oddity(gpu1("power-capped", **SLOWER), NO_FLOOR, "power-cap: read on gpu1"),
    "slow-and-shared": Oddity(gpu1("other-process", **SLOWER), ("health",), "other-process"),
    "gpu-at-93%": Oddity(Node({"SLOW_GPU": 1, "SLOW_FACTOR": 0.93}), words="7% slower than others"),
    "nodes-without-cores": Oddity(
        Node(env=synthetic(f"pack:1 [numa(memory=1GB)] [numa(memory=1GB)] {CORE}"))
    ),
    "built-without-memory": Oddity(Node(memory=(GIB, 0)), ("health-expect", "script")),
    "cpu-only": Oddity(Node({"START": "no-driver"}), NO_PEAK),
    "released-reference": Oddity(
        Node(), WITH_REFERENCE, "no floor could be applied to latency", edit=as_released
    ),
    "shrunk-reference": Oddity(
        Node(BIG_CACHE), WITH_REFERENCE, "no floor could be applied to ", SHRUNK
    ),
}  # fmt: skip


class Asker:
    def __init__(self, program, folder, way):
        self.program, self.folder, self.way = program, folder, way
        self.results, self.metrics = folder / "results.csv", folder / "node.prom"

    def run(self, node, name, *arguments, script_env=None):
        root = self.folder / name
        env = node.env | (packages(root, *zip(node.memory)) if node.memory else {})
        binary = node.program or ("polystream-sim-mpi" if "mpi" in self.way else "polystream-sim")
        built = simulated_node(self.program(binary), root, node.files, env, **node.settings)
        if "mpi" in self.way:
            result = built.finish(Job(built, root).start(2, *arguments))
            (result.status,) = {int(path.read_text()) for path in root.glob("status?")}
            return result
        if script_env:
            script = type(built)(SCRIPTS / "batch/health-check.sh", built.env)
            return script(*arguments, env={**script_env, "POLYSTREAM": built.path})
        return built(*arguments)

    def ask(self, node, good, edit, references):
        arguments = [*WAYS[self.way], "--output", self.results]
        reference = self.folder / "reference.csv"
        if self.way in WITH_REFERENCE:
            key = repr((good, "mpi" in self.way))
            if key not in references:
                references[key] = self.run(good, "good", *HEALTH, "--csv").rows
            save_reference(reference, edit(references[key]))
        if self.way == "script":
            env = {"POLYSTREAM_EXPECT": reference, "POLYSTREAM_METRICS": self.metrics}
            return self.run(node, "node", *arguments, script_env=env)
        if self.way in WITH_REFERENCE:
            arguments += ["--expect", reference]
        return self.run(node, "node", *arguments, "--output", self.metrics)

    def page_status(self):
        page = self.folder / "page.html"
        return report("html", "--check", "--max-pictures", 0, self.results, "-o", page)[0]


@pytest.fixture(scope="module")
def references():
    return {}


def cells(matrix):
    return [(name, way) for name, entry in matrix.items() for way in entry.ways]


@pytest.mark.parametrize(("name", "way"), cells(SICK))
def test_a_sick_node_fails(program, tmp_path, references, name, way):
    sick, asker = SICK[name], Asker(program, tmp_path, way)
    result = asker.ask(sick.node, sick.good, sick.edit, references)
    assert result.status == sick.status, result.stdout + result.stderr
    words = closing(result)
    assert result.stdout.splitlines()[-1].startswith("UNHEALTHY: ") == (way in HEALTH_WAYS)
    assert re.search(sick.part, words) and re.search(sick.cause, words), words

    guilty = {
        r["on"] for r in read_csv(asker.results) if sick.findings & set(r["findings"].split())
    }
    status, not_ok = metrics(asker.metrics)
    assert status == sick.status
    assert guilty and guilty <= not_ok
    status, outliers = report("outliers", "--format", "csv", asker.results)
    assert status == 4
    assert re.search(sick.part.removeprefix("latency on "), outliers), outliers
    if way == sick.ways[0]:
        assert asker.page_status() == 4


@pytest.mark.parametrize(("name", "way"), cells(GOOD))
def test_an_unusual_good_node_passes(program, tmp_path, references, name, way):
    odd, asker = GOOD[name], Asker(program, tmp_path, way)
    result = asker.ask(odd.node, odd.good or odd.node, odd.edit, references)
    assert result.status == 0, result.stdout + result.stderr
    if way in HEALTH_WAYS:
        assert closing(result).startswith("HEALTHY: ") and odd.words in closing(result)
    rows = read_csv(asker.results)
    assert not [row for row in rows if row["status"] in ("slow", "failed")]
    assert not [row for row in rows if {"missing", "no-reference"} & set(row["findings"].split())]
    assert metrics(asker.metrics) == (0, {row["on"] for row in rows if row["status"] == "skipped"})
    # Outside a health check, the report calls any GPU that is 5% behind an outlier.
    if way in HEALTH_WAYS or name != "gpu-at-93%":
        # 3 says that no processor has a like.
        assert report("outliers", asker.results)[0] in (0, 3)
    if way == odd.ways[0]:
        assert asker.page_status() == 0
