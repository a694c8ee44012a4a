"""scripts/sites/prometheus-alerts.yml under promtool, on the metrics of a simulated fleet."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from steady import steady_machine

pytestmark = pytest.mark.skipif(not shutil.which("promtool"), reason="needs promtool")

SCRIPTS = Path(__file__).resolve().parents[2] / "scripts"
RULES = SCRIPTS / "sites/prometheus-alerts.yml"
DAY = 24 * 3600
# Each node's settings, and the alerts that it must raise: no others may.
FLEET = {
    "good": ({}, []),
    "also-good": ({"MEMORY_GBPS": 3800}, []),
    "no-peers": ({"PEERS": "none", "NVLINK": "none"}, []),
    "ecc": ({"NVML": "ecc-errors@1"}, ["SlowOrFaulty gpu1", "EccErrors gpu1"]),
    "corrupt": ({"FAULT": "corrupt", "FAULT_GPU": 0}, ["WrongDataOrError gpu0"]),
    "unusable": ({"BUSY_GPU": 2}, ["PartMissing gpu2"]),
    "slow-gpu": ({"SLOW_GPU": 1, "SLOW_FACTOR": 0.2}, ["SlowOrFaulty gpu1"]),
    "capped": ({"SLOW_GPU": 2, "NVML": "power-capped@2"}, ["SlowOrFaulty gpu2"]),
    "nvlinks-down": ({"NVLINKS_DOWN": "2,0,0"}, ["SlowOrFaulty gpu0"]),
    "slow-pair": ({"SLOW_PAIRS": "0-2", "SLOW_FACTOR": 0.2}, ["SlowOrFaulty gpu0+gpu2"]),
    "busy": ({"MEMORY_FACTORS": "1,0.5,1", "NVML": "other-process@1"}, ["Unknown gpu1"]),
    "slow-node": ({"MEMORY_GBPS": 3300}, [f"SlowerThanFleet gpu{n}" for n in range(3)]),
    "misconfigured": ({"options": ["--expect", "no-such-file.csv"]}, ["NoVerdict"]),
    "forgotten": ({"age": 8 * DAY}, ["CheckOverdue"]),
}
# The alerts about rows name their processor in `on`, and those about verdicts in `part`.
EVERY_ALERT = (
    'group by (alertname, instance, part) (label_replace(ALERTS, "part", "$1", "on", "(.+)"))'
)


def promtool(*arguments):
    done = subprocess.run(["promtool", *arguments], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture
def scrape(program, tmp_path):
    """Runs health-check.sh on a node; returns the series that Prometheus would get from it."""
    steady = program("polystream-steady")

    def series_of(instance, options=(), age=6 * DAY, **settings):
        metrics = tmp_path / "health.prom"
        type(steady)(SCRIPTS / "batch/health-check.sh")(
            *("--samples", 3, "--min-gbps", 1e-9, *options),
            env=steady_machine(tmp_path / instance, gpus=3, **settings)
            | {"POLYSTREAM": steady.path, "POLYSTREAM_METRICS": metrics, "POLYSTREAM_PAUSE": 0}
            | {"SLURMD_NODENAME": instance},
        )
        for line in metrics.read_text().splitlines():
            if not line.startswith("#"):
                series, value = line.rsplit(" ", 1)
                name, _, labels = series.removesuffix("}").partition("{")
                # promtool's clock starts at 0.
                value = str(-age) if name == "polystream_last_run_timestamp_seconds" else value
                yield {"series": f'{name}{{instance="{instance}",{labels}}}', "values": value}

    return series_of


def firing(instance, alert):
    name, _, part = alert.partition(" ")
    labels = f'alertname="Polystream{name}",instance="{instance}",part="{part}"'
    return {"labels": "{" + labels.removesuffix(',part=""') + "}", "value": 1}


def assert_alerts(folder, series, expected, **more):
    every_alert = {"expr": EVERY_ALERT, "exp_samples": expected}
    test = {"interval": "1m", "input_series": series, "promql_expr_test": [every_alert], **more}
    # JSON is also YAML.
    (folder / "test.yml").write_text(json.dumps({"rule_files": [str(RULES)], "tests": [test]}))
    promtool("test", "rules", folder / "test.yml")


def test_each_sick_part_raises_its_alert_and_no_healthy_one_raises_any(scrape, tmp_path):
    series = [s for name, (node, _) in FLEET.items() for s in scrape(name, **node)]
    expected = [firing(name, alert) for name, (_, alerts) in FLEET.items() for alert in alerts]
    assert_alerts(tmp_path, series, expected)


def test_half_of_a_fleet_may_be_slow(scrape, tmp_path):
    series = [*scrape("good"), *scrape("slow", MEMORY_GBPS=3300)]
    assert_alerts(tmp_path, series, [firing("slow", f"SlowerThanFleet gpu{n}") for n in range(3)])


def test_two_files_in_one_folder_do_not_hide_each_other(scrape, tmp_path):
    """node_exporter serves one of two series with the same name and labels."""
    series = [*scrape("n1", ["--label", "nightly"]), *scrape("n1", SLOW_GPU=1)]
    assert len({one["series"] for one in series}) == len(series)
    assert_alerts(tmp_path, series, [firing("n1", "SlowOrFaulty gpu1")])


def test_an_alert_says_the_part_and_the_cause_or_else_the_node(tmp_path):
    part = {"instance": "n1", "part": "gpu1", "verdict": "faulty", "cause": "ecc-errors"}
    labels = ",".join(f'{name}="{value}"' for name, value in part.items())
    series = [
        {"series": f"polystream_part_ok{{{labels}}}", "values": "0"},
        {"series": 'polystream_exit_status{instance="n1"}', "values": "4"},
        {"series": 'polystream_exit_status{instance="n2"}', "values": "4"},
    ]
    summaries = [
        (part, "gpu1 of n1 is too slow, or reports a fault (ecc-errors)"),
        ({"instance": "n2"}, "A part of n2 is too slow, or reports a fault"),
    ]
    alerts = [
        {"exp_labels": {**named, "severity": "critical"}, "exp_annotations": {"summary": summary}}
        for named, summary in summaries
    ]
    expected = [firing("n1", "SlowOrFaulty gpu1"), firing("n2", "SlowOrFaulty")]
    words = [{"alertname": "PolystreamSlowOrFaulty", "exp_alerts": alerts}]
    assert_alerts(tmp_path, series, expected, alert_rule_test=words)
