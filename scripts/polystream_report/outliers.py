"""The verdict as a table: each faulty part of a node, with its worst case."""

from .errors import NothingToJudge
from .fleet import PROCESSOR
from .inventory import parts
from .rows import as_dicts, why_spoiled
from .tables import Column, Report
from .verdict import Fault, Verdict
from .words import abridged, counted, figure, percent


def outlier_report(verdict: Verdict) -> Report:
    table, faults = verdict.standings, verdict.faults
    if not faults and not (table["judged"] | table["scattered"] | table["has_floor"]).any():
        raise NothingToJudge(
            f"nothing to judge: {why_spoiled(table)}"
            if table["spoiled"].any()
            else "nothing to judge: no case was measured on two or more processors of the same "
            "model\ngive the results of more nodes, or use 'polystream-report compare OLD NEW'"
        )
    found = counted(len(faults), "outlier") if faults else "No outliers"
    processors = counted(len(set(zip(table["machine"], parts(table)))), "processor")
    summary = [f"{found} among {processors} on {counted(len(verdict.nodes), 'machine')}."]
    if faults or len(verdict.nodes) > 1 or table["has_floor"].any():
        summary.append(f"{verdict.tally}.")
    return Report("", _columns(faults), [*summary, *noted(verdict), *not_judged(verdict)])


def not_judged(verdict: Verdict) -> list[str]:
    table = verdict.standings
    lines = []
    alone = table["value"].notna() & (table["members"] == 1) & ~table["has_floor"]
    for reason, rows in {
        "that no other processor of the same model ran with the same options and threads": alone,
        "whose groups differ too much to tell what is normal (set a floor)": table["scattered"],
        "measured under conditions that spoil the figure": table["spoiled"],
        "that polystream skipped": table["status"] == "skipped",
    }.items():
        if rows.any():
            names = ", ".join(abridged(table.loc[rows, "machine"].unique().tolist()))
            lines.append(f"Not judged: {counted(int(rows.sum()), 'row')} {reason}, from {names}.")
    return lines


def noted(verdict: Verdict) -> list[str]:
    table = verdict.standings
    failing = {(fault.machine, fault.on) for fault in verdict.faults}
    worst = table[table["noted"]].sort_values("shortfall", ascending=False)
    lines = [
        f"Noted: {row['machine']} {row['on']} is {row['shortfall']:.0f}% worse in {row['kernel']} "
        f"than others of its model, but passes its health check"
        f"{row['notes'] and ': ' + row['notes']}."
        for row in as_dicts(worst.drop_duplicates(PROCESSOR))
        if (row["machine"], row["on"]) not in failing
    ]
    return abridged(lines, 8)


def _columns(faults: list[Fault]) -> list[Column]:
    differences = [percent(100 * (fault.value / fault.standard - 1), "+") for fault in faults]
    return [
        Column("machine", [fault.machine for fault in faults]),
        Column("on", [fault.on for fault in faults]),
        Column("PCI address", [fault.pci_address for fault in faults]),
        Column("device", [fault.device for fault in faults]),
        Column("cases", [fault.cases for fault in faults]),
        Column("worst case", [fault.worst_case for fault in faults], remark=True),
        Column("measured", [figure(fault.value) for fault in faults], numeric=True),
        Column("group", [figure(fault.standard) for fault in faults], numeric=True),
        Column("unit", [fault.unit if fault.value > 0 else "" for fault in faults]),
        Column("difference", differences, numeric=True),
        Column("why", [fault.why for fault in faults], remark=True),
    ]
