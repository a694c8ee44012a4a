"""Whole outputs, compared with the files in expected/. `make golden` rewrites those."""

import csv
import difflib
import json
import os
import re
from pathlib import Path

import pytest
from mpi_jobs import Job
from steady import CORES, ONE_CHANNEL_EMPTY, fits_the_screen, steady_machine

EXPECTED = Path(__file__).parent / "expected"
UPDATE = "POLYSTREAM_UPDATE_GOLDEN" in os.environ

SIXTEEN_CORES = "[numa(memory=1GB)] l3:1(size=256KiB) l2:16(size=8KiB) l1d:1(size=4KiB) core:1 pu:1"
# The machine on which each preset runs.
PRESETS = {
    "quick": {},
    "survey": {"topology": SIXTEEN_CORES, "files": ONE_CHANNEL_EMPTY},
    "cache": {},
    "threads": {},
    "numa": {"sockets": 2},
    "links": {"gpus": 2},
    "managed": {"gpus": 2},
    "latency": {"gpus": 2},
    "levels": {"gpus": 2},
    "loaded": {"MEMORY_GBPS": 0.1, "PEAK_GBPS": 0.12},
    "random": {},
    "small": {"CALL_US": 2, "LAUNCH_US": 1},
    "health": {"sockets": 2, "gpus": 2},
}

