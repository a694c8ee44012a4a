"""A table of text, written for a terminal, a ticket or a spreadsheet."""

import csv
import io
import re
from collections.abc import Sequence
from typing import NamedTuple

from .words import plain

FORMULA_START = tuple("=+-@'\t\r")
MARKUP = re.compile(r"[\\`*_\[\]<>|&~$#@!]|(?<=\w):(?=[/\w])")


class Column(NamedTuple):
    name: str
    cells: Sequence[str]
    numeric: bool = False
    remark: bool = False  # long text, which a terminal gets on a line under its row
    marked: Sequence[bool] = ()  # the cells that the page makes stand out


class Report(NamedTuple):
    heading: str
    columns: Sequence[Column]
    summary: Sequence[str]


def filled(columns: Sequence[Column]) -> list[Column]:
    return [column for column in columns if any(column.cells)]


def as_text(report: Report) -> str:
    columns = filled(report.columns)
    padded = []
    for column in (column for column in columns if not column.remark):
        cells = [column.name, *map(plain, column.cells)]
        width = max(map(len, cells))
        padded.append([(str.rjust if column.numeric else str.ljust)(c, width) for c in cells])
    lines = ["  ".join(cells).rstrip() for cells in zip(*padded)]
    for column in (column for column in columns if column.remark):
        for number, cell in enumerate(column.cells, start=1):
            lines[number] += f"\n    {column.name}: {plain(cell)}" if cell else ""
    table = "\n".join(lines)
    return _paragraphs(plain(report.heading), table, "\n".join(map(plain, report.summary)))


def as_markdown(report: Report) -> str:
    columns = [
        [column.name, "--:", *column.cells]
        if column.numeric
        else [column.name, "---", *map(_unmarked, column.cells)]
        for column in filled(report.columns)
    ]
    table = "\n".join(f"| {' | '.join(cells)} |" for cells in zip(*columns))
    return _paragraphs(*map(_unmarked, report.summary), _unmarked(report.heading), table)


def as_csv(report: Report) -> str:
    """Every column, filled or not, and no prose."""
    columns = [
        [cell.strip("+%") for cell in column.cells]
        if column.numeric
        else [f"'{cell}" if cell.startswith(FORMULA_START) else cell for cell in column.cells]
        for column in report.columns
    ]
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(column.name for column in report.columns)
    writer.writerows(zip(*columns))
    return text.getvalue()


def _unmarked(text: str) -> str:
    return MARKUP.sub(r"\\\g<0>", plain(text))


def _paragraphs(*paragraphs: str) -> str:
    return "\n\n".join(filter(None, paragraphs)) + "\n"


WRITERS = {"table": as_text, "markdown": as_markdown, "csv": as_csv}
