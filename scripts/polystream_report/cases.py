"""Describes what rows measured, in a few words: what they share and what sets each apart."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from functools import partial

import pandas as pd

from .rows import Row, as_dicts, group_ids
from .schema import COLUMNS, KERNELS, KEYS
from .words import byte_size, counted, plain, short_place, shortened

PLACEMENT = ["scope", "on", "joined", "from", "to", "both_ways", "reach"]
DENSE_STRIDE = {"double": "8", "float": "4"}
# The key columns that are said in the schema's words.
OPTIONS = [key for key in KEYS if key not in (*PLACEMENT, "kernel", "size", "stride", "threads")]


def _option_phrase(name: str, value: str) -> str:
    template: str = COLUMNS[name]["phrase"] or f"{name} %s"
    return re.sub(r"^(1 \w+)s$", r"\1", template % value)


# Each aspect of a case, in the order that it is said, and how a value of it is said.
PHRASES: dict[str, Callable[[str], str]] = {
    "machine": lambda name: shortened(name, 30),
    "label": lambda label: f"“{shortened(plain(label), 40)}”",
    "kernel": str,
    "backend": lambda backend: f"{backend} memory",
    "on": lambda place: f"on {short_place(place)}",
    "memory": str,
    "together": str,
    "type": str,
    "size": lambda size: byte_size(int(size)) if size.isdecimal() else f"size {size.upper()}",
    "random": lambda granule: (
        f"random {byte_size(int(granule)) if granule.isdecimal() else granule}"
    ),
    "wide_stride": lambda stride: f"stride {stride} B",
    "threads": lambda count: counted(int(count), "thread") if count.isdecimal() else count,
    "load": lambda kernel: f"{kernel} load",
    "elapsed_s": lambda seconds: f"window ending at {seconds} s",
}
PHRASES |= {name: partial(_option_phrase, name) for name in OPTIONS if name not in PHRASES}
ASPECTS = list(PHRASES)
CASE_ASPECTS = [aspect for aspect in ASPECTS if aspect not in ("machine", "label")]


def with_aspects(rows: pd.DataFrame) -> pd.DataFrame:
    """Adds aspects that, unlike their columns, do not change with the kernel or the type.

    `memory` is empty for a processor's own memory, `together` for a job that ran alone, and
    `wide_stride` for a dense one.
    """
    # A row with no figure is named as it would be with one.
    placements = rows[PLACEMENT].assign(summed=rows["value"].notna() & ~rows["over_link"])
    ids = group_ids(placements, [*PLACEMENT, "summed"]).to_numpy()
    distinct = list(as_dicts(placements.drop_duplicates()))
    memory = pd.Series([_memory(row) for row in distinct], dtype=object)
    together = pd.Series([_together(row) for row in distinct], dtype=object)
    return rows.assign(
        memory=pd.Series(memory.to_numpy()[ids], rows.index, dtype=object),
        together=pd.Series(together.to_numpy()[ids], rows.index, dtype=object),
        wide_stride=rows["stride"].mask(rows["stride"] == rows["type"].map(DENSE_STRIDE), ""),
    )


def _memory(row: Row) -> str:
    source, target = short_place(row["from"]), short_place(row["to"])
    if row["reach"] == "own":
        return ""
    if source and target and source != target:
        return f"{source}→{target}"
    return f"in {source or target}"


def _together(row: Row) -> str:
    both_ways = row["both_ways"] == "yes"
    if row["scope"] != "total":
        among = (
            f"among {short_place(row['joined'])}" if row["joined"] not in ("", row["on"]) else ""
        )
        return f"{'both ways' * both_ways} {among}".strip()
    if row["summed"] or not (both_ways or _memory(row)):
        return "both ways total" if both_ways else "total"
    # The figure of a total over links is not a sum of its jobs.
    return "both ways, busier direction" if both_ways else "all jobs, busiest link"


def is_plain_stream(rows: pd.DataFrame) -> pd.Series[bool]:
    """Rows that go through their arrays as STREAM does: densely, in order and at full speed."""
    return (rows[["wide_stride", "random", "load", "launch"]] == "").all(axis=1)


def others(*aspects: str) -> list[str]:
    return [name for name in ASPECTS if name not in aspects]


def varying(rows: pd.DataFrame, aspects: Iterable[str] = ASPECTS) -> list[str]:
    return [aspect for aspect in aspects if rows[aspect].nunique() > 1]


def describe(rows: pd.DataFrame, aspects: Iterable[str] = ASPECTS) -> list[str]:
    """Each row's case, in terms of `aspects` alone."""
    columns = []
    for aspect in aspects:
        values = rows[aspect].tolist()
        said = {value: _phrase(aspect, value) for value in set(values)}
        columns.append([said[value] for value in values])
    if not columns:
        return [""] * len(rows)
    return [", ".join(filter(None, phrases)) for phrases in zip(*columns)]


def shared(rows: pd.DataFrame, aspects: Iterable[str] = ASPECTS) -> str:
    """What all the rows have in common."""
    constant = [aspect for aspect in aspects if rows[aspect].nunique() == 1]
    return "".join(describe(rows.head(1), constant))


def _phrase(aspect: str, value: str) -> str:
    return "" if value in ("", "auto") else plain(PHRASES[aspect](value))


def natural_order(text: str) -> list[tuple[int, int, str]]:
    """A sort key: kernels in their list's order, and gpu2 before gpu10."""
    if text in KERNELS:
        return [(0, list(KERNELS).index(text), "")]
    return [
        (1, int(piece), "") if piece.isdecimal() else (2, 0, piece)
        for piece in re.findall(r"\d{1,18}|\D+", text)
    ]
