"""Machines that hwloc's synthetic descriptions cannot express, written as its XML."""

import itertools
import re
from dataclasses import dataclass, field

from cpu_runs import GIB, KIB, MIB, PASSIVE, sysroot


@dataclass
class Node:
    index: int
    size: int = 4 * GIB
    subtype: str = ""
    cache: int = 0  # on the memory's side
    allowed: bool = True


@dataclass
class Package:
    """The first node is the cores' own, and the others lie beside them."""

    cores: int
    nodes: list
    l2: int = MIB
    l3: int = 8 * MIB
    threads: int = 1  # per core
    kind: dict = field(default_factory=dict)  # what hwloc says of these cores


def bitmap(bits):
    number = sum(1 << bit for bit in set(bits))
    words = range(max(number.bit_length() - 1, 0) // 32, -1, -1)
    return ",".join(f"{number >> 32 * word & 0xFFFFFFFF:#010x}" for word in words)


def element(name, cpus, nodes, inside="", **attributes):
    cpuset, nodeset = bitmap(cpus), bitmap(node.index for node in nodes)
    attributes |= {"cpuset": cpuset, "complete_cpuset": cpuset}
    attributes |= {"nodeset": nodeset, "complete_nodeset": nodeset}
    text = " ".join(f'{key}="{value}"' for key, value in attributes.items() if value != "")
    return f'<object type="{name}" {text}>\n{inside}</object>\n'


def cache(kind, depth, size, *where):
    return element(kind, *where, cache_size=size, depth=depth, cache_linesize=64, cache_type=0)


def memory(node, cpus):
    facts = {"os_index": node.index, "subtype": node.subtype, "local_memory": node.size}
    text = element("NUMANode", cpus, [node], **facts)
    return cache("MemCache", 1, node.cache, cpus, [node], text) if node.cache else text


def package_element(package, cpus):
    cores = ""
    for first in cpus[:: package.threads]:
        own = range(first, first + package.threads)
        threads = "".join(element("PU", [cpu], package.nodes, os_index=cpu) for cpu in own)
        core = element("Core", own, package.nodes, threads)
        cores += cache("L2Cache", 2, package.l2, own, package.nodes, core)
    inside = "".join(memory(node, cpus) for node in package.nodes)
    inside += cache("L3Cache", 3, package.l3, cpus, package.nodes, cores)
    return element("Package", cpus, package.nodes, inside)


def kind_element(package, cpus):
    infos = "".join(f'<info name="{k}" value="{v}"/>\n' for k, v in package.kind.items())
    return f'<cpukind cpuset="{bitmap(cpus)}">\n{infos}</cpukind>\n' if infos else ""


def described(folder, *packages, apart=(), barred_cpus=(), files=None):
    """The environment of that machine. Nodes `apart` have no cores beside them."""
    ends = list(itertools.accumulate((p.cores * p.threads for p in packages), initial=0))
    placed = list(zip(packages, itertools.starmap(range, itertools.pairwise(ends))))
    nodes = [*(node for package in packages for node in package.nodes), *apart]
    inside = "".join(itertools.starmap(package_element, placed))
    inside += "".join(element("Group", [], [node], memory(node, []), kind=1001) for node in apart)
    allowed = {
        "allowed_cpuset": bitmap(set(range(ends[-1])) - set(barred_cpus)),
        "allowed_nodeset": bitmap(node.index for node in nodes if node.allowed),
    }
    (folder / "machine.xml").write_text(
        '<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE topology SYSTEM "hwloc2.dtd">\n'
        '<topology version="2.0">\n'
        + element("Machine", range(ends[-1]), nodes, inside, os_index=0, **allowed)
        + "".join(itertools.starmap(kind_element, placed))
        + "</topology>\n"
    )
    kib = sum(node.size for node in nodes) // KIB
    files = {"proc/meminfo": f"MemTotal: {kib} kB\nMemAvailable: {kib} kB", **(files or {})}
    return {"HWLOC_XMLFILE": folder / "machine.xml", **PASSIVE, **sysroot(folder, files)}


def listed(program, env):
    """What --list says after each heading."""
    result = program("--list", env=env)
    assert (result.status, result.stderr) == (0, "")
    lines = re.sub(r"\n +", " ", result.stdout).splitlines()
    return dict(line.split(maxsplit=1) for line in lines)
