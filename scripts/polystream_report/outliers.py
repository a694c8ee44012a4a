"""The verdict as a table: a line for each faulty part, with its cause and its worst case."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from .cases import CASE_ASPECTS, describe, with_aspects
from .errors import NothingToJudge, Status
from .judge.fleet import Verdict
from .judge.run import Part
from .judge.telemetry import explanation, usual_telemetry
from .rows import as_dicts
from .tables import Column, Report
from .words import abridged, counted, figure, percent

# With one of these, polystream found the row's rate too low.
TOO_SLOW = frozenset(["under-floor", "under-like", "under-peak", "under-link", "slower-than-like"])


class Line(NamedTuple):
    part: Part
    why: str
    worst_case: str = ""
    value: float = math.nan
    standard: float = math.nan
    unit: str = ""
    kernel: str = ""

    @property
    def difference(self) -> float:
        return 100 * (self.value / self.standard - 1)


def lines(parts: Sequence[Part], rows: pd.DataFrame, table: pd.DataFrame) -> list[Line]:
    """A part whose rates are normal, as with ECC errors, has no worst case."""
    worst = {
        number: row
        for number, part in enumerate(parts)
        for row in reversed(part.evidence)
        if row["behind"] or row["missed"] or row["status"] == "failed" or row["findings"] & TOO_SLOW
    }
    found = [Line(part, part.cause) for part in parts]
    whole = with_aspects(rows.loc[[row["row"] for row in worst.values()]])
    cases = describe(whole, [aspect for aspect in CASE_ASPECTS if aspect != "on"])
    groups = table[table["group"].isin([row["group"] for row in worst.values() if row["behind"]])]
    usual = usual_telemetry(rows, groups.set_index("row")["group"])
    for (number, row), cells, case in zip(worst.items(), as_dicts(whole), cases):
        part, standard = parts[number], row["standard"] if row["behind"] else math.nan
        # polystream's own words give the cause already.
        is_ours = row["behind"] and row["status"] == "ok" and row["cause"] == part.cause
        more = explanation(cells, usual[row["group"]]) if is_ours else []
        # A link is named from its runner's side, which need not be the part that is blamed.
        case += f", on {row['on']}" if row["on"] != part.name else ""
        case += f", rank {cells['rank']}" if cells["rank_number"] > 0 else ""
        why = "; ".join([part.cause, *more])
        found[number] = Line(part, why, case, row["value"], standard, row["unit"], row["kernel"])
    return found


def outlier_report(verdict: Verdict, rows: pd.DataFrame) -> Report:
    table, found = verdict.standings, lines(verdict.faults, rows, verdict.standings)
    judged = (table["compared"] | table["has_floor"]).any()
    has_verdicts = (rows["scope"] == "part").any() or (rows["preset"] == "health").any()
    if verdict.status == Status.OK and not (judged or has_verdicts or any(verdict.contract)):
        raise NothingToJudge(
            "nothing to judge: no case was measured on two or more processors of the same model\n"
            "give the results of more nodes or --min-gbps, or use 'polystream-report compare'"
        )
    nodes = [node.hardware for node in verdict.nodes.values()]
    processors = counted(sum(len(node.gpus) + bool(node.cpu) for node in nodes), "processor")
    count = counted(len(found), "outlier") if found else "No outliers"
    summary = [f"{count} among {processors} on {counted(len(nodes), 'machine')}."]
    summary += [f"{verdict.tally}.", *not_judged(verdict)]
    fixed = [part for node in verdict.nodes.values() for part in node.fixed]
    summary += [f"Fixed: {full_name(part)}: {part.cause}." for part in fixed]
    return Report("", _columns(found), summary)


def full_name(part: Part) -> str:
    return f"{part.machine} {part.name}".strip()


def not_judged(verdict: Verdict) -> list[str]:
    """A line for a node's parts that are unknown for one reason, and for what was let off."""
    names = defaultdict(list)
    for part in verdict.parts:
        if part.verdict == "unknown" and not part.is_implied:
            names[part.machine, part.cause].append(part.name)
    said = [
        f"Unknown: {' '.join([machine, ', '.join(parts)]).strip()}: {cause}."
        for (machine, cause), parts in names.items()
    ]
    table = verdict.standings
    held = set(table.loc[table["compared"] | table["has_floor"], "machine"])
    lone = [
        name for name, node in verdict.nodes.items() if node.outcome == "pass" and name not in held
    ]
    if lone and len(verdict.nodes) > 1:
        said.append(f"Compared with nothing, and held to no floor: {', '.join(abridged(lone))}.")
    return abridged(said, 40) + [
        f"Taken to be built that way, as so many are: {', '.join(abridged(nodes))}: {cause}."
        for cause, nodes in verdict.built_so.items()
    ]


def _columns(found: list[Line]) -> list[Column]:
    parts = [line.part for line in found]
    bad = [len({row["case"] for row in part.evidence}) for part in parts]
    return [
        Column("machine", [part.machine for part in parts]),
        Column("on", [part.name for part in parts]),
        Column("PCI address", [part.pci_address for part in parts]),
        Column("device", [part.device for part in parts]),
        Column("cases", [f"{n} of {part.cases}" if n else "" for n, part in zip(bad, parts)]),
        Column("worst case", [line.worst_case for line in found], remark=True),
        Column("measured", [figure(line.value) for line in found], numeric=True),
        Column("group", [figure(line.standard) for line in found], numeric=True),
        Column("unit", [line.unit if line.value > 0 else "" for line in found]),
        Column("difference", [percent(line.difference, "+") for line in found], numeric=True),
        Column("why", [line.why for line in found], remark=True),
        Column("UUID", [part.uuid for part in parts], remark=True),
        Column("verdict", [part.verdict for part in parts]),
        Column("history", [part.history for part in parts]),
    ]
