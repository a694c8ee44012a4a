"""The spread across hosts: a dot for each processor, against its group's median."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import pandas as pd

from ..cases import CASE_ASPECTS, shared, with_aspects
from ..judge.fleet import Verdict
from ..rows import group_ids
from ..words import counted, figure, plain, shortened
from .chart import ALARM, COLOURS, MARKERS, MUTED, Chart, axis_name
from .picture import Picture, groups, names_of, slug

PROCESSOR = ["machine", "nth_rank", "part"]
MOST_CASES = 13
MOST_NAMED = len(MARKERS) - 1
GOLDEN_RATIO = 0.6180339887


def find_hosts(rows: pd.DataFrame, verdict: Verdict) -> Iterator[Picture]:
    standings = verdict.standings
    spread = standings[standings["current"] & standings["standard"].notna()]
    spread = spread[spread.groupby("group")["machine"].transform("nunique") > 1]
    if spread.empty:
        return
    # A slow link is named after the part that is blamed, which need not be its runner.
    names = [plain(f"{shortened(part.machine, 30)} {part.name}") for part in verdict.faults]
    repeats = Counter(names)  # ranks may each call their own GPU gpu0
    blamed = {
        row["row"]: name + f" {plain(part.pci_address)}" * (repeats[name] > 1)
        for part, name in zip(verdict.faults, names)
        for row in part.evidence
    }
    spread = spread.assign(blamed=spread["row"].map(blamed))
    spread["behind"] &= spread["blamed"].notna()
    # Cases with an outlier come first, so that a limit on pictures never hides one.
    troubled = (spread["behind"] | (spread["status"] == "failed")).groupby(spread["group"])
    spread = spread.iloc[np.argsort(~troubled.transform("any").to_numpy(), kind="stable")]
    for model in groups(spread, ["device"]):
        name = slug("hosts", model["device"].iloc[0])
        for batch in groups(model, ["group"], MOST_CASES):
            yield Picture("hosts", name, "Spread across hosts", batch, _paint, rows)


def _paint(picture: Picture) -> Chart:
    cases = _cases(picture.points, picture.context)
    points = picture.points.assign(row=group_ids(picture.points, ["group"]))
    # Rows on `cpu` and on its NUMA nodes are of the same processors.
    kinds = points.drop_duplicates(PROCESSOR)["runner_kind"]
    processors = counted(int(kinds.value_counts().max()), "processor")
    hosts = counted(points["machine"].nunique(), "host")
    hardware = plain(f"{points['device'].iloc[0]} · {processors} on {hosts}")
    names = _case_names(cases, points)
    pitch = 0.1 + 0.18 * max(2, *(name.count("\n") + 1 for name in names))
    chart = picture.chart([hardware, shared(cases, CASE_ASPECTS)], 0.9 + pitch * len(cases))
    axes = chart.axes
    scatter = (np.arange(len(points)) * GOLDEN_RATIO % 1 - 0.5) * 0.6
    points = points.assign(x=-points["shortfall"], y=points["row"] + scatter)
    healthy = points[~points["behind"]]
    many = len(healthy) > 50 * len(cases)
    size, alpha = (7, 0.35) if many else (22, 0.8)
    axes.scatter(healthy["x"], healthy["y"], size, COLOURS[0], alpha=alpha, lw=0, rasterized=many)
    _mark_outliers(chart, points[points["behind"]])
    axes.axvline(0, color=MUTED, linewidth=1)
    left, right = axes.get_xlim()
    axes.set(xlim=(min(left, -5), max(right, 5)), ylim=(len(cases) - 0.5, -0.5))
    axes.set_yticks(range(len(cases)), names)
    axes.tick_params(axis="y", length=0)
    axes.set_xlabel("Worse or better than the median (%)")
    axes.grid(axis="x")
    chart.notes = ["Each dot is one processor. The median is under each case's name."]
    return chart


def _cases(points: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """One row for each group, with its places as general as the group's."""
    firsts = points.drop_duplicates("group")
    cases = rows.loc[firsts["row"]].assign(standard=firsts["standard"].to_numpy())
    general, kinds = cases["interchangeable"], cases["runner_kind"]
    for name in ("from", "to", "joined", "on"):
        cases[name] = cases[name].mask(general & (cases[name] == cases["on"]), kinds)
    return with_aspects(cases)


def _case_names(cases: pd.DataFrame, points: pd.DataFrame) -> list[str]:
    absent = pd.crosstab(points["row"], points["status"]).filter(["failed", "skipped"])
    names = []
    for row, name in enumerate(names_of(cases, CASE_ASPECTS)):
        facts = [f"{figure(cases['standard'].iloc[row])} {cases['unit'].iloc[row]}"]
        facts += [f"{count} {status}" for status, count in absent.loc[row].items() if count]
        names.append(f"{axis_name(name)}\n{', '.join(facts)}".strip())
    return names


def _mark_outliers(chart: Chart, behind: pd.DataFrame) -> None:
    """Names go in the legend, where they cannot cover each other."""
    if behind.empty:
        return
    behind = behind.sort_values("x", kind="stable")
    places = group_ids(behind, ["blamed"])
    for number, marker in enumerate([*MARKERS[1:], MARKERS[0]][: places.max() + 1]):
        rows = behind[places.clip(upper=MOST_NAMED) == number]
        more = f"{places.max() + 1 - MOST_NAMED:,} more"
        name = rows["blamed"].iloc[0] if number < MOST_NAMED else more
        chart.legend[name] = chart.axes.scatter(rows["x"], rows["y"], color=ALARM, marker=marker)
