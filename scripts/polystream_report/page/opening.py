"""The page's first words: which nodes pass, by what threshold, and the figures that matter most."""

from collections import defaultdict
from collections.abc import Sequence

import pandas as pd

from ..cases import is_plain_stream, natural_order, with_aspects
from ..errors import NotAResult
from ..inventory import parts
from ..outliers import not_judged, noted
from ..reading.files import Results
from ..reading.records import Run
from ..rows import comparable, has_finding, is_total, why_spoiled
from ..schema import FINDINGS, KEYS, findings_that
from ..verdict import UNHEALTHY, UNMEASURED, Fault, Verdict, is_marked
from ..words import abridged, counted, figure
from .markup import bullets, element, terms

HEADLINE_COLUMNS = [*KEYS, "machine", "device", "pci_address", "findings", "unit", "over_link"]
HEADLINE_COLUMNS += ["value", "gbps", "spread_percent", "peak_gbps"]
SIGNALLED = 128
ENDINGS = {1: "ended with an error", 3: "could not measure all that was asked"}


def opening(results: Results, verdict: Verdict, tolerance: float) -> str:
    rows = results.rows
    cases = rows.loc[rows["scope"] != "window", HEADLINE_COLUMNS]
    verified = f"{counted(int(cases['value'].notna().sum()), 'row')} measured and verified"
    endings = _endings(results.runs)
    if cases.empty:
        endings.append(
            "The burn-in did not finish: it has rows for its windows, but no final result."
        )
    # Without a floor, polystream notes a sick GPU and leaves the row ok.
    doubtful = has_finding(rows, *UNHEALTHY, *findings_that("spoils")).any()
    in_doubt = endings or doubtful or verdict.unjudged
    level = "bad" if verdict.faults else "caution" if in_doubt else "good"
    headline = verdict.tally
    details = [f"{verified}."]
    if len(verdict.nodes) == 1 and not verdict.faults:
        state = "Incomplete" if endings else "Passes, with warnings" if doubtful else "No faults"
        headline, details = f"{state}: {verified}", []
    details += [
        *endings,
        *noted(verdict),
        *_findings(rows.loc[~is_total(rows) & ~is_marked(rows), ["machine", "findings"]]),
    ]
    if len(verdict.nodes) > 1:
        details += not_judged(verdict)
    elif skipped := int((rows["status"] == "skipped").sum()):
        details.append(f"{counted(skipped, 'row')} skipped; the tables give each reason.")
    foreign = [fault for fault in results.left_out.values() if isinstance(fault, NotAResult)]
    details += abridged([f"Left out {fault}." for fault in foreign], 5)
    figures = "".join(
        f"<li>{element('strong', rate)}{element('span', meaning)}</li>"
        for rate, meaning in _headline_figures(cases)
    )
    return (
        f'<section id="verdict" class="{level}">{element("h2", headline)}'
        f"{element('p', _threshold(rows, verdict, tolerance))}{_failing_nodes(verdict)}"
        f'<div class="quiet">{bullets(details)}</div></section><ul class="figures">{figures}</ul>'
    )


def _threshold(rows: pd.DataFrame, verdict: Verdict, tolerance: float) -> str:
    floors = []
    for device, held in rows[(rows["floor_gbps"] > 0) & ~is_total(rows)].groupby("device"):
        shares = (100 * held["floor_gbps"] / held["peak_gbps"]).round(1)
        if shares.notna().all() and shares.nunique() == 1:
            floors.append(f"{shares.max():g}% of peak for {device}")
        else:
            ends = dict.fromkeys(map(figure, (held["floor_gbps"].min(), held["floor_gbps"].max())))
            floors.append(f"{' to '.join(ends)} GB/s for {device}")
    limits = [f"a floor of {', '.join(abridged(floors, 6))}"] if floors else []
    judged = verdict.standings[verdict.standings["judged"]]
    if len(judged):
        limits.append(f"within {tolerance:g}% of other processors of the same model")
    if len(wider := judged[judged["limit"] > tolerance]):
        limits[-1] += (
            f", widened to as much as {wider['limit'].max():.1f}% in "
            f"{counted(wider['case'].nunique(), 'case')} where their figures scatter more"
        )
    if not limits and (why := why_spoiled(rows)):
        return f"Speed was not judged: {why}."
    if not limits and verdict.standings["scattered"].any():
        return "Speed was not judged: no floor applied, and like processors differ too much."
    if not limits:
        return (
            "Speed was not judged: no floor applied, and no two processors of one model ran the "
            "same case."
        )
    return f"Threshold: {'; and '.join(limits)}.{'' if floors else ' No floor was set.'}"


