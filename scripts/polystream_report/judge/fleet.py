"""Gives every node its verdict: its own, and that of similar nodes and of the contract."""

from __future__ import annotations

from collections import Counter, defaultdict
from itertools import groupby, product
from operator import itemgetter
from statistics import median_high
from typing import NamedTuple

import pandas as pd

from ..cases import describe, natural_order, with_aspects
from ..errors import NotAResult, Status
from ..reading.files import Results
from ..rows import as_dicts, group_ids, has_finding
from ..schema import SIMILAR
from ..words import counted
from .contract import ANY_KIND, KINDS, Contract, with_floors
from .inventory import Hardware, Usual, inventory, shortages, usual_hardware
from .node import Node
from .run import FAILING, UNFINISHED, Part, Run
from .similar import JUDGED, standings

NO_CONTRACT = Contract()


class Verdict(NamedTuple):
    nodes: dict[str, Node]
    standings: pd.DataFrame
    contract: Contract
    built_so: dict[str, list[str]]  # the nodes that are let off each shortage

    @property
    def parts(self) -> list[Part]:
        return [part for node in self.nodes.values() for part in node.parts.values()]

    @property
    def faults(self) -> list[Part]:
        return [part for part in self.parts if part.verdict in FAILING]

    @property
    def status(self) -> Status:
        outcomes = {node.outcome for node in self.nodes.values()}
        if "fail" in outcomes or len(self.nodes) < self.contract.nodes:
            return Status.SLOW
        return Status.OK if outcomes == {"pass"} else Status.NOTHING_TO_JUDGE

    @property
    def tally(self) -> str:
        count = Counter(node.outcome for node in self.nodes.values())
        expected = max(len(self.nodes), self.contract.nodes)
        if expected == len(self.nodes) == 1:
            said = {"pass": "passes", "fail": "fails", "unknown": "could not be judged"}
            return f"The node {said[next(iter(count))]}"
        rest = {"could not be judged": count["unknown"], "gave no file": expected - len(self.nodes)}
        others = "".join(f"; {number:,} {what}" for what, number in rest.items() if number)
        return f"{count['pass']:,} of {expected:,} nodes pass{others}"


def judge(
    results: Results,
    tolerance: float = 100 * SIMILAR["least_shortfall"],
    contract: Contract = NO_CONTRACT,
) -> Verdict:
    rows = results.rows
    table = with_floors(standings(rows, tolerance), rows, contract)
    nodes = {name: Node(hardware) for name, hardware in inventory(results).items()}
    moved = _moved(rows)
    usual = usual_hardware(node.hardware for name, node in nodes.items() if name not in moved)
    for name, of_node in groupby(as_dicts(_evidence(rows, table)), itemgetter("machine")):
        runs = [Run(list(of_run)) for _, of_run in groupby(of_node, itemgetter("run"))]
        nodes[name].follow(runs, usual.get(name))
    _add_silent_nodes(nodes, results)
    _hold_to_contract(nodes, table, contract)
    _require_usual_rates(nodes, rows, table, usual)
    in_order = {name: nodes[name] for name in sorted(nodes, key=natural_order)}
    verdict = Verdict(in_order, table, contract, _built_so(in_order, table, usual))
    for part in verdict.faults if any(node.ran_again for node in nodes.values()) else ():
        part.history = part.history or "still failing"
    return verdict


def _built_so(
    nodes: dict[str, Node], table: pd.DataFrame, usual: dict[str, Usual]
) -> dict[str, list[str]]:
    lower_peak = set(table.loc[table["built_so"] & table["current"], "machine"])
    found = defaultdict(list)
    for name in (name for name in nodes if name in usual and nodes[name].outcome != "fail"):
        causes = {cause for *_, cause in shortages(nodes[name].hardware.has, usual[name].at_best)}
        for cause in sorted(causes) or ["a lower peak than similar nodes"] * (name in lower_peak):
            found[cause].append(name)
    return found


