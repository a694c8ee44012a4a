"""Writes every round's figures and the ratios, and prints them."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import geometric_mean, median

from compare import results
from compare.contest import WALL_TIME, Record

LEAST_RATIOS_TO_SUMMARIZE = 5


def spread_percent(values: Sequence[float]) -> float | None:
    return (max(values) - min(values)) / median(values) * 100 if len(values) > 1 else None


class Report:
    def __init__(self, folder: Path) -> None:
        stem = results.file_stem(folder, "compare")
        self.rounds_file = Path(f"{stem}-rounds.csv")
        self.ratios_file = Path(f"{stem}-ratios.csv")
        self.table: list[str] = []
        self.problems: list[str] = []
        self.ratios: dict[tuple[str, int], list[float]] = {}  # by suite and threads
        self.quartiles_held: dict[str, list[bool]] = {}  # by suite

    def problem(self, text: str) -> None:
        self.problems.append(text)
        print(f"FAILED {text}", flush=True)

    def add_run(self, suite: str, record: Record, name: str, number: int) -> None:
        title = f"{suite} {record.contest.name}".strip()
        if name in record.failures:
            self.problem(f"{title}: {record.failures[name]}")
            return
        result = record.results[name, number]
        for item, figure in result.with_wall_time().items():
            row = {"round": number, "program": name, "value": figure.value, "detail": figure.detail}
            results.append(self.rounds_file, {**describe(suite, record, item), **row})
        figures = ", ".join(f"{item} {figure.value:.5g}" for item, figure in result.figures.items())
        print(f"{title}, round {number}, {name} ({result.seconds:.1f} s): {figures}", flush=True)

    def add_ratios(self, suite: str, record: Record, rounds: int) -> None:
        title = f"{suite} {record.contest.name}".strip()
        for pairing in record.contest.pairings:
            lines = []
            for item in pairing.compared_items():
                pairs = record.pairs(pairing, item)
                if len(pairs) < rounds and not record.failures:
                    self.problem(f"{title}: {item} has both figures in {len(pairs)} rounds")
                if pairs:
                    sides = {"program": pairing.ours.name, "peer": pairing.peer.name}
                    summary = summarize(pairs)
                    row = {**describe(suite, record, item), **sides, "rounds": len(pairs)}
                    in_cache = "yes" if record.in_cache() else "no"
                    results.append(self.ratios_file, {**row, **summary, "in_cache": in_cache})
                    lines.append(table_line(item, record.contest.unit_of(item), summary))
                if pairs and item != WALL_TIME:
                    ratios = self.ratios.setdefault((suite, len(record.contest.cpus)), [])
                    ratios.append(median(mine / theirs for mine, theirs in pairs))
                    held = self.quartiles_held.setdefault(suite, [])
                    held += record.quartiles_held(pairing.ours, item)
            if lines:
                heading = f"{title}: {pairing.ours.name} / {pairing.peer.name}"
                self.table += [f"{heading}, {record.device()}", *lines]
                if record.in_cache():
                    self.table.append("  in-cache: these are not the memory's figures")

    def summary_lines(self) -> Iterator[str]:
        for (suite, threads), ratios in self.ratios.items():
            if threads and len(ratios) >= LEAST_RATIOS_TO_SUMMARIZE:
                yield (
                    f"{suite}, threads {threads}: lowest ratio {min(ratios):.3f}, "
                    f"geometric mean {geometric_mean(ratios):.3f}"
                )
        for suite, held in self.quartiles_held.items():
            if held:
                yield (
                    f"{suite}: the quartiles of {sum(held)} of our {len(held)} rows "
                    "held the median of their rounds"
                )

    def finish(self) -> None:
        if self.table:
            print(f"\n{'':20}{'ours':>9}{'spread':>8}{'peer':>9}{'spread':>8}{'ratio':>8}  range")
            print(*self.table, "", *self.summary_lines(), f"Wrote {self.ratios_file}", sep="\n")
        for text in self.problems:
            print(f"FAILED {text}")


def describe(suite: str, record: Record, item: str) -> dict[str, object]:
    contest = record.contest
    return {
        "device": record.device(),
        "suite": suite,
        "contest": contest.name,
        "threads": len(contest.cpus) or None,
        "array_bytes": contest.array_bytes or None,
        "item": item,
        "unit": contest.unit_of(item),
        "statistic": None if item == WALL_TIME else contest.statistic,
    }


def summarize(pairs: Sequence[tuple[float, float]]) -> dict[str, float | None]:
    ours, peer = zip(*pairs, strict=True)
    ratios = [mine / theirs for mine, theirs in pairs]
    return {
        "value": median(ours),
        "spread_percent": spread_percent(ours),
        "peer_value": median(peer),
        "peer_spread_percent": spread_percent(peer),
        "ratio": median(ratios),
        "ratio_min": min(ratios),
        "ratio_max": max(ratios),
    }


def table_line(item: str, unit: str, summary: dict[str, float | None]) -> str:
    def side(prefix: str) -> str:
        spread = summary[f"{prefix}spread_percent"]
        return f"{summary[f'{prefix}value']:9.2f}" + (
            " " * 8 if spread is None else f"{spread:7.2f}%"
        )

    ratios = "{ratio:8.3f}  {ratio_min:.3f}-{ratio_max:.3f}".format_map(summary)
    return f"  {item:14}{unit:4}{side('')}{side('peer_')}{ratios}"
