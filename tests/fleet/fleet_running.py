"""Runs the health check of a drawn node on polystream-steady."""

import csv
import fcntl
import os
import random
import re
import shlex
import signal
from dataclasses import dataclass, replace

from fleet_drawing import DRIVER_FAULTS, WRONG_DATA, kind_of
from steady import GPUS, steady_machine

HEALTH = ("--preset", "health", "--samples", "3", "--csv")
FIRST_BUS = 0xE1
STATE_OF = {"capped": "power-capped"}
STATE_OF |= {state: state for state in (*DRIVER_FAULTS, "generation-1", "half-width")}
SPEED_OF = {
    "memory": "SIM_MEMORY_FACTORS",
    "capped": "SIM_MEMORY_FACTORS",
    "host-link": "SIM_HOST_FACTORS",
    "generation-1": "SIM_HOST_FACTORS",
    "half-width": "SIM_HOST_FACTORS",
    "nvlinks": "SIM_PEER_FACTORS",
    "numa": "STEADY_NODE_FACTORS",
}
# States that are worth a remark on a GPU at its full speed, and no more.
HARMLESS = ("thermal", "power-capped", "clocks-locked", "passed-through")


@dataclass(frozen=True)
class Run:
    status: int
    text: str  # its CSV
    command: str

    def parts(self):
        return [row for row in csv.DictReader(self.text.splitlines()) if row["scope"] == "part"]

    def renamed(self, number):
        """The file of another node with the same results."""
        text = re.sub(r"\bnode1\b", node_name(number), self.text)
        return re.sub(r"\b(GPU|MIG)-[0-9a-f]{8}", rf"\1-{number:08x}", text)


def node_name(number):
    return f"n{number:02}"


def number_of(part):
    return int(part.removeprefix(kind_of(part)))


def address_of(gpu):
    return f"0000:{FIRST_BUS + number_of(gpu):x}:00.0"


def joined(values):
    return ",".join(map(str, values))


def pair_list(pairs):
    return joined(f"{number_of(one)}-{number_of(other)}" for one, other in pairs)


def having(node, *whats):
    return [part for fault in node.faults if fault.what in whats for part in fault.parts]


def listed_gpus(node):
    """In CUDA's order, which closes the gaps."""
    gone = having(node, "off-the-list", "no-driver")
    return [gpu for gpu in node.model.parts("gpu") if gpu not in gone]


def driven(node):
    """How many GPUs the simulator is told of."""
    return node.model.gpus - len(having(node, "no-driver"))


def speeds_of(node, rng):
    """Healthy parts differ by up to 2%."""
    model = node.model
    counts = {name: model.gpus for name in SPEED_OF.values()} | {SPEED_OF["numa"]: model.sockets}
    shares = {name: [rng.uniform(0.99, 1.01) for _ in range(n)] for name, n in counts.items()}
    for fault in node.faults:
        for part in fault.parts if fault.what in SPEED_OF else ():
            shares[SPEED_OF[fault.what]][number_of(part)] *= fault.share
    for what in ("memory", "host-link") if node.busy else ():
        shares[SPEED_OF[what]][number_of(node.busy)] *= node.busy_share
    kept = {name: driven(node) for name in shares} | {SPEED_OF["numa"]: model.sockets}
    return {name: joined(f"{s:.4f}" for s in shares[name][: kept[name]]) or None for name in shares}


def states_of(node, rng):
    model = node.model
    states = [f"{rng.choice(HARMLESS)}@{rng.randrange(model.gpus)}"] if node.unit == 0 else []
    states += ["power-capped"] * model.capped + ["mig-mode"] * model.mig
    states += [f"other-process@{number_of(node.busy)}"] if node.busy else []
    for what, state in STATE_OF.items():
        states += [f"{state}@{number_of(gpu)}" for gpu in having(node, what)]
    states = [state for state in states if not state.endswith(f"@{driven(node)}")]
    # A lock excuses a low clock, and so does a cap.
    return [s for s in states if not (having(node, "low-clock") and re.match("clocks|power", s))]