def _evidence(rows: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    """The standings, the part rows, and whatever else polystream marked, by machine and run."""
    marked = rows["status"].isin(["slow", "failed"]) | (rows["verdict"] != "")
    # A burn-in that was killed has only windows to show for it.
    unfinished = ~rows["finished"] & ~rows.duplicated(["run", "case"])
    wanted = (marked | unfinished) & (rows["on"] != "all-ranks") & ~rows.index.isin(table["row"])
    flags = dict.fromkeys(table.select_dtypes(bool).columns.difference(JUDGED), False)
    others = rows.loc[wanted, JUDGED].assign(row=rows.index[wanted], **flags)
    found = pd.concat([each for each in (table, others) if len(each)] or [table], ignore_index=True)
    found = found.reindex(columns=table.columns)
    seconds = rows[["elapsed_s_number", "time_s"]].groupby(rows["run"]).max().max(axis=1)
    found["burn_in_s"] = found["run"].map(seconds).fillna(0)
    return found.sort_values(["machine", "run"], kind="stable")


def _moved(rows: pd.DataFrame) -> set[str]:
    """The nodes that each ran some of one file's cases, because its job was resumed elsewhere."""
    several = group_ids(rows, ["machine"]).groupby(rows["file"]).transform("nunique") > 1
    jobs = rows.loc[several & (rows["scope"] == "job"), ["file", "machine", "case", "rank"]]
    jobs = jobs[~has_finding(rows.loc[jobs.index, ["findings"]], "cut-short")].drop_duplicates()
    together = jobs.duplicated(["file", "case"]) | (jobs["rank"] != "0")
    return set(jobs.loc[~together.groupby(jobs["file"]).transform("any").astype(bool), "machine"])


def _add_silent_nodes(nodes: dict[str, Node], results: Results) -> None:
    """A file without rows stands for its node: the host that it names, or else its own name."""
    rows = results.rows
    measured = set(rows.loc[rows["value"].notna(), "machine"].unique())
    for row in as_dicts(rows.loc[~rows["machine"].isin(measured), ["machine", "notes"]]):
        node = nodes.get(row["machine"])
        if node and node.outcome != "fail" and UNFINISHED not in node.parts:
            node.add("", "missing", ": ".join(filter(None, ["measured nothing", row["notes"]])))
    documents = {document.path: document for document in results.documents}
    machines = dict(rows[["host", "machine"]].drop_duplicates().to_numpy()) if documents else {}
    stems = Counter(path.stem for path in [*results.files, *results.left_out])
    for path, fault in results.left_out.items():
        document = documents.get(path)
        name = document.machine.host if document else ""
        name = machines.get(name, name) or (
            path.stem if stems[path.stem] == 1 else path.parent.name
        )
        if not isinstance(fault, NotAResult) and name not in measured:
            node = nodes.setdefault(name, Node(Hardware(name)))
            if document and document.was_stopped:
                node.add(UNFINISHED, "unknown", UNFINISHED)
            else:
                cause = str(fault).replace(str(path), path.name)
                node.add("", "missing", f"has no results: {cause}")


def _hold_to_contract(nodes: dict[str, Node], table: pd.DataFrame, contract: Contract) -> None:
    rates = table.loc[table["required"].notna(), ["machine", "kind", "part"]].drop_duplicates()
    held = defaultdict(set)
    for name, kind, part in rates.to_numpy():
        held[name, kind].add(part)
        held[name, ANY_KIND].add(part)
    for name, node in nodes.items():
        if UNFINISHED in node.parts or "" in node.parts:
            continue
        gpus = len(node.hardware.gpus)
        missing = sum(part.verdict == "missing" for part in node.parts.values())
        if gpus + missing < contract.gpus:
            cause = f"{counted(gpus, 'GPU')} measured, where {contract.gpus} are required"
            node.add("gpus", "missing", cause)
        sound = {
            key for key, part in node.parts.items() if part.pci_address and part.verdict == "ok"
        }
        for kind in contract.floors:
            each_gpu = kind not in ("cpu", ANY_KIND)
            if not held[name, kind] or (each_gpu and sound - held[name, kind]):
                what = KINDS.get(kind, "any job") + " for each GPU" * bool(held[name, kind])
                node.add(f"{kind} floor", "missing", f"has no rate of {what} to hold to its floor")


def _require_usual_rates(
    nodes: dict[str, Node], rows: pd.DataFrame, table: pd.DataFrame, usual: dict[str, Usual]
) -> None:
    """A rate that half of the similar nodes have must be there, and be compared or have a floor."""
    rates = table[["machine", "rate", "part", "row"]].assign(
        held=table["compared"] | table["has_floor"]
    )
    is_rate = (table["unit"] != "ns") & table["value"].notna() & (table["rate"] >= 0)
    # One busy GPU spoils all the links that were loaded together with its own.
    passing = [name for name, node in nodes.items() if node.outcome == "pass"]
    rates = rates[table["current"] & is_rate & (~table["crowded"] | table["machine"].isin(passing))]
    parts = rates.groupby(["machine", "rate", "part"])["held"].any().groupby(["machine", "rate"])
    counts: dict[str, dict[int, tuple[int, int]]] = defaultdict(dict)
    for row in as_dicts(parts.agg(["size", "sum"]).reset_index()):
        counts[row["machine"]][row["rate"]] = row["size"], row["sum"]
    similar = defaultdict(list)
    for name in (name for name in usual if nodes[name].outcome != "fail"):
        similar[usual[name].kind, len(nodes[name].hardware.gpus)].append(name)
    spoiled = set(table[table["current"] & table["spoiled"]].set_index(["machine", "rate"]).index)
    lacking: dict[str, tuple[int, str]] = {}
    for names in similar.values():
        have = defaultdict(list)
        for rate, (measured, _) in (item for name in names for item in counts[name].items()):
            have[rate].append(measured)
        wanted = {rate: median_high(n) for rate, n in have.items() if 2 * len(n) >= len(names)}
        for name, rate in product((n for n in names if nodes[n].outcome == "pass"), wanted):
            measured, held = counts[name].get(rate, (0, 0))
            if held < wanted[rate] and len(have[rate]) > bool(measured):
                state = "is absent" if measured < wanted[rate] else "was judged by nothing"
                state = "was disturbed" if (name, rate) in spoiled else state
                lacking.setdefault(name, (rate, f"a rate that similar nodes have {state}"))
    examples = rates.groupby("rate")["row"].first().loc[[rate for rate, _ in lacking.values()]]
    cases = describe(with_aspects(rows.loc[examples]), ["kernel", "backend", "memory", "together"])
    for (name, (_, cause)), case in zip(lacking.items(), cases):
        nodes[name].add("rate", "unknown", f"{cause} ({case})")
