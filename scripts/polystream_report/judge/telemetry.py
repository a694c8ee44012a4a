"""Says how a slow processor's telemetry differs from its group's."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import pandas as pd

from ..rows import Row, as_dicts
from ..words import byte_size


class Gauge(NamedTuple):
    column: str
    name: str
    show: Callable[[float], str]
    telling: Callable[[float, float], bool]  # of the processor's value and its group's


def _lower(value: float, usual: float) -> bool:
    return value < 0.98 * usual


GAUGES = [
    Gauge("memory_mhz", "memory clock", "{:.0f} MHz".format, _lower),
    Gauge("sm_mhz", "SM clock", "{:.0f} MHz".format, _lower),
    Gauge("temperature_c", "temperature", "{:.0f} C".format, lambda it, usual: it >= usual + 10),
    Gauge("power_w", "power", "{:.0f} W".format, lambda it, usual: abs(it - usual) > 0.15 * usual),
    Gauge("pcie_gen", "PCIe generation", "{:.0f}".format, _lower),
    Gauge("pcie_width", "PCIe width", "x{:.0f}".format, _lower),
    Gauge("ecc_errors", "ECC errors", "{:.0f}".format, lambda it, usual: it > usual),
    Gauge("page_bytes", "pages of", byte_size, _lower),
]
SETTINGS = {
    "throttle_reasons": "throttled by",
    "ecc": "ECC",
    "driver": "driver",
    "version": "polystream",
}


def usual_telemetry(rows: pd.DataFrame, groups: pd.Series[int]) -> dict[int, Row]:
    """For each group, the median of each gauge and the commonest of each setting."""
    gauges = [gauge.column for gauge in GAUGES]
    table = rows.loc[groups.index, [*gauges, *SETTINGS]].assign(group=groups)
    usual = table.groupby("group")[gauges].median()
    for column in SETTINGS:
        counts = table.groupby(["group", column]).size().sort_values(kind="stable")
        commonest = counts.index.to_frame(index=False).groupby("group").last()
        usual[column] = commonest[column]
    return dict(zip(usual.index.tolist(), as_dicts(usual)))


def explanation(row: Row, usual: Row) -> list[str]:
    causes = [
        f"{name} {row[column]} (usually {usual[column] or 'none'})"
        for column, name in SETTINGS.items()
        if row[column] and row[column] != usual[column]
    ]
    for gauge in GAUGES:
        value, typical = row[gauge.column], usual[gauge.column]
        if gauge.telling(value, typical):
            causes.append(f"{gauge.name} {gauge.show(value)} (usually {gauge.show(typical)})")
    return [*causes, row["notes"]] if row["notes"] else causes
