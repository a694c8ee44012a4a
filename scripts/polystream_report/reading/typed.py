"""Blocks of text cells into a typed table, converting each distinct cell once."""

import sys
from collections.abc import Sequence

import numpy as np
import pandas as pd

from polystream_report.columns import COLUMNS, MEASURED, Kind
from polystream_report.errors import ReportError
from polystream_report.reading.block import Block
from polystream_report.reading.cells import convert


def typed_table(blocks: Sequence[Block]) -> pd.DataFrame:
    """The blocks share a decimal mark, and hold at least one row between them."""
    cells_by_column = zip(*(row for block in blocks for row in block.rows))
    arrays = {}
    for name, cells in zip(COLUMNS, cells_by_column):
        values = {}
        for cell in dict.fromkeys(cells):
            try:
                value = convert(name, cell, blocks[0].decimal_mark)
            except ValueError as error:
                where = _where(blocks, cells.index(cell))
                raise ReportError(f"{where}: {name} {cell[:40]!r} {error}") from error
            values[cell] = sys.intern(value) if isinstance(value, str) else value
        dtype = float if COLUMNS[name] is Kind.NUMBER else object
        arrays[name] = np.array([values[cell] for cell in cells], dtype=dtype)
    table = pd.DataFrame(arrays)
    _check_figures(table, blocks)
    return table


def _check_figures(table: pd.DataFrame, blocks: Sequence[Block]) -> None:
    measured = table["status"].isin(MEASURED)
    is_latency = table["kernel"] == "latency"
    needed = {
        "gbps": measured & ~is_latency,
        "link_gbps": measured & ~is_latency & table["link_gbps"].notna(),
        "latency_ns": measured & is_latency & (table["scope"] != "total"),
    }
    for name, rows in needed.items():
        lacking = np.flatnonzero(rows & ~(table[name] > 0))
        if lacking.size:
            where = _where(blocks, int(lacking[0]))
            raise ReportError(f"{where}: the row was measured, but its {name} is not above zero")


def _where(blocks: Sequence[Block], index: int) -> str:
    for block in blocks:
        if index < len(block.rows):
            break
        index -= len(block.rows)
    return block.where(index)
