"""scripts/sites/prometheus-alerts.yml under promtool, on the metrics of a simulated fleet."""

import json
import shutil
import subprocess

import pytest
from nodes import SCRIPTS, simulated_node
from simulated import MEMORY_GBPS

pytestmark = pytest.mark.skipif(not shutil.which("promtool"), reason="needs promtool")

RULES = SCRIPTS / "sites/prometheus-alerts.yml"
DAY = 24 * 3600
# Each node's settings, and the alerts that it must raise: no others may.
FLEET = {
    "good": ({}, []),
    "also-good": ({"MEMORY_GBPS": 0.95 * MEMORY_GBPS}, []),
    "no-peers": ({"PEERS": "none", "NVLINK": "none"}, []),
    "ecc": (
        {"NVML": "ecc-errors", "NVML_GPU": 1},
        ["SlowOrFaulty", "ProcessorFailed gpu1", "EccErrors gpu1"],
    ),
    "corrupt": ({"FAULT": "corrupt", "FAULT_GPU": 0}, ["WrongDataOrError", "ProcessorFailed gpu0"]),
    "full": (
        {"USED_MEMORY": "2M"},
        ["PartMissing", "ProcessorFailed gpu0", "ProcessorFailed gpu1"],
    ),
    "slow": ({"MEMORY_GBPS": 0.8 * MEMORY_GBPS}, ["SlowerThanFleet gpu0", "SlowerThanFleet gpu1"]),
    "misconfigured": ({"options": ["--expect", "no-such-file.csv"]}, ["NoVerdict"]),
    "forgotten": ({"age": 8 * DAY}, ["CheckOverdue"]),
}


def promtool(*arguments):
    done = subprocess.run(["promtool", *arguments], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


def scrape(sim, folder, instance, options=(), age=6 * DAY, **settings):
    """Runs health-check.sh on a node. The CPU is left out, since its speed is real."""
    node = simulated_node(sim, folder / instance, GPUS=2, **settings)
    metrics = folder / f"{instance}.prom"
    type(sim)(SCRIPTS / "batch/health-check.sh", node.env)(
        *("--on", "each-gpu", "--samples", 3, "--min-gbps", 1e-9, *options),
        env={"POLYSTREAM": sim.path, "POLYSTREAM_METRICS": metrics, "SLURMD_NODENAME": instance},
    )
    for line in metrics.read_text().splitlines():
        if not line.startswith("#"):
            series, value = line.rsplit(" ", 1)
            name, _, labels = series.removesuffix("}").partition("{")
            # promtool's clock starts at 0.
            value = str(-age) if name == "polystream_last_run_timestamp_seconds" else value
            yield {"series": f'{name}{{instance="{instance}",{labels}}}', "values": value}


def firing(instance, alert):
    name, _, place = alert.partition(" ")
    on = f',on="{place}"' if place else ""
    return {"labels": f'{{alertname="Polystream{name}",instance="{instance}"{on}}}', "value": 1}


def test_the_rules_are_valid():
    promtool("check", "rules", RULES)


def test_each_sick_node_raises_its_alerts_and_no_healthy_one_raises_any(sim, tmp_path):
    series = [s for name, (node, _) in FLEET.items() for s in scrape(sim, tmp_path, name, **node)]
    expected = [firing(name, alert) for name, (_, alerts) in FLEET.items() for alert in alerts]
    every_alert = {"expr": "group by (alertname, instance, on) (ALERTS)", "exp_samples": expected}
    overdue = {
        "exp_labels": {"instance": "forgotten", "severity": "warning"},
        "exp_annotations": {"summary": "The last check of forgotten was 8d 0h 0m 0s ago"},
    }
    test = {
        "interval": "1m",
        "input_series": series,
        "promql_expr_test": [every_alert],
        "alert_rule_test": [{"alertname": "PolystreamCheckOverdue", "exp_alerts": [overdue]}],
    }
    # JSON is also YAML.
    (tmp_path / "test.yml").write_text(json.dumps({"rule_files": [str(RULES)], "tests": [test]}))
    promtool("test", "rules", tmp_path / "test.yml")
