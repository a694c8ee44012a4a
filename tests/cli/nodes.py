"""Whole simulated nodes, and ways to ask them for a verdict that no real speed can change."""

import contextlib
import io
import re
import sys
from pathlib import Path

import pytest
from cpu_runs import MIB, synthetic, sysroot
from saved_files import as_csv
from simulated import machine
from steady import steady_machine

SCRIPTS = Path(__file__).resolve().parents[2] / "scripts"
# One core, so that no CPU has a like, and so little memory that the default sizes are small.
CORE = "l2:1(size=16KiB) core:1 pu:1"
ONE_NODE = synthetic(f"pack:1 [numa(memory=1GB)] {CORE}")
SMALL_GPUS = {"MEMORY": "2M", "L2": "8K", "NVLINK_COUNT": 4, "PASS_US": 1000}
HOST_BYTES = 28 * MIB  # of which the program keeps 24 for itself


def simulated_node(program, root, files=None, env=None, **settings):
    """The program on a node whose /proc, /sys and /dev are `files` under `root`."""
    gpus = machine(program, **{**SMALL_GPUS, **settings})
    host = {**ONE_NODE, **sysroot(root, files, HOST_BYTES)}
    return type(program)(program.path, {**gpus.env, **host, **(env or {})})


def steady_node(program, root, files=None, env=None, **settings):
    """The same for polystream-steady, whose CPU is never busy. It has four GPUs by default."""
    sysroot(root, files)
    built = steady_machine(root, **{"gpus": 4, **settings})
    return type(program)(program.path, {**built, **(env or {})})


def verdicts(rows):
    """The verdicts of the parts that are not ok, by name."""
    return {r["on"]: r["verdict"] for r in rows if r["scope"] == "part" and r["verdict"] != "ok"}


def jobs(rows):
    return [row for row in rows if row["scope"] != "part"]


def driver_files(gpus, devices):
    """The driver has so many GPUs, and this process may open the numbered ones."""
    cards = {
        f"proc/driver/nvidia/gpus/0000:e{n + 1}:00.0/information": f"Device Minor: \t {n}"
        for n in range(gpus)
    }
    return cards | {f"dev/nvidia{n}": "" for n in devices}


def packages(folder, *nodes, cores=1, allowed_cpus=None):
    """A topology with a package for each tuple of NUMA nodes, which are given by their bytes."""

    def tag(kind, index, cpus, memories, rest=""):
        sets = {"cpuset": cpus, "nodeset": memories}
        masks = " ".join(f'{k}="{v:#010x}" complete_{k}="{v:#010x}"' for k, v in sets.items())
        return f'<object type="{kind}" os_index="{index}" {masks} {rest}>'

    def ones(first, count):
        return (1 << count) - 1 << first

    text, node = "", 0
    for package, sizes in enumerate(nodes):
        text += tag(
            "Package", package, ones(node * cores, len(sizes) * cores), ones(node, len(sizes))
        )
        for size in sizes:
            sets = (ones(node * cores, cores), 1 << node)
            text += tag("Group", node, *sets) + tag(
                "NUMANode", node, *sets, f'local_memory="{size}"'
            )
            text += "</object>"
            for core in range(node * cores, (node + 1) * cores):
                own = (core, 1 << core, 1 << node)
                text += tag("L2Cache", *own, 'cache_size="16384" depth="2" cache_linesize="64"')
                text += tag("Core", *own) + tag("PU", *own) + 3 * "</object>"
            text += "</object>"
            node += 1
        text += "</object>"
    cpus, memories = ones(0, node * cores), ones(0, node)
    allowed = f'allowed_cpuset="{allowed_cpus or cpus:#010x}" allowed_nodeset="{memories:#010x}"'
    folder.mkdir(exist_ok=True)
    (folder / "machine.xml").write_text(
        '<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE topology SYSTEM "hwloc2.dtd">\n'
        f'<topology version="2.0">{tag("Machine", 0, cpus, memories, allowed)}{text}</object>'
        "</topology>\n"
    )
    return {"HWLOC_XMLFILE": folder / "machine.xml", "HWLOC_SYNTHETIC": None}


def save_reference(path, rows):
    """With a CPU slower than any that runs the tests, and never starved."""
    crawling = {"gbps": "1e-9", "link_gbps": "", "seconds": "", "findings": "", "notes": ""}
    slowed = [row | crawling if row["threads"] and row["gbps"] else row for row in rows]
    path.write_text(as_csv(slowed))
    return path


def closing(result):
    """The last of the lines that give a verdict, unwrapped."""
    *_, last = re.findall(
        r"^(?:\w*HEALTHY|VERIFIED|PASSED|FAILED|UNKNOWN): .*(?:\n +.*)*",
        result.stdout,
        re.MULTILINE,
    )
    return " ".join(last.split())


def metrics(path):
    """A Prometheus file's exit status, and the parts that are not ok."""
    text = path.read_text()
    (status,) = re.findall(r"^polystream_exit_status\S* (\d+)$", text, re.MULTILINE)
    return int(status), set(
        re.findall(r'^polystream_part_ok\{.*\bpart="([^"]*)".*\} 0$', text, re.MULTILINE)
    )


def report(*arguments):
    """The status and the output of polystream-report, run here to import pandas only once."""
    pytest.importorskip("pandas")
    if str(SCRIPTS) not in sys.path:
        sys.path.insert(0, str(SCRIPTS))
    from polystream_report.cli import main

    with contextlib.redirect_stdout(io.StringIO()) as out:
        status = main([str(argument) for argument in arguments])
    return status, out.getvalue()
