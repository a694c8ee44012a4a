"""A ReFrame check that passes only on a node that polystream's health check finds healthy.

reframe -c reframe_check.py -r
reframe -c reframe_check.py -r -S options='--expect /etc/polystream/good-node.csv'
"""

import json
from pathlib import Path
from typing import Any

import reframe as rfm
import reframe.utility.sanity as sn
from reframe.core.backends import getlauncher
from reframe.core.builtins import run_before, sanity_function, variable

RESULTS = "polystream.json"


def figure_name(row: dict[str, Any]) -> str:
    """Such as memcpy_on_gpu0_from_cpu_to_gpu0. A reference refers to a figure by this name."""
    keys = [key for key in ("on", "from", "to", "size") if row[key] not in (None, "auto")]
    # A host link is measured alone, and again while all the others are loaded.
    beside_others = ["together"] if row["joined"] != row["on"] else []
    return "_".join([row["kernel"], *(f"{key}_{row[key]}" for key in keys), *beside_others])


def figure_of(row: dict[str, Any]) -> tuple[float | None, str]:
    if row["latency_ns"] is not None:
        return row["latency_ns"], "ns"
    return row["link_gbps"] or row["gbps"], "GB/s"


def verdict_of(part: dict[str, Any]) -> str:
    """Such as: gpu1 (GPU-e1e1...) is faulty: has 2 uncorrected ECC errors."""
    serial = part["uuid"] or part["pci_address"]
    name = f"{part['on']} ({serial})" if serial else part["on"]
    return f"{name} is {part['verdict']}" + (f": {part['notes']}" if part["notes"] else "")


def literal(message: str) -> str:
    """ReFrame formats the message of an assertion."""
    return message.replace("{", "{{").replace("}", "}}")


@rfm.simple_test
class PolystreamHealth(rfm.RunOnlyRegressionTest):
    descr = "Bandwidth and latency of each NUMA node, GPU and link"
    valid_systems = ["*"]
    valid_prog_environs = ["*"]
    tags = {"polystream", "health"}
    sourcesdir = None
    executable = "polystream"
    keep_files = [RESULTS]
    exclusive_access = True
    time_limit = "10m"
    num_gpus_per_node: int | None

    #: More arguments for polystream, as in a shell. A file needs its absolute path.
    options = variable(str, value="")

    @run_before("run")
    def take_the_whole_node(self) -> None:
        # srun and mpirun may bind their one task to one core, and only that would be checked.
        self.job.launcher = getlauncher("local")()
        gpus = self.current_partition.select_devices("gpu")
        if gpus and self.num_gpus_per_node is None:
            self.num_gpus_per_node = sum(kind.num_devices for kind in gpus)
        # Under --dont-restage, the last run's results would stand in for this one's.
        Path(self.stagedir, RESULTS).unlink(missing_ok=True)
        self.executable_opts = ["--preset", "health", self.options, "--output", RESULTS]

    def results(self) -> Any:
        return json.loads(Path(self.stagedir, RESULTS).read_text())

    def last_line(self, log: str) -> str:
        lines = Path(self.stagedir, log).read_text(errors="replace").splitlines()
        return lines[-1] if lines else ""

    @sanity_function
    def node_is_healthy(self) -> Any:
        if not Path(self.stagedir, RESULTS).exists():
            return sn.assert_true(False, literal(f"no results: {self.last_line(self.job.stderr)}"))
        results = self.results()
        status = results["exit_status"]
        parts = [row for row in results["rows"] if row["scope"] == "part"]
        reasons = [verdict_of(part) for part in parts if part["verdict"] != "ok"]
        reason = "; ".join(reasons) or self.last_line(self.job.stdout)
        # polystream checks the GPUs that its job was given; only ReFrame knows how many there are.
        gpus = len(results["machine"]["gpus"])
        too_few = "polystream found {0} of the partition's {1} GPUs"
        return sn.all(
            [
                sn.assert_eq(status, 0, literal(f"status {status}: {reason}")),
                sn.assert_ge(gpus, self.num_gpus_per_node or 0, too_few),
            ]
        )

    @run_before("performance")
    def name_the_figures(self) -> None:
        if self.is_dry_run():
            return
        for row in self.results()["rows"]:
            figure, unit = figure_of(row)
            if figure is not None:
                self.perf_variables[figure_name(row)] = sn.make_performance_function(
                    sn.defer(figure), unit
                )
