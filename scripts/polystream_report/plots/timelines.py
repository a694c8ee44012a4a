"""Rate, temperature and clocks against time: a burn-in's windows, or the runs of several days."""

from __future__ import annotations

from collections.abc import Iterator

import pandas as pd
from matplotlib.lines import Line2D

from ..cases import others, shared, with_aspects
from ..rows import JOB, group_ids, is_load
from ..words import counted, date, plain, shortened
from .chart import ALARM, COLOURS, MUTED, Chart
from .picture import QUANTITIES, Picture, groups, names_of, slug

# What differs between the lines of one picture.
LINE_ASPECTS = ["machine", "label", "on", "memory", "together", "beside", "elapsed_s"]
TELEMETRY = {
    "Temperature (°C)": {"temperature_c": "solid"},
    "Clocks (MHz)": {"sm_mhz": "solid", "memory_mhz": "dashed"},
}
TIME_UNITS = [("days", 86400), ("hours", 3600), ("minutes", 60), ("seconds", 1)]
# Of more lines than there are colours, one is named only if it loses this share of its best window.
NOTABLE_FALL = 0.05
# Two days are a before and an after.
FEWEST_DAYS = 3


def find_timelines(rows: pd.DataFrame) -> Iterator[Picture]:
    windows = rows[(rows["scope"] == "window") & ~rows["is_total"]]
    windows = windows.assign(elapsed=windows["elapsed_s_number"], series=windows["run"])
    yield from _pictures("burn-in", "Burn-in: {} against time", windows)
    days = rows["timestamp"] // 86400
    if days.nunique() >= FEWEST_DAYS:
        daily = days.groupby(group_ids(rows, JOB)).transform("nunique") >= FEWEST_DAYS
        runs = rows[daily & (rows["scope"] == "job") & ~is_load(rows) & (rows["kernel"] != "")]
        runs = runs.assign(elapsed=runs["timestamp"] - runs["timestamp"].min(), series=0, label="")
        yield from _pictures("trend", "Trend: {} from day to day", runs.dropna(subset="elapsed"))


def _pictures(kind: str, title: str, rows: pd.DataFrame) -> Iterator[Picture]:
    rows = with_aspects(rows).sort_values("elapsed", kind="stable")
    for case in groups(rows, ["device", "reach", *others(*LINE_ASPECTS)]):
        first = case.iloc[0]
        reach = first["reach"] * (first["reach"] != "own")
        name = slug(kind, first["kernel"], first["runner_kind"], reach * (kind == "trend"))
        yield Picture(kind, name, title.format(f"{first['kernel']} {reach}".strip()), case, _paint)


def _paint(picture: Picture) -> Chart:
    points = _with_lines(picture.points)
    panels = {QUANTITIES[points["unit"].iloc[0]]: {"value": "solid"}}
    panels |= {
        name: drawn for name, drawn in TELEMETRY.items() if points[list(drawn)].count().any()
    }
    hosts = points["machine"].nunique()
    subject = counted(hosts, "host") if hosts > 1 else points["machine"].iloc[0]
    hardware = shortened(plain(f"{subject} · {points['device'].iloc[0]}"), 200)
    caption = [hardware, shared(points, others("machine", "kernel", "elapsed_s"))]
    chart = picture.chart(caption, 1.3 + 1.4 * len(panels), len(panels))
    unit, seconds = next(
        (u for u in TIME_UNITS if points["elapsed"].max() >= 2 * u[1]), TIME_UNITS[-1]
    )
    points = points.assign(x=points["elapsed"] / seconds)
    colours = _colours(points)
    rest = points[~points["line"].isin(list(colours))]
    # The other lines are one path, with a gap after each: a fleet has thousands.
    gaps = rest.drop_duplicates("line")[["line"]]
    rest = pd.concat([rest, gaps]).sort_values("line", kind="stable")
    for axes, (quantity, drawn) in zip(chart.panels, panels.items()):
        for column, style in drawn.items():
            many = len(rest) > 5000
            axes.plot(
                rest["x"], rest[column], color=MUTED, ls=style, lw=0.6, alpha=0.5, rasterized=many
            )
            for number, colour in colours.items():
                line = points[points["line"] == number]
                axes.plot(
                    line["x"], line[column], color=colour, ls=style, marker="." * (len(line) < 40)
                )
        axes.set_ylabel(quantity)
        axes.set_ylim(0, 1.08 * points[list(drawn)].fillna(0).to_numpy().max() or 1)
        axes.grid(axis="y")
    is_trend = picture.kind == "trend"
    start = points["timestamp"].iloc[0] - points["elapsed"].iloc[0]
    since = f" since {date(start, '%Y-%m-%d %H:%M UTC')}" if is_trend else ""
    chart.panels[-1].set(xlabel=f"Time ({unit}{since})", xlim=(0, None))
    for number, colour in colours.items():
        if name := points.loc[points["line"] == number, "name"].iloc[0]:
            chart.legend[name + "′" * (name in chart.legend)] = Line2D([], [], color=colour)
    if len(gaps):
        others_name = counted(len(gaps), "other processor" if colours else "processor")
        chart.legend[others_name] = Line2D([], [], color=MUTED, lw=0.6)
    _mark_faults(chart, points)
    chart.notes = [
        f"Each point is one {'run' if is_trend else 'window'}, at the time when it ended."
    ]
    if "Clocks (MHz)" in panels:
        chart.notes.append("The SM clock is solid, and the memory clock dashed.")
    return chart


def _with_lines(points: pd.DataFrame) -> pd.DataFrame:
    """Numbers and names the lines: one for each job in a `series`."""
    points = points.assign(line=group_ids(points, ["series", *JOB]))
    firsts = points.drop_duplicates("line")
    hosts = firsts["machine"] if firsts["machine"].nunique() > 1 else [""] * len(firsts)
    names = {
        line: f"{shortened(plain(host), 30)} {name.removeprefix('on ')}".strip()
        for line, host, name in zip(
            firsts["line"], hosts, names_of(firsts, ["label", "on", "memory"])
        )
    }
    return points.assign(name=points["line"].map(names))


def _colours(points: pd.DataFrame) -> dict[int, str]:
    """A colour for every line or, of too many, for those that fall furthest."""
    values = points.groupby("line")["value"]
    fall = (1 - values.min() / values.max()).fillna(0)
    if len(fall) > len(COLOURS):
        fall += points["status"].isin(["slow", "failed"]).groupby(points["line"]).any()
        fall = fall[fall > NOTABLE_FALL].nlargest(len(COLOURS) - 1)
    return dict(zip(fall.index, COLOURS))


def _mark_faults(chart: Chart, points: pd.DataFrame) -> None:
    slow, failed = (points[points["status"] == status] for status in ("slow", "failed"))
    if len(slow):
        chart.legend["slow"] = chart.axes.scatter(
            slow["x"], slow["value"], 24, ALARM, marker="x", zorder=3
        )
    if len(failed):
        chart.mark_stripes("failed", failed["x"].unique().tolist())
