"""The spread across hosts: a dot for each processor, against its group's median."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ..cases import CASE_ASPECTS, shared, with_aspects
from ..fleet import PROCESSOR
from ..rows import group_ids
from ..words import counted, figure, plain, shortened
from .chart import ALARM, COLOURS, MARKERS, MUTED, Chart, axis_name
from .picture import Picture, groups, names_of, slug

MOST_CASES = 13
MOST_NAMED = len(MARKERS) - 1
GOLDEN_RATIO = 0.6180339887


def find_hosts(standings: pd.DataFrame) -> Iterator[Picture]:
    by_group = standings.groupby("case")
    spread = standings[(by_group["machine"].transform("nunique") > 1) & (standings["members"] > 0)]
    if spread.empty:
        return
    # Cases with an outlier come first, so that a limit on pictures never hides one.
    troubled = (spread["behind"] | (spread["failures"] > 0)).groupby(spread["case"])
    spread = spread.iloc[np.argsort(~troubled.transform("any").to_numpy(), kind="stable")]
    for model in groups(spread, ["device"]):
        name = slug("hosts", model["device"].iloc[0])
        for batch in groups(model, ["case"], MOST_CASES):
            yield Picture("hosts", name, "Spread across hosts", batch, _paint)


def _paint(picture: Picture) -> Chart:
    points = picture.points.assign(row=pd.factorize(picture.points["case"])[0])
    cases = _cases(points)
    processors = counted(len(points.drop_duplicates(PROCESSOR)), "processor")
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


def _cases(points: pd.DataFrame) -> pd.DataFrame:
    """One row for each group, with its places as general as the group's."""
    cases = points.drop_duplicates("case")
    places = cases["placement"].str.split(" ", n=3, expand=True)
    places.columns = pd.Index(["on", "joined", "from", "to"])
    count = places["joined"].str.count(r"\+") + 1
    places["joined"] = places["joined"].where(count == 1, count.astype(str))
    return with_aspects(cases.assign(**{name: places[name] for name in places.columns}))


def _case_names(cases: pd.DataFrame, points: pd.DataFrame) -> list[str]:
    absent = {
        "failed": (points["failures"] > 0).groupby(points["row"]).sum(),
        "skipped": (points["status"] == "skipped").groupby(points["row"]).sum(),
    }
    names = []
    for row, name in enumerate(names_of(cases, CASE_ASPECTS)):
        facts = [f"{figure(cases['standard'].iloc[row])} {cases['unit'].iloc[row]}"]
        facts += [f"{counts[row]} {status}" for status, counts in absent.items() if counts[row]]
        names.append(f"{axis_name(name)}\n{', '.join(facts)}".strip())
    return names


def _mark_outliers(chart: Chart, behind: pd.DataFrame) -> None:
    """Names go in the legend, where they cannot cover each other."""
    if behind.empty:
        return
    behind = behind.sort_values("x", kind="stable")
    places = group_ids(behind, PROCESSOR)
    for number, marker in enumerate([*MARKERS[1:], MARKERS[0]][: places.max() + 1]):
        rows = behind[places.clip(upper=MOST_NAMED) == number]
        name = f"{places.max() + 1 - MOST_NAMED:,} more"
        if number < MOST_NAMED:
            name = f"{shortened(plain(rows['machine'].iloc[0]), 30)} {plain(rows['on'].iloc[0])}"
        if name in chart.legend:  # ranks that each call their own GPU gpu0
            name += f" {plain(rows['pci_address'].iloc[0])}"
        chart.legend[name] = chart.axes.scatter(rows["x"], rows["y"], color=ALARM, marker=marker)