GPU = "--on gpu0 --samples 3"
LISTS = "--type float,double --random 64,128 --block-size 32,64"
EACH_GPU = "--on each-gpu --samples 3"
CURVE = "--kernel latency --load read --load-percent 0,50,100 --samples 3"
HEALTH = "--preset health --samples 3"
REMARKABLE = {"gpus": 2, "files": ONE_CHANNEL_EMPTY, "NVLINK": "direct", "NVLINKS_DOWN": 18}
DRIVER_FILES = {
    f"proc/driver/nvidia/gpus/0000:e{n + 1}:00.0/information": f"Device Minor: {n}"
    for n in range(3)
}
THREE_CARDS = {**DRIVER_FILES, **{f"dev/nvidia{n}": "" for n in range(3)}}
NODES_WITHOUT_CORES = f"pack:2 [numa(memory=1GB)] [numa(memory=1GB)] {CORES}"
# Runs of which only the screen is kept: their arguments, and their machine.
SCREENS = {
    "default": ("", {"gpus": 2}),
    "default-no-gpu": ("", {"gpus": 0}),
    "default-eight-gpus": ("--samples 3", {"gpus": 8, "sockets": 2}),
    "links-one-gpu": ("--preset links --samples 3", {}),
    "links-eight-gpus": ("--preset links --samples 3", {"gpus": 8}),
    "levels-eight-gpus": ("--preset levels --samples 3", {"gpus": 8, "sockets": 2}),
    "survey-two-cores": ("--preset survey", {"gpus": 0, "topology": CORES.replace(":4(", ":2(")}),
    "survey-eight-gpus": ("--preset survey --peak-gbps 100", {"gpus": 8, "sockets": 2}),
    "survey-slow-gpu": ("--preset survey", {"gpus": 8, "sockets": 2, "SLOW_GPU": 3}),
    "numa-twelve-nodes": ("--preset numa --kernel read", {"sockets": 12}),
    "health-eight-gpus": (HEALTH, {"gpus": 8, "sockets": 2}),
    "health-slow-gpu": (HEALTH, {"gpus": 4, "SLOW_GPU": 1}),
    "health-ecc-errors": (HEALTH, {"gpus": 2, "NVML": "ecc-errors", "NVML_GPU": 1}),
    "health-wrong-data": (HEALTH, {"gpus": 3, "FAULT": "drop-peer-writes", "FAULT_GPU": 2}),
    "health-unusable-gpu": (HEALTH, {"gpus": 3, "BUSY_GPU": 1}),
    "health-other-process": (HEALTH, {"SLOW_GPU": 0, "NVML": "other-process"}),
    "health-narrowed": (f"{HEALTH} --on gpu0 --kernel read", {"gpus": 2}),
    "health-no-gpu": (HEALTH, {"gpus": 0}),
    "health-slow-node": (
        HEALTH,
        {"gpus": 0, "sockets": 4, "env": {"STEADY_NODE_FACTORS": "1,1,0.5,1"}},
    ),
    "health-nodes-without-cores": (HEALTH, {"gpus": 0, "topology": NODES_WITHOUT_CORES}),
    "health-lost-gpu": (HEALTH, {"gpus": 3, "LOST_GPU": 1, "files": THREE_CARDS}),
    "health-slow-pair": (HEALTH, {"gpus": 2, "PEER_GBPS": 40}),
    "health-remarks": (HEALTH, {**REMARKABLE, "NVML": "power-capped@1"}),
    "health-verbose": (f"{HEALTH} --verbose", {}),
    "remarks": ("--kernel read,triad --samples 3", REMARKABLE),
    "floor-missed-twice": (f"{EACH_GPU} --kernel read --min-gbps gpu=4500", {"gpus": 2}),
    "withheld-gpus": ("--kernel read", {"gpus": 0, "files": DRIVER_FILES}),
    "floor-met": (f"{GPU} --kernel read,triad --min-peak 75", {}),
    "floor-missed": ("--on each-gpu --kernel read --min-gbps 3000", {"gpus": 2, "SLOW_GPU": 1}),
    "wrong-data": (f"{GPU} --kernel read,copy", {"FAULT": "nan"}),
    "incomplete": ("--on cpu,gpu0 --kernel read", {"gpus": 0}),
    "verbose": ("--kernel read,copy,latency --from cpu --verbose", {}),
    "many-lists": (f"{GPU} --kernel copy --from cpu --both-ways {LISTS} --verbose", {}),
    "cpu-and-gpu-at-once": ("--on cpu+gpu0 --kernel read,triad --samples 3", {}),
    "strides": (f"{GPU} --kernel read,latency --stride 8,512", {}),
    "third-party-copies": (f"{GPU} --kernel copy --from each-gpu --to each-gpu", {"gpus": 3}),
    "burn-in": (
        "--on all-gpus --kernel triad --time 0.03 --interval 0.01 --min-peak 50",
        {"gpus": 2},
    ),
    "list": ("--list", {"gpus": 2, "sockets": 2}),
    "dry-run": ("--preset quick --dry-run", {}),
}
# The same for runs of four ranks.
RANK_SCREENS = {
    "ranks-quick": ("--preset quick", {"gpus": 4}),
    "ranks-survey": ("--preset survey --samples 3", {"gpus": 0, "sockets": 2}),
    "ranks-slow-gpu": (f"{EACH_GPU} --kernel read,latency", {"gpus": 4, "SLOW_GPU": 2}),
    "ranks-sizes": (f"{EACH_GPU} --kernel memcpy --from cpu --size 64K,1M", {"gpus": 4}),
    "ranks-pairs": (f"{EACH_GPU} --kernel memcpy --from each-rank", {"gpus": 4, "MEMORY": "8M"}),
    "ranks-burn-in": ("--on each-gpu --kernel triad --time 0.02 --interval 0.01", {"gpus": 4}),
    "ranks-loaded": (f"--on cpu {CURVE}", {"gpus": 0, "sockets": 2}),
    "ranks-health": (HEALTH, {"gpus": 4, "MEMORY": "8M"}),
    "ranks-health-slow-gpu": (HEALTH, {"gpus": 4, "MEMORY": "8M", "SLOW_GPU": 2}),
}


def compare(name, text):
    path = EXPECTED / name
    if UPDATE:
        path.write_text(text)
    if (expected := path.read_text()) != text:
        changes = difflib.unified_diff(expected.splitlines(), text.splitlines(), lineterm="", n=1)
        pytest.fail("\n".join([f"{path} differs; see `make golden`", *changes]), pytrace=False)


def abridged(records):
    """A line for each record, with only the fields that differ from the record before it."""
    lines, before = [], {}
    for record in records:
        gone = {name: "" for name in before if name not in record}
        changed = {k: v for k, v in {**record, **gone}.items() if v != before.get(k, "")}
        lines.append(" ".join(f"{name}={value}" for name, value in changed.items()) + "\n")
        before = record
    return "".join(lines)


def abridged_csv(text):
    return abridged(csv.DictReader(text.splitlines(), strict=True))


