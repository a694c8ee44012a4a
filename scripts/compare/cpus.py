"""Chooses the hardware threads that every contestant runs on."""

import os
from pathlib import Path


def allowed_cores() -> list[list[int]]:
    cores: dict[str, list[int]] = {}
    for cpu in sorted(os.sched_getaffinity(0)):
        siblings = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
        cores.setdefault(siblings.read_text() if siblings.exists() else str(cpu), []).append(cpu)
    return list(cores.values())


def choose(cores: list[list[int]], threads: int | None) -> list[int]:
    """One per core, and second threads of cores only when more are asked for."""
    ranked = sorted((rank, cpu) for core in cores for rank, cpu in enumerate(core))
    return [cpu for _, cpu in ranked][: threads or len(cores)]
