"""A real Linux kernel with several NUMA nodes, under QEMU's emulator and without a network."""

import csv
import json
import os
import re
import select
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

PATIENCE_SECONDS = 300
# The guest's files take memory on the node of whichever CPU unpacks them. With one CPU that is
# always node 0, and init.sh starts the others.
KERNEL_OPTIONS = (
    "maxcpus=1 console=ttyS0 quiet panic=-1 mitigations=off transparent_hugepage=always"
)


@dataclass(frozen=True)
class Node:
    mib: int
    cpus: tuple = ()
    beside: int | None = None  # the node whose cores the firmware calls nearest


# Each has two sockets of two cores.
SHAPES = {
    "two": [Node(384, (0, 1)), Node(384, (2, 3))],
    "four": [Node(256, (cpu,)) for cpu in range(4)],
    "unequal": [Node(448, (0, 1)), Node(192, (2, 3))],
    "memoryless": [Node(384, (0,)), Node(0, (1,)), Node(0, (2,)), Node(384, (3,))],
    "cxl": [Node(384, (0, 1)), Node(384, (2, 3)), Node(256, beside=0), Node(256, beside=1)],
}


def numa_options(nodes):
    """Where a node has no cores, an HMAT table says how far it is from each socket."""
    hmat = any(node.beside is not None for node in nodes)
    near = [index if node.beside is None else node.beside for index, node in enumerate(nodes)]
    options = ["-machine", f"q35,hmat={'on' if hmat else 'off'}"]
    options += ["-smp", "4,sockets=2,cores=2", "-m", str(sum(node.mib for node in nodes))]
    for index, node in enumerate(nodes):
        words = [f"node,nodeid={index}", *(f"cpus={cpu}" for cpu in node.cpus)]
        if node.mib:
            options += ["-object", f"memory-backend-ram,id=ram{index},size={node.mib}M"]
            words.append(f"memdev=ram{index}")
        options += ["-numa", ",".join(words + [f"initiator={near[index]}"] * hmat)]
    for socket in (0, 1) if hmat else ():
        for index, node in enumerate(nodes):
            far = 1 + (near[index] != socket) + 2 * (not node.cpus)
            path = f"hmat-lb,initiator={socket},target={index},hierarchy=memory,data-type=access"
            options += ["-numa", f"{path}-latency,latency={80 * far}"]
            options += ["-numa", f"{path}-bandwidth,bandwidth={120 // far}G"]
    return options


def pack(folder, programs):
    """The guest's file system: `programs`, by their names under /bin, and their libraries."""
    root = folder / "root"
    for name in ("proc", "sys", "dev"):
        (root / name).mkdir(parents=True)
    files = {"init": Path(__file__).with_name("init.sh")}
    for name, path in programs.items():
        files[f"bin/{name}"] = path
        needs = subprocess.run(["ldd", path], capture_output=True, text=True, check=False).stdout
        files |= {library[1:]: library for library in re.findall(r"(/\S+) \(0x", needs)}
    for name, path in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, root / name)
    subprocess.run("find . | cpio --quiet -oH newc >../initrd", shell=True, cwd=root, check=True)
    shutil.rmtree(root)
    return folder / "initrd"


@dataclass
class Answer:
    status: int
    lines: list
    errors: str

    @property
    def rows(self):
        """Of polystream's CSV. "seen" is what observe.c saw as the row was written."""
        seen, lines = [[]], []
        for line in self.lines:
            if line.startswith("@"):
                seen[-1] = json.loads(line[1:])
            else:
                lines.append(line)
                seen.append(seen[-1])
        return [row | {"seen": then} for row, then in zip(csv.DictReader(lines), seen[1:])]


class Guest:
    def __init__(self, shape, kernel, programs, folder, options=()):
        self.nodes = SHAPES[shape]
        self.console = folder / "console"
        self.unread = b""
        command = [
            *("qemu-system-x86_64", "-accel", "tcg,thread=multi", *numa_options(self.nodes)),
            # Without an L3, small arrays are beyond the cache. A hypervisor's DIMMs are ignored.
            *("-cpu", "Nehalem,l3-cache=off,-hypervisor"),
            *("-nodefaults", "-nic", "none", "-display", "none", "-no-reboot"),
            *("-serial", f"file:{self.console}", "-serial", "stdio"),
            *("-blockdev", "null-co,node-name=zeros,size=1099511627776"),
            *("-device", "nvme,drive=zeros,serial=0"),
            *("-kernel", kernel, "-initrd", pack(folder, programs)),
            *("-append", KERNEL_OPTIONS),
            *options,
        ]
        self.qemu = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.answer()

    def stop(self):
        with self.qemu:
            self.qemu.kill()

    def read_line(self):
        while b"\n" not in self.unread:
            ready, _, _ = select.select([self.qemu.stdout], [], [], PATIENCE_SECONDS)
            more = os.read(self.qemu.stdout.fileno(), 1 << 16) if ready else b""
            if not more:
                self.qemu.kill()
                raise RuntimeError(f"the guest does not answer: {self.console.read_text()[-2000:]}")
            self.unread += more
        line, self.unread = self.unread.split(b"\n", 1)
        return line.decode().rstrip("\r")

    def answer(self):
        lines, errors = [], []
        while not (line := self.read_line()).startswith("= "):
            (errors if line.startswith("! ") else lines).append(line)
        return Answer(int(line[2:]), lines, "\n".join(errors))

    def run(self, line, statuses=(0,)):
        """A line for the shell of init.sh, which must end with one of `statuses`."""
        self.qemu.stdin.write(f"{line}\n".encode())
        self.qemu.stdin.flush()
        answer = self.answer()
        assert answer.status in statuses, f"{line}\nstatus {answer.status}\n{answer.errors}"
        return answer

    def rows(self, arguments, launcher="", refuse=False, program="polystream", statuses=(0,)):
        """`launcher` starts the observer, so it is not refused the NUMA calls itself."""
        observer = "observe --refuse" if refuse else "observe"
        return self.run(f"{launcher} {observer} {program} {arguments} --csv", statuses).rows

    def node_of(self, cpu):
        return next(index for index, node in enumerate(self.nodes) if cpu in node.cpus)
