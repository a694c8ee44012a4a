"""Runs contestants in alternation and pairs their figures round by round."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from statistics import median

from compare.process import RunError

WALL_TIME = "wall time"
LEAST_ROUNDS_FOR_A_MEDIAN = 3


@dataclass(frozen=True)
class Figure:
    value: float
    detail: str = ""
    quartiles: tuple[float, float] | None = None  # of the samples behind the value


@dataclass(frozen=True)
class Result:
    """One run's figures by item, and its wall time."""

    figures: dict[str, Figure]
    seconds: float
    device: str = ""
    in_cache: bool = False  # by polystream's own flag

    def with_wall_time(self) -> dict[str, Figure]:
        return {**self.figures, WALL_TIME: Figure(self.seconds)}


@dataclass(frozen=True)
class Contestant:
    name: str
    measure: Callable[[], Result]


@dataclass(frozen=True)
class Pairing:
    """Two contestants that both report `items`. The ratio is `ours` over `peer`."""

    ours: Contestant
    peer: Contestant
    items: Sequence[str]
    same_work: bool = True  # the same kernels at default repetitions, so wall times compare

    def compared_items(self) -> list[str]:
        return [*self.items, WALL_TIME] if self.same_work else list(self.items)


@dataclass(frozen=True)
class Contest:
    name: str
    pairings: Sequence[Pairing]
    array_bytes: int
    statistic: str = "median"
    unit: str = "GB/s"
    cpus: Sequence[int] = ()  # every contestant is confined to these; empty on a GPU
    in_cache: bool = False  # known from the size alone

    def unit_of(self, item: str) -> str:
        return "s" if item == WALL_TIME else self.unit


@dataclass
class Record:
    """What a contest has measured so far, by contestant and round."""

    contest: Contest
    results: dict[tuple[str, int], Result] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)

    def device(self) -> str:
        return next((result.device for result in self.results.values() if result.device), "")

    def in_cache(self) -> bool:
        return self.contest.in_cache or any(result.in_cache for result in self.results.values())

    def pairs(self, pairing: Pairing, item: str) -> list[tuple[float, float]]:
        """Our figure and the peer's, from each round that has both."""

        def by_round(contestant: Contestant) -> dict[int, float]:
            return {
                number: result.with_wall_time()[item].value
                for (name, number), result in self.results.items()
                if name == contestant.name and item in result.with_wall_time()
            }

        ours, peer = by_round(pairing.ours), by_round(pairing.peer)
        return [(ours[number], peer[number]) for number in ours if number in peer]

    def quartiles_held(self, contestant: Contestant, item: str) -> list[bool]:
        """For each round that gave quartiles: do they hold the median of all the rounds?"""
        figures = [
            result.figures[item]
            for (name, _), result in self.results.items()
            if name == contestant.name and item in result.figures
        ]
        if len(figures) < LEAST_ROUNDS_FOR_A_MEDIAN:
            return []
        middle = median(figure.value for figure in figures)
        return [f.quartiles[0] <= middle <= f.quartiles[1] for f in figures if f.quartiles]

    def remaining(self) -> list[Contestant]:
        """Those with an opponent left. One that failed is not run again."""
        return list(
            dict.fromkeys(
                side
                for pairing in self.contest.pairings
                if not self.failures.keys() & {pairing.ours.name, pairing.peer.name}
                for side in (pairing.ours, pairing.peer)
            )
        )


@contextmanager
def confined(cpus: Sequence[int]) -> Iterator[None]:
    """Programs started within this context inherit `cpus`, if any are given."""
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, cpus or before)
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)


def alternate(record: Record, rounds: int) -> Iterator[tuple[str, int]]:
    """Fills `record`, yielding the contestant's name and the round after each run."""
    for number in range(1, rounds + 1):
        # The order flips every round, so that a drift favours neither side.
        for contestant in record.remaining()[:: 1 if number % 2 else -1]:
            if contestant not in record.remaining():
                continue
            try:
                with confined(record.contest.cpus):
                    record.results[contestant.name, number] = contestant.measure()
            except RunError as error:
                record.failures[contestant.name] = str(error)
            yield contestant.name, number
