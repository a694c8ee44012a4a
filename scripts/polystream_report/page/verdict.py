"""The page's first screen: a grid of nodes by parts, the faulty parts, and the contract."""

from __future__ import annotations

from collections.abc import Iterator
from statistics import median
from typing import NamedTuple

import pandas as pd

from ..cases import natural_order
from ..judge.contract import ANY_KIND, KINDS
from ..judge.fleet import Verdict
from ..judge.node import Node
from ..judge.run import VERDICTS, Part
from ..outliers import Line, full_name, lines
from ..tables import Column
from ..words import abridged, counted, figure, shortened
from .markup import element, table, text

# Of more nodes than fit a screen, only those that do not pass are drawn.
MOST_IN_GRID = 128


def grid(verdict: Verdict, most: int) -> str:
    nodes = list(verdict.nodes.values())
    note = "Numbers are GPUs, n0 is numa0, c is the CPU, and • is several parts or the node."
    if len(nodes) > MOST_IN_GRID:
        nodes = [node for node in nodes if node.outcome != "pass"][:most]
        note += f" Only {counted(len(nodes), 'node')} that did not pass are shown."
    key = "".join(f"{element('i', '', word)} {word} " for word in reversed(VERDICTS))
    longest = max((len(node.hardware.name) for node in nodes), default=0)
    width = "narrow" if longest <= 5 else "medium" if longest <= 12 else "wide"
    drawn = "".join(map(_node, nodes))
    return (
        f'<div class="grid {width}">{drawn}</div><p class="key quiet">{key}· {text(note)}</p>'
        * bool(nodes)
    )


def _node(node: Node) -> str:
    def order(part: Part) -> tuple[object, ...]:
        label = _label(part)
        return label == "•", bool(part.pci_address), natural_order(part.name), part.pci_address

    cells = []
    for part in sorted(node.parts.values(), key=order):
        about = f"{full_name(part)}: {part.verdict}" + f", {part.cause}" * (part.verdict != "ok")
        cells.append(f'<i class="{part.verdict}" title="{text(about)}">{text(_label(part))}</i>')
    name = element("b", shortened(node.hardware.name, 24))
    return f'<div class="{node.outcome}">{name}<span>{"".join(cells)}</span></div>'


def _label(part: Part) -> str:
    short = part.name.removeprefix("gpu").replace("numa", "n").replace("cpu", "c")
    return short if 0 < len(short) <= 3 else "•"


def faulty_parts(verdict: Verdict, rows: pd.DataFrame, most: int) -> str:
    parts = [*verdict.faults, *(part for node in verdict.nodes.values() for part in node.fixed)]
    if not parts:
        return ""
    found = lines(parts[:most], rows, verdict.standings)
    states = [line.part.history for line in found]
    columns = [
        Column("node", [line.part.machine for line in found]),
        Column("part", [line.part.name for line in found]),
        Column("state", states, marked=[state != "fixed" for state in states]),
        Column("UUID or address", [line.part.uuid or line.part.pci_address for line in found]),
        Column("cause", [line.why for line in found]),
        Column("figure", [_figure(line) for line in found]),
    ]
    history = [part.history for part in parts]
    counts = [f"{history.count(word):,} {word}" for word in ("fixed", "still failing", "new")]
    notes = [f"Since the earlier runs: {', '.join(counts)}."] * any(history)
    notes += [f"The first {most:,} of {len(parts):,}; --max-rows shows more."] * (len(parts) > most)
    said = element("p", " ".join(notes)) if notes else ""
    return f'<div id="faults">{said}{table("Faulty parts", columns)}</div>'


def _figure(line: Line) -> str:
    if not line.value > 0:
        return ""
    side = "over" if line.difference > 0 else "under"
    against = f", {abs(line.difference):.0f}% {side} {figure(line.standard)}" * (line.standard > 0)
    return f"{line.kernel} {figure(line.value)} {line.unit}{against}"


class Clause(NamedTuple):
    name: str
    required: str
    minimum: str
    median: str
    failed: list[str]


def contract_table(verdict: Verdict) -> str:
    clauses = [*_counts(verdict), *_floors(verdict)]
    if not clauses:
        return ""
    failed = [", ".join(abridged(each.failed, 20)) for each in clauses]
    columns = [
        Column("clause", [each.name for each in clauses]),
        Column("required", [each.required for each in clauses], numeric=True),
        Column("minimum", [each.minimum for each in clauses], numeric=True),
        Column("median", [each.median for each in clauses], numeric=True),
        Column("failed", [who or "none" for who in failed], marked=list(map(bool, failed))),
    ]
    return f'<section id="contract"><h2>Contract</h2>{table("Contract", columns)}</section>'


def _counts(verdict: Verdict) -> Iterator[Clause]:
    contract, count = verdict.contract, len(verdict.nodes)
    if contract.nodes:
        absent = [f"{contract.nodes - count:,} gave no file"] * (count < contract.nodes)
        yield Clause("nodes", f"{contract.nodes:,}", f"{count:,}", "", absent)
    if contract.gpus and count:
        gpus = {name: len(node.hardware.gpus) for name, node in verdict.nodes.items()}
        short = [name for name in gpus if gpus[name] < contract.gpus]
        found = str(min(gpus.values())), f"{median(gpus.values()):g}"
        yield Clause("GPUs on each node", str(contract.gpus), *found, short)


def _floors(verdict: Verdict) -> Iterator[Clause]:
    """Those of the contract, then those that were given when measuring."""
    rates, faults = verdict.standings, verdict.faults
    rates = rates[rates["current"] & rates["has_floor"] & (rates["unit"] != "ns")]
    for column, asked in (("required", verdict.contract.floors), ("floor_gbps", {})):
        for kind in [*KINDS, ANY_KIND]:
            held = rates.loc[(rates[column] > 0) & (rates["kind"] == kind), [column, "value"]]
            floors = [*held[column].unique()] or [asked[name] for name in asked if name == kind]
            failed = [
                full_name(part)
                for part in faults
                if (kind in asked and part.key == f"{kind} floor")
                or any(row["kind"] == kind and row["value"] < row[column] for row in part.evidence)
            ]
            if floors:
                required = " to ".join(dict.fromkeys([figure(min(floors)), figure(max(floors))]))
                found = figure(held["value"].min()), figure(held["value"].median())
                yield Clause(f"GB/s of {KINDS.get(kind, 'other jobs')}", required, *found, failed)
