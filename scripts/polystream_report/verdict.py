"""Which nodes fail and why: the one verdict that the page and `outliers` both give."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from .cases import CASE_ASPECTS, describe, with_aspects
from .errors import NotAResult, Status
from .fleet import PROCESSOR, standings
from .inventory import Lack, Node, inventory, lacking_memory, lacking_processors, like_nodes, parts
from .reading.files import Results
from .rows import Row, as_dicts, has_finding, is_total
from .schema import FINDINGS, KNOWN_KEYS
from .telemetry import explanation, usual_telemetry

UNMEASURED = [code for code, finding in FINDINGS.items() if finding["status"] == 3]
UNHEALTHY = [code for code, finding in FINDINGS.items() if finding["status"] == 4]
# A window belongs to its case, so scope does not count.
CASE = [key for key in KNOWN_KEYS if key not in ("scope", "elapsed_s", "on")]


class Fault(NamedTuple):
    """What is wrong with one part of a node, with its worst case if it has one."""

    machine: str
    on: str
    why: str
    pci_address: str = ""
    device: str = ""
    cases: str = ""
    worst_case: str = ""
    value: float = np.nan
    standard: float = np.nan
    unit: str = ""


class Verdict(NamedTuple):
    nodes: dict[str, Node]
    standings: pd.DataFrame
    faults: list[Fault]  # worst first
    unjudged: set[str]  # nodes that neither pass nor fail

    @property
    def status(self) -> Status:
        return (
            Status.SLOW if self.faults else Status.NOTHING_TO_JUDGE if self.unjudged else Status.OK
        )

    @property
    def tally(self) -> str:
        passing = len(self.nodes.keys() - {fault.machine for fault in self.faults} - self.unjudged)
        if len(self.nodes) == 1:
            return "The node passes" if passing else "The node fails"
        rest = f"; {len(self.unjudged):,} could not be judged" if self.unjudged else ""
        return f"{passing:,} of {len(self.nodes):,} nodes pass{rest}"


def judge(results: Results, tolerance: float) -> Verdict:
    rows, nodes = results.rows, inventory(results)
    table = standings(rows, tolerance)
    of_rows = _row_faults(rows, table)
    measured = set(rows.loc[rows["value"].notna(), "machine"].unique())
    # A failed or missing row says more than that its processor has no figure.
    explained = {fault.machine for fault in of_rows if np.isnan(fault.value)}
    lacking = [
        *_idle_nodes(rows[rows["machine"].isin(nodes.keys() - measured - explained)]),
        *(lack for lack in _nodes_left_out(results) if lack.machine not in measured),
    ]
    for like in like_nodes(node for node in nodes.values() if node.name in measured):
        lacking += [lack for lack in lacking_processors(like) if lack.machine not in explained]
        lacking += lacking_memory(like)
    nodes |= {lack.machine: Node(lack.machine) for lack in lacking if lack.machine not in nodes}
    faults = [*(Fault(*lack) for lack in lacking), *of_rows]
    return Verdict(nodes, table, faults, _unjudged(table) - {fault.machine for fault in faults})


def _unjudged(table: pd.DataFrame) -> set[str]:
    """Nodes with a processor of which no rate met a floor or was compared, though other nodes have
    its model. It was busy, ran other cases or fewer threads, or its group is too scattered."""
    rates = table[(table["unit"] != "ns") & (table["value"].notna() | table["spoiled"])]
    rates = rates[rates.groupby("device")["machine"].transform("nunique") > 1]
    held = rates["judged"] | rates["has_floor"]
    any_held = held.groupby([rates["machine"], parts(rates)]).transform("any")
    return set(rates.loc[~any_held.astype(bool), "machine"])


def is_marked(rows: pd.DataFrame) -> pd.Series[bool]:
    """The rows that polystream itself holds against their node.

    An older release noted a sick GPU and still called the row ok, even in a health check.
    """
    sick = rows["older"] & has_finding(rows, *UNHEALTHY)
    return rows["status"].isin(["failed", "slow"]) | has_finding(rows, *UNMEASURED) | sick


def _row_faults(rows: pd.DataFrame, table: pd.DataFrame) -> list[Fault]:
    marked = rows[is_marked(rows) & (rows["on"] != "all-ranks")]
    # A total only repeats a fault of one of its jobs.
    totals = is_total(marked)
    marked = marked[~(totals & marked["machine"].isin(marked.loc[~totals, "machine"]))]
    marked = marked.assign(passed=marked["status"] != "failed", standard=np.nan)
    marked = marked.sort_values(["passed", "value"], na_position="first")
    # Rows without a figure are the worst, then outliers by their shortfall, then marked rows.
    marked["shortfall"] = np.where(marked["value"].isna(), np.inf, 0)
    behind = table[table["behind"]]
    bad = pd.concat([part for part in (marked, behind) if len(part)] or [marked], ignore_index=True)
    if bad.empty:
        return []
    worst = bad.sort_values("shortfall", ascending=False, kind="stable").drop_duplicates(PROCESSOR)
    causes = {_processor(row): _cause(row) for row in as_dicts(marked.drop_duplicates(PROCESSOR))}
    usual = usual_telemetry(table[table["case"].isin(behind["case"])]) if len(behind) else {}
    bad_cases, cases = _case_counts(bad), _case_counts(rows[rows["machine"].isin(worst["machine"])])
    described = describe(with_aspects(worst), [aspect for aspect in CASE_ASPECTS if aspect != "on"])
    faults = []
    for row, case in zip(as_dicts(worst), described):
        processor = _processor(row)
        why = [causes[processor]] if processor in causes else []
        if row["standard"] > 0:
            why += explanation(row, usual[row["case"]], said="".join(why))
        unknown = "cause unknown"
        if row["sm_mhz"] > 0:
            unknown += ": its clocks, temperature and settings look normal"
        faults.append(
            Fault(
                why="; ".join(why) or unknown,
                cases=f"{bad_cases[processor]} of {cases[processor]}",
                worst_case=case if row["kernel"] else "",
                **{name: row[name] for name in Fault._fields if name in row},
            )
        )
    return faults


def _processor(row: Row) -> tuple[str, ...]:
    return tuple(row[name] for name in PROCESSOR)


def _case_counts(rows: pd.DataFrame) -> Counter[tuple[str, ...]]:
    return Counter(map(_processor, as_dicts(rows.drop_duplicates([*PROCESSOR, *CASE])[PROCESSOR])))


def _cause(row: Row) -> str:
    codes = [code for code in row["findings"].split() if code in UNMEASURED + UNHEALTHY]
    words = row["notes"] or "; ".join(FINDINGS[code]["meaning"] for code in codes)
    return ": ".join(filter(None, [row["status"] if row["status"] != "ok" else "", words]))


def _idle_nodes(rows: pd.DataFrame) -> Iterator[Lack]:
    for row in as_dicts(rows.drop_duplicates("machine")):
        yield Lack(row["machine"], "", ": ".join(filter(None, ["measured nothing", row["notes"]])))


def _nodes_left_out(results: Results) -> Iterator[Lack]:
    """A file without rows stands for its node: the host that it names, or else its own name."""
    hosts = {run.path: run.machine.host for run in results.runs}
    machines = dict(results.rows[["host", "machine"]].drop_duplicates().to_numpy()) if hosts else {}
    stems = Counter(path.stem for path in [*results.files, *results.left_out])
    for path, fault in results.left_out.items():
        if not isinstance(fault, NotAResult):
            name = hosts.get(path) or (path.stem if stems[path.stem] == 1 else path.parent.name)
            cause = str(fault).replace(str(path), path.name)
            yield Lack(machines.get(name, name), "", f"has no results: {cause}")