def hardware_of(node):
    model = node.model
    settings = {"NVLINK": {"switched": "switch", "bridged": "direct", "pcie": "none"}[model.peers]}
    settings["UPLINK_GBPS"] = model.gpus * GPUS["HOST_GBPS"] * 1.02
    if model.peers == "bridged":
        settings["PEERS"] = pair_list(model.pairs()[: driven(node) // 2]) or "none"
    if model.capped:
        settings["MEMORY_GBPS"] = 0.92 * GPUS["MEMORY_GBPS"]
    if model.mig:
        settings |= {"FEATURES": "mig", "MEMORY_GBPS": GPUS["MEMORY_GBPS"] / 8}
    return settings


def settings_of(fault, node):
    """What is neither a speed of each GPU nor a state of NVML."""
    first = number_of(fault.parts[0])
    if fault.what in WRONG_DATA:
        return {"FAULT": fault.what, "FAULT_GPU": first}
    if fault.what == "pair":
        return {"SLOW_PAIRS": pair_list([fault.parts]), "SLOW_FACTOR": fault.share}
    return {
        "off-the-list": {"LOST_GPU": first},
        "uplink": {"UPLINK_GBPS": hardware_of(node)["UPLINK_GBPS"] * fault.share},
        "no-peers": {"PEERS": "none"},
    }.get(fault.what, {})


def links_down(node):
    down = [0] * node.model.gpus
    for fault in node.faults:
        for gpu in fault.parts if fault.what == "nvlinks-down" else ():
            down[number_of(gpu)] = round(GPUS["NVLINK_COUNT"] * (1 - fault.share))
    return joined(down[: driven(node)])


def system_files(node):
    """What Linux and NVIDIA's driver say of the cards."""
    files = {"proc/driver/nvidia/version": ""}
    devices = {address_of(gpu): 0x030200 for gpu in node.model.parts("gpu")}
    if node.model.peers == "switched":
        devices["0000:05:00.0"] = 0x068000
    for address, device_class in devices.items():
        files[f"sys/bus/pci/devices/{address}/vendor"] = "0x10de"
        files[f"sys/bus/pci/devices/{address}/class"] = f"{device_class:#08x}"
    for gpu in set(node.model.parts("gpu")).difference(having(node, "no-driver")):
        minor = number_of(gpu)
        files[f"proc/driver/nvidia/gpus/{address_of(gpu)}/information"] = f"Device Minor: {minor}"
        files[f"dev/nvidia{minor}"] = ""
    return files


class Pool:
    """Runs each different node once."""

    def __init__(self, program, folder):
        self.program = program
        self.folder = folder
        self.runs = {}

    def environment(self, node):
        model = node.model
        root = self.folder / f"{model.gpus}-{model.peers}-{driven(node)}"
        for name, text in system_files(node).items() if not root.exists() else ():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(f"{text}\n")
        rng = random.Random(f"{model} {node.unit}")
        speeds = speeds_of(node, rng)
        settings = hardware_of(node) | {"NVML": joined(states_of(node, rng))}
        settings["NVLINKS_DOWN"] = links_down(node)
        settings["BUSY_GPU"] = joined(map(number_of, having(node, "no-context")))
        for fault in node.faults:
            settings |= settings_of(fault, node)
        settings = {name: value for name, value in settings.items() if value != ""}
        return steady_machine(root, model.sockets, driven(node), **settings) | speeds

    def measure(self, node, signal_after=None):
        """The pipe holds only a few rows, so a signal comes soon after so many have been read."""
        env = self.environment(node)
        reading, writing = os.pipe()
        fcntl.fcntl(writing, fcntl.F_SETPIPE_SZ, 4096)
        process = self.program.start(*HEALTH, env=env, stdout=writing)
        os.close(writing)
        with open(reading, "rb", buffering=0) as pipe:
            lines = [pipe.readline() for _ in range(signal_after or 0)]
            if signal_after:
                process.send_signal(signal.SIGTERM)
            text = b"".join([*lines, pipe.readall()]).decode()
        result = self.program.finish(process)
        words = [
            *(f"{name}={value}" for name, value in env.items() if value),
            self.program.path,
            *HEALTH,
        ]
        command = shlex.join(["env", *map(str, words[:-1])])
        assert result.status in (0, 1, 3, 4, 5, 128 + signal.SIGTERM), f"{command}\n{result.stderr}"
        return Run(result.status, text, command)

    def run(self, node):
        whole = replace(node, stop="", stop_at=0)
        if whole not in self.runs:
            self.runs[whole] = self.measure(whole)
        run = self.runs[whole]
        if not node.stop:
            return run
        lines = run.text.splitlines(keepends=True)
        # At least the header and one row, without which no file says that the node exists.
        kept = 2 + int(node.stop_at * max(len(lines) - len(run.parts()) - 2, 0))
        if node.stop == "signal":
            return self.measure(whole, signal_after=kept)
        return Run(
            128 + signal.SIGKILL, "".join(lines[:kept]), f"{run.command} --csv | head -{kept}"
        )
