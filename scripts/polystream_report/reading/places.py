"""The columns that name places, into what a row touches and how far it reaches."""

from __future__ import annotations

import re
from functools import cache
from typing import NamedTuple

import pandas as pd

from ..rows import group_ids

PLACES = ["on", "joined", "from", "to"]
# A rank that has fewer GPUs or NUMA nodes than another names the one it lacks without a number.
PLACE = re.compile(
    r"(?P<name>(?P<kind>numa|gpu|rank|core)(?P<number>\d{0,6})|cpu|local|own|next-rank|lost-gpu"
    r"|each-(numa|gpu|peer|rank|core)|all-(numa|gpus|peers|ranks))(:(?P<weight>[1-9]\d{0,8}))?"
)
GPU_KINDS = ("gpu", "rank", "lost-gpu", "all-gpus")


class Place(NamedTuple):
    name: str
    kind: str  # a numbered place's name without the number, and any other's name
    number: int  # -1 if it has none
    weight: int


class Route(NamedTuple):
    """Each member becomes a column."""

    sources: tuple[Place, ...]
    targets: tuple[Place, ...]
    runner_kind: str  # or "several"
    reach: str  # own, host (other host memory), host-link, peer-link, or mixed
    one_way: bool  # the data has one far end, which is only read or only written
    touches: tuple[str, ...]  # the parts that the row is evidence about
    last_gpu: int  # the highest number among them
    interchangeable: bool  # any processor of its model could stand in its place
    placement: str  # the places, without their numbers if it is interchangeable


@cache
def places(text: str) -> tuple[Place, ...]:
    found = []
    for word in text.split("+") if text else []:
        if not (match := PLACE.fullmatch(word)):
            raise ValueError("is not a place, such as cpu, gpu0 or numa0:3+numa1:1")
        kind, number = match["kind"] or match["name"], int(match["number"] or -1)
        found.append(Place(match["name"], kind, number, int(match["weight"] or 1)))
    return tuple(found)


def with_routes(rows: pd.DataFrame) -> pd.DataFrame:
    ids = group_ids(rows, PLACES)
    distinct = zip(*(rows[name][~ids.duplicated()] for name in PLACES))
    routes = pd.DataFrame([_route(*names) for names in distinct])
    for name in Route._fields:
        rows[name] = routes[name].to_numpy()[ids]
    return rows


def _route(on: str, joined: str, source: str, target: str) -> Route:
    runners = places(on)
    is_core = [place.kind for place in runners] == ["core"]
    near = ("", "own", "local", on, "cpu" if is_core else "")
    far_sides = [side for side in (source, target) if side not in near]
    far = [place for side in far_sides for place in places(side)]
    named = list({place.name: place for place in (*runners, *far)}.values())
    gpus = [place for place in named if place.kind in GPU_KINDS]
    links = {(1, 2): "host-link", (2, 2): "peer-link"}
    reach = links.get((len(gpus), len(named)), "mixed") if gpus else "host"
    # A host link belongs to its GPU, and the cores of the whole CPU to no one NUMA node.
    parts = gpus or [place for place in named if place.kind == "numa"]
    # One pair of GPUs is not wired like another, and nor are GPUs that may share a switch.
    interchangeable = not far or (far_sides == ["cpu"] * len(far_sides) and joined in ("", on))
    sides = [on, joined, source, target]
    if interchangeable:
        sides = ["+".join(place.kind for place in places(side)) for side in sides]
    return Route(
        places(source),
        places(target),
        runner_kind="several" if runners[1:] else "".join(place.kind for place in runners),
        reach=reach if far else "own",
        one_way=len(far) == 1,
        touches=tuple(place.name for place in parts) or ("cpu",) * bool(on),
        last_gpu=max((place.number for place in gpus), default=-1),
        interchangeable=interchangeable,
        placement=" ".join(sides),
    )