def abridged_json(text):
    document = json.loads(text)
    rows = [
        {name: json.dumps(value) for name, value in row.items() if value is not None}
        for row in document.pop("rows")
    ]
    document["command"][0] = "polystream"
    return "".join(f"{key}: {json.dumps(value)}\n" for key, value in document.items()) + abridged(
        {**row, "sample_seconds": samples_text(row["sample_seconds"])} for row in rows
    )


def samples_text(text):
    samples = json.loads(text)
    return f"{len(samples)}x{max(samples, default=0)}"


def abridged_metrics(text):
    """The series that have the same labels are one record."""
    series = {}
    for name, labels, value in re.findall(r"^polystream_(\w+)(\{.*\})? (\S+)$", text, re.MULTILINE):
        series.setdefault(labels, dict(re.findall(r'(\w+)=(".*?(?<!\\)")', labels)))[name] = value
    return abridged(series[labels] for labels in sorted(series))


ABRIDGERS = {"csv": abridged_csv, "json": abridged_json, "prom": abridged_metrics}


def screen(result):
    assert fits_the_screen(result.stdout) or result.stdout.startswith("case ")
    return f"{result.stdout}--- standard error\n{result.stderr}--- exit status {result.status}\n"


@pytest.mark.parametrize("preset", PRESETS)
def test_a_preset_in_every_format(steady, tmp_path, preset):
    outputs = " ".join(f"--output a.{extension}" for extension in ABRIDGERS)
    # The simulated time of a bounce depends on the order in which its threads come.
    threads = "--threads 1" if preset == "small" else ""
    result = steady(f"--preset {preset} {threads} {outputs}", **PRESETS[preset])
    compare(f"{preset}.txt", screen(result))
    for extension, abridge in ABRIDGERS.items():
        compare(f"{preset}.{extension}.txt", abridge((tmp_path / f"a.{extension}").read_text()))


@pytest.mark.parametrize("name", SCREENS)
def test_a_screen(steady, name):
    arguments, machine = SCREENS[name]
    compare(f"{name}.txt", screen(steady(arguments, **machine)))


@pytest.mark.parametrize("name", RANK_SCREENS)
def test_a_screen_of_many_ranks(program, tmp_path, name):
    arguments, machine = RANK_SCREENS[name]
    ranks = Job(program("polystream-steady-mpi"), tmp_path)
    # Only in the ranks, or the launcher would take the pretend topology for its own.
    env = " ".join(f"{k}='{v}'" for k, v in steady_machine(tmp_path / "root", **machine).items())
    process = ranks.start(4, *arguments.split(), on_rank={"*": f"export {env}"})
    result = ranks.program.finish(process)
    assert fits_the_screen(result.stdout)
    status = (tmp_path / "status0").read_text()
    compare(f"{name}.txt", f"{result.stdout}--- exit status {status}")


@pytest.mark.parametrize("name", ["default", "health-slow-gpu", "links-one-gpu", "survey-slow-gpu"])
def test_markdown(steady, name):
    arguments, machine = SCREENS[name]
    compare(f"{name}.md", steady(f"{arguments} --format markdown", **machine).stdout)


@pytest.mark.parametrize(
    "name, most",
    [
        ("links-eight-gpus", 100),
        ("default", 40),
        ("small", 70),
        ("health-eight-gpus", 24),
        ("survey", 60),
        ("survey-two-cores", 45),
        ("survey-eight-gpus", 100),
        ("survey-slow-gpu", 100),
    ],
)
def test_a_long_run_has_a_short_table(name, most):
    assert (EXPECTED / f"{name}.txt").read_text().split("--- ")[0].count("\n") <= most


def test_every_preset_is_kept(steady):
    listed = steady("--preset no-such-thing").stderr
    assert set(re.findall(r"\w+", listed.split("expected")[-1])) - {"or", "one", "of"} == {*PRESETS}


@pytest.mark.parametrize("extension", ABRIDGERS)
def test_a_short_run_byte_for_byte(steady, tmp_path, extension):
    steady(f"--kernel triad,latency --samples 2 --label rack-7 --output a.{extension}")
    text = (tmp_path / f"a.{extension}").read_text()
    compare(f"short.{extension}", re.sub(r'"[^"]*polystream-steady"', '"polystream"', text))
