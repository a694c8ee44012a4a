"""The page's first words: whether anything is wrong, and the figures that matter most."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from ..cases import natural_order
from ..reading.files import Results
from ..reading.records import Run
from ..rows import as_dicts, comparable, has_finding
from ..schema import FINDINGS, findings_that
from ..words import abridged, counted, figure

SIGNALLED = 128
ENDINGS = {1: "ended with an error", 3: "could not measure all that was asked"}


class Verdict(NamedTuple):
    level: str  # good, caution or bad
    headline: str
    details: list[str]


def judge(rows: pd.DataFrame, outliers: pd.DataFrame, results: Results) -> Verdict:
    statuses = rows["status"].value_counts()
    measured = int(rows["value"].notna().sum())
    faults = [
        (statuses.get("failed", 0), "row", "failed"),
        (statuses.get("slow", 0), "row", "fell under a floor"),
        ((outliers["failures"] == 0).sum(), "processor", "fell behind like ones"),
    ]
    problems = [f"{counted(int(count), noun)} {what}" for count, noun, what in faults if count]
    cautions = [
        f"{counted(count, 'row')} {code}: {finding['meaning']}."
        for code, finding in FINDINGS.items()
        if not finding["separates"] and (count := int(has_finding(rows, code).sum()))
    ]
    endings = _endings(results.runs)
    left_out = abridged([f"Left out {fault}." for fault in results.left_out.values()], 10)
    details = [*endings, *left_out, *cautions]
    if skipped := int(statuses.get("skipped", 0)):
        details.append(f"{counted(skipped, 'row')} skipped; the tables give each reason.")
    verified = f"{counted(measured, 'row')} measured and verified"
    if problems:
        return Verdict("bad", "; ".join(problems), [f"{verified}.", *details])
    if not measured:
        return Verdict("bad", "Nothing was measured", details)
    if endings or has_finding(rows, *findings_that("spoils")).any():
        return Verdict("caution", f"Incomplete: {verified}", details)
    return Verdict("good", f"No faults: {verified}", details)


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


def headline_figures(rows: pd.DataFrame) -> list[tuple[str, str]]:
    """For each model of processor, a rate to its own memory and a line on what it is.

    `rows` has its aspects. Triad is the customary figure; without it, the first kernel stands in.
    """
    alone = rows[(rows["memory"] == "") & (rows["company"] == "") & (rows["wide_stride"] == "")]
    alone = alone[alone["value"].notna() & (alone["unit"] != "ns")]
    alone = comparable(alone)
    # A CPU's NUMA nodes and ranks are parts of it, not more processors.
    alone["processor"] = alone["pci_address"] + alone["on"].where(alone["on"].str[:3] == "gpu", "")
    usable = alone[alone["value"].notna() & (alone["apart"] == "")]
    figures = []
    for device, ran in list(usable.groupby("device", sort=False))[:6]:
        kernel = min(set(ran["kernel"]), key=lambda name: (name != "triad", natural_order(name)))
        ran = ran[ran["kernel"] == kernel]
        by_processor = ran.loc[ran.groupby(["machine", "processor"])["value"].idxmax()]
        middle = as_dicts(by_processor.sort_values("value"))[(len(by_processor) - 1) // 2]
        words = [f"best {kernel} on {middle['device'] or middle['on']}"]
        same = alone[(alone["device"] == device) & (alone["kernel"] == kernel)]
        if same["value"].max() > ran["value"].max():
            words.append("beyond the cache")
        if len(by_processor) > 1:
            words.append(f"median of {len(by_processor):,}")
        if middle["peak_gbps"] > 0:
            words.append(f"{100 * middle['value'] / middle['peak_gbps']:.0f}% of peak")
        figures.append((f"{figure(middle['value'])} GB/s", ", ".join(words)))
    return figures