def _failing_nodes(verdict: Verdict) -> str:
    causes = defaultdict(list)
    for fault in verdict.faults:
        causes[fault.machine].append(_in_words(fault))
    return terms(((name, abridged(lines, 8)) for name, lines in causes.items()), "failing")


def _in_words(fault: Fault) -> str:
    part = f"{fault.on} at {fault.pci_address}" if fault.pci_address else fault.on
    facts = [f"{figure(fault.value)} {fault.unit}"] if fault.value > 0 else []
    if fault.standard > 0:
        change = 100 * (fault.value / fault.standard - 1)
        side = "over" if change > 0 else "under"
        facts.append(f"{abs(change):.1f}% {side} the {figure(fault.standard)} usual for its model")
    case = f"({fault.worst_case})" if fault.worst_case else ""
    words = "; ".join(filter(None, [", ".join(facts), fault.why]))
    return ": ".join(filter(None, [part, f"{words} {case}".strip()]))


def _findings(rows: pd.DataFrame) -> list[str]:
    """Findings that fail no node. A sweep is meant to enter the cache, so that is left unsaid."""
    lines = []
    present = set(" ".join(rows["findings"].unique()).split())
    for code, finding in FINDINGS.items():
        if code in present and not finding["separates"] and code not in UNMEASURED:
            found = rows.loc[has_finding(rows, code), "machine"]
            names = ", ".join(abridged(found.unique().tolist()))
            where = f" ({names})" if rows["machine"].nunique() > 1 else ""
            lines.append(
                f"{counted(len(found), 'row')} marked {code}: {finding['meaning']}{where}."
            )
    return lines


def _endings(runs: Sequence[Run]) -> list[str]:
    files: dict[str, list[str]] = {}
    for run in runs:
        ending = ENDINGS.get(run.exit_status)
        if run.exit_status > SIGNALLED:
            ending = f"stopped early, on signal {run.exit_status - SIGNALLED}"
        if ending:
            files.setdefault(ending, []).append(run.path.name)
    return [
        f"{counted(len(names), 'run')} {ending} ({', '.join(abridged(names))})."
        for ending, names in files.items()
    ]


def _headline_figures(rows: pd.DataFrame) -> list[tuple[str, str]]:
    """For each model of processor, a rate to its own memory and a line on what it is.

    Triad is the customary figure; without it, the first kernel stands in.
    """
    if rows.empty:
        return []
    rows = with_aspects(rows)
    alone = rows[(rows["memory"] == "") & (rows["company"] == "") & is_plain_stream(rows)]
    alone = alone[alone["value"].notna() & (alone["unit"] != "ns")]
    alone = comparable(alone)
    alone["part"] = parts(alone)
    usable = alone[alone["value"].notna() & (alone["apart"] == "")]
    figures = []
    for device, ran in list(usable.groupby("device", sort=False))[:6]:
        kernel = min(set(ran["kernel"]), key=lambda name: (name != "triad", natural_order(name)))
        ran = ran[ran["kernel"] == kernel]
        by_processor = ran.sort_values("value").drop_duplicates(["machine", "part"], keep="last")
        middle = by_processor.iloc[(len(by_processor) - 1) // 2]
        words = [f"{kernel} on {middle['device'] or middle['on']}"]
        same = alone[(alone["device"] == device) & (alone["kernel"] == kernel)]
        if same["value"].max() > ran["value"].max():
            words.append("beyond the cache")
        if len(by_processor) > 1:
            words.append(f"the middle one of {len(by_processor):,} processors")
        if middle["peak_gbps"] > 0:
            words.append(f"{100 * middle['value'] / middle['peak_gbps']:.0f}% of peak")
        figures.append((f"{figure(middle['value'])} GB/s", ", ".join(words)))
    return figures
