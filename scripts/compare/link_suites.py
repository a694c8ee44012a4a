"""Contests between page-locked host memory and the first GPU."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from compare import product
from compare.contest import Contest, Contestant, Figure, Pairing, Result
from compare.peers import nvbandwidth
from compare.process import Row
from compare.settings import Settings

PINNED = ("--backend", "pinned", "--on", "gpu0")
COPIES = (*PINNED, "--kernel", "memcpy,copy", "--size", nvbandwidth.COPY_BYTES)
UP = (*COPIES, "--from", "cpu", "--to", "gpu0")
DOWN = (*COPIES, "--from", "gpu0", "--to", "cpu")


def by_direction(row: Row) -> str:
    return f"{row['kernel']} {'down' if row['from'] == 'gpu0' else 'up'}"


def one_way(settings: Settings, program: Path) -> Iterator[Contest]:
    ours = product.contestant(settings.polystream, UP, DOWN, column="link_gbps", item=by_direction)
    peer = nvbandwidth.contestant(program, nvbandwidth.ONE_WAY)
    yield Contest("", [Pairing(ours, peer, list(nvbandwidth.ONE_WAY))], nvbandwidth.COPY_BYTES)


def both_ways(settings: Settings, program: Path) -> Iterator[Contest]:
    directions = product.contestant(
        settings.polystream, [*UP, "--both-ways"], column="link_gbps", item=by_direction
    )

    def with_mean_copy() -> Result:
        result = directions.measure()
        up, down = result.figures.get("copy up"), result.figures.get("copy down")
        mean = {"copy each way": Figure((up.value + down.value) / 2)} if up and down else {}
        return replace(result, figures={**result.figures, **mean})

    ours = Contestant(directions.name, with_mean_copy)
    peer = nvbandwidth.contestant(program, nvbandwidth.BOTH_WAYS)
    yield Contest("", [Pairing(ours, peer, list(nvbandwidth.BOTH_WAYS))], nvbandwidth.COPY_BYTES)


def latency(settings: Settings, program: Path) -> Iterator[Contest]:
    command = [
        *(*PINNED, "--kernel", "latency", "--memory", "cpu"),
        *("--size", nvbandwidth.CHASE_BYTES, "--stride", nvbandwidth.CHASE_STRIDE),
    ]
    ours = product.contestant(settings.polystream, command, column="latency_ns")
    peer = nvbandwidth.contestant(program, nvbandwidth.LATENCY)
    pairing = Pairing(ours, peer, ["latency"])
    yield Contest("", [pairing], nvbandwidth.CHASE_BYTES, "median/mean", "ns")
