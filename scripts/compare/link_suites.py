"""Contests between host memory and the first GPU."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from compare import product
from compare.contest import Contest, Contestant, Figure, Pairing, Result
from compare.peers import nvbandwidth
from compare.process import Row
from compare.settings import Settings

PINNED = ("--backend", "pinned", "--on", "gpu0")
COPIES = (*PINNED, "--kernel", "memcpy,copy", "--size", nvbandwidth.COPY_BYTES)
DIRECTIONS = {"up": ("--from", "cpu", "--to", "gpu0"), "down": ("--from", "gpu0", "--to", "cpu")}
UP = (*COPIES, *DIRECTIONS["up"])
DOWN = (*COPIES, *DIRECTIONS["down"])


def direction(row: Row) -> str:
    return "down" if row["from"] == "gpu0" else "up"


def by_direction(row: Row) -> str:
    return f"{row['kernel']} {direction(row)}"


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
    kernel = {"copy each way": nvbandwidth.BOTH_WAYS["copy each way"]}
    unrepeated = nvbandwidth.contestant(program, kernel, one_loop=True)
    pairings = [
        Pairing(ours, peer, list(nvbandwidth.BOTH_WAYS)),
        Pairing(ours, unrepeated, list(kernel), same_work=False),
    ]
    yield Contest("", pairings, nvbandwidth.COPY_BYTES)


def against_other_ways(
    program: Path, directions: Sequence[str], ways: dict[str, str]
) -> Iterator[Contest]:
    """The first way to copy against each later one, and against one large pinned copy."""
    common = ("--on", "gpu0", "--size", nvbandwidth.COPY_BYTES)
    ours, *others = (
        product.contestant(
            program,
            *([*common, *options.split(), *DIRECTIONS[way]] for way in directions),
            column="link_gbps",
            item=direction,
            name=name,
        )
        for name, options in {**ways, "pinned memcpy": "--backend pinned --kernel memcpy"}.items()
    )
    pairings = [Pairing(ours, other, directions, same_work=False) for other in others]
    yield Contest("", pairings, nvbandwidth.COPY_BYTES)


def scattered(_: Settings, program: Path) -> Iterator[Contest]:
    ways = {
        "pieces by kernel": "--backend pinned --kernel copy --random 4K --launch stream",
        "pieces by runtime": "--backend pinned --kernel memcpy --random 4K",
    }
    return against_other_ways(program, ["up"], ways)


def pageable(_: Settings, program: Path) -> Iterator[Contest]:
    ways = {
        "bounce": "--backend host --kernel memcpy --variant bounce",
        "pageable memcpy": "--backend host --kernel memcpy",
    }
    return against_other_ways(program, list(DIRECTIONS), ways)


def latency(settings: Settings, program: Path) -> Iterator[Contest]:
    command = [
        *(*PINNED, "--kernel", "latency", "--memory", "cpu"),
        *("--size", nvbandwidth.CHASE_BYTES, "--stride", nvbandwidth.CHASE_STRIDE),
    ]
    ours = product.contestant(settings.polystream, command, column="latency_ns")
    peer = nvbandwidth.contestant(program, nvbandwidth.LATENCY)
    pairing = Pairing(ours, peer, ["latency"])
    yield Contest("", [pairing], nvbandwidth.CHASE_BYTES, "median/mean", "ns")
