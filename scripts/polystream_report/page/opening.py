"""The page's first words: the verdict, what it rests on, and the figures that matter most."""

from __future__ import annotations

import pandas as pd

from ..cases import is_plain_stream, natural_order, with_aspects
from ..errors import NotAResult, Status
from ..judge.fleet import Verdict
from ..outliers import not_judged
from ..reading.files import Results
from ..rows import JOB, has_finding
from ..schema import FINDINGS, findings_of_status, findings_that
from ..words import abridged, counted, figure
from .markup import bullets, element
from .verdict import contract_table, faulty_parts, grid

ENDINGS = {1: "ended with an error", 3: "could not measure all that was asked"}


def opening(results: Results, verdict: Verdict, tolerance: float, most_rows: int) -> str:
    rows = results.rows
    measured = int((rows["value"].notna() & (rows["scope"] != "window")).sum())
    verified = f"{counted(measured, 'row')} measured and verified"
    endings = [
        f"{document.path.name} {ENDINGS[document.exit_status]}."
        for document in results.documents
        if document.exit_status in ENDINGS
    ]
    # Without a floor, polystream notes a sick GPU and leaves the row ok.
    unmarked = rows.loc[(rows["status"] == "ok") & ~rows["is_total"], ["machine", "findings"]]
    has_warnings = has_finding(unmarked, *findings_of_status(4), *findings_that("spoils")).any()
    needs_care = endings or has_warnings or verdict.status != Status.OK
    level = "bad" if verdict.status == Status.SLOW else "caution" if needs_care else "good"
    headline, details = verdict.tally, [f"{verified}."]
    if len(verdict.nodes) == 1 and verdict.status == Status.OK:
        state = (
            "Incomplete" if endings else "Passes, with warnings" if has_warnings else "No faults"
        )
        headline, details = f"{state}: {verified}", []
    details += [_standards(verdict.standings, tolerance), *abridged(endings), *_findings(unmarked)]
    if skipped := int(((rows["status"] == "skipped") & (rows["scope"] == "job")).sum()):
        details.append(f"{counted(skipped, 'row')} skipped; the tables give each reason.")
    foreign = [fault for fault in results.left_out.values() if isinstance(fault, NotAResult)]
    details += abridged([f"Left out {fault}." for fault in foreign], 5)
    figures = "".join(
        f"<li>{element('strong', rate)}{element('span', meaning)}</li>"
        for rate, meaning in _headline_figures(rows, verdict.standings)
    )
    return (
        f'<section id="verdict" class="{level}">{element("h2", headline)}'
        f"{grid(verdict, most_rows)}{faulty_parts(verdict, rows, most_rows)}"
        f'{bullets(not_judged(verdict))}<div class="quiet">{bullets(details)}</div></section>'
        f'{contract_table(verdict)}<ul class="figures">{figures}</ul>'
    )


def _standards(table: pd.DataFrame, tolerance: float) -> str:
    said = "The floors are under Contract." if table["has_floor"].any() else "No floor was set."
    if not table["compared"].any():
        return f"No two processors of one model could be compared. {said}"
    widest = table.loc[table["compared"], "threshold"].max()
    wider = f", or up to {widest:.1f}% where their figures scatter" * int(widest > tolerance + 0.05)
    return f"A part must be within {tolerance:g}% of others of its model{wider}. {said}"


def _findings(rows: pd.DataFrame) -> list[str]:
    """Findings that fail no node. A sweep is meant to enter the cache, so that is left unsaid."""
    lines = []
    present = frozenset().union(*rows["findings"].unique())
    for code, finding in FINDINGS.items():
        if code in present and not finding["separates"]:
            found = rows.loc[has_finding(rows, code), "machine"]
            names = ", ".join(abridged(found.unique().tolist()))
            where = f" ({names})" if rows["machine"].nunique() > 1 else ""
            lines.append(
                f"{counted(len(found), 'row')} marked {code}: {finding['meaning']}{where}."
            )
    return lines


def _headline_figures(rows: pd.DataFrame, table: pd.DataFrame) -> list[tuple[str, str]]:
    """For each model of processor, a rate to its own memory and a line on what it is.

    Triad is the customary figure; without it, the first kernel stands in.
    """
    cases = with_aspects(rows[~rows["case"].duplicated()])
    plain = cases.loc[(cases["together"] == "") & is_plain_stream(cases), "case"]
    usable = table["case"].isin(plain) & (table["reach"] == "own") & (table["unit"] != "ns")
    usable &= table["value"].notna() & ~table["spoiled"] & (table["apart"] == "")
    alone = table.loc[usable, [*JOB, "kernel", "device", "on", "runner_kind", "peak_gbps", "value"]]
    alone["value"] = alone.groupby(JOB)["value"].transform("median")
    alone["part"] = alone["part"].where(alone["runner_kind"] == "gpu", "cpu")
    figures = []
    for _, ran in list(alone.groupby("device", sort=False))[:6]:
        kernel = min(set(ran["kernel"]), key=lambda name: (name != "triad", natural_order(name)))
        ran = ran[ran["kernel"] == kernel]
        by_processor = ran.sort_values("value").drop_duplicates(["machine", "part"], keep="last")
        middle = by_processor.iloc[(len(by_processor) - 1) // 2]
        words = [f"{kernel} on {middle['device'] or middle['on']}"]
        words += {"numa": ["one NUMA node"], "core": ["one core"]}.get(middle["runner_kind"], [])
        if len(by_processor) > 1:
            words.append(f"the middle one of {len(by_processor):,} processors")
        if middle["peak_gbps"] > 0:
            words.append(f"{100 * middle['value'] / middle['peak_gbps']:.0f}% of peak")
        figures.append((f"{figure(middle['value'])} GB/s", ", ".join(words)))
    return figures
