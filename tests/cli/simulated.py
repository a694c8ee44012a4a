"""Simulated machines. tests/sim/README.md lists their settings and counters."""

import json
import tempfile
from pathlib import Path

# Passes of this length give samples of three, which keeps the simulator's work small.
PASS_US = 3500
# With these a pass over LARGE arrays is never shorter than PASS_US, so set speeds show.
MEMORY_GBPS, PEER_GBPS, HOST_GBPS = 0.064, 0.032, 0.016
LARGE = 256 << 10


def machine(sim, **settings):
    """The program on simulated GPUs: machine(sim, GPUS=2) sets SIM_GPUS."""
    speeds = {"MEMORY_GBPS": MEMORY_GBPS, "PEER_GBPS": PEER_GBPS, "HOST_GBPS": HOST_GBPS}
    settings.setdefault("PASS_US", PASS_US)
    named = {f"SIM_{name}": value for name, value in {**speeds, **settings}.items()}
    return type(sim)(sim.path, {**sim.env, **named})


def counted(program, *arguments, **options):
    """The rows of a run, and the simulator's counters."""
    with tempfile.TemporaryDirectory() as folder:
        stats = Path(folder, "stats.json")
        rows = program.rows(*arguments, env={"SIM_STATS": stats}, **options)
        return rows, json.loads(stats.read_text())


def column(rows, name):
    return [row[name] for row in rows]
