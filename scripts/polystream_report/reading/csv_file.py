"""Reads CSV results: titles, headers, empty rows and rows, in any number of joined files."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterable, Iterator
from operator import itemgetter
from pathlib import Path

from polystream_report.columns import COLUMNS, POSITION
from polystream_report.errors import ReportError
from polystream_report.reading.block import BLOCK_ROWS, Block, check_columns, check_version
from polystream_report.reading.cells import shown_decimal_marks
from polystream_report.reading.csv_records import SEPARATORS, Record, records

VERSION = re.compile(r"\s*\d{1,3}([.,]\d+)?\s*")
FRACTIONS = itemgetter(POSITION["seconds"], POSITION["gbps"], POSITION["spread_percent"])


class Section:
    """One header and the rows under it."""

    def __init__(self, path: Path, header: Record) -> None:
        self.path = path
        self.header_line = header.line
        self.separator = max(SEPARATORS, key=header.text.count)
        names = [re.sub("[ -]", "_", cell.strip().lower()) for cell in self.split(header)]
        self.names = names
        self.version_at = names.index("format_version") if "format_version" in names else 0
        # A column that the file lacks reads the empty cell added to the end of each row.
        self.pick = itemgetter(*(names.index(name) if name in names else -1 for name in COLUMNS))
        self.version = ""
        self.block = Block(path, "line")

    def split(self, record: Record) -> list[str]:
        if '"' not in record.text:
            return record.text.split(self.separator)
        try:
            return next(csv.reader([record.text], delimiter=self.separator, skipinitialspace=True))
        except csv.Error as error:
            raise ReportError(f"{self.path}: line {record.line}: {error}") from error

    def add(self, record: Record) -> bool:
        """Takes the record if it is a result row."""
        cells = self.split(record)
        if len(cells) <= self.version_at or not VERSION.fullmatch(cells[self.version_at]):
            return False
        if cells[self.version_at] != self.version:
            self.check_format(cells[self.version_at], record)
        if len(cells) != len(self.names) or record.text.count('"') % 2:
            self.fit(cells, record)
        if "'" in record.text:
            cells = [cell.removeprefix("'") for cell in cells]
        cells.append("")
        self.block.rows.append(self.pick(cells))
        self.block.positions.append(record.line)
        return True

    def check_format(self, version: str, record: Record) -> None:
        # The version comes first: it is the reason when a later format has other columns.
        check_version(float(version.replace(",", ".")), f"{self.path}: line {record.line}")
        where = f"{self.path}: line {self.header_line}"
        check_columns(self.names, where)
        for name in COLUMNS:
            if self.names.count(name) > 1:
                raise ReportError(f"{where}: the column {name} appears twice")
        self.version = version

    def fit(self, cells: list[str], record: Record) -> None:
        """Spreadsheets add and drop empty cells at the end of a row; all else is damage."""
        width = len(self.names)
        where = f"{self.path}: line {record.line}"
        if any(cell.strip() for cell in cells[width:]):
            raise ReportError(
                f"{where}: {len(cells)} cells under a header of {width}; two rows ran together, "
                "or a cell holds the separator without quotes"
            )
        only_trimmed = record.ended and len(cells) > self.names.index("status")
        if (len(cells) < width and not only_trimmed) or record.text.count('"') % 2:
            raise ReportError(f"{where}: the row is cut off, at cell {len(cells)} of {width}")
        cells.extend([""] * (width - len(cells)))

    def take_block(self) -> Block:
        block, self.block = self.block, Block(self.path, "line")
        marks = shown_decimal_marks(cell for row in block.rows for cell in FRACTIONS(row))
        if not marks and self.separator == ",":
            marks = {"."}
        block.decimal_mark = marks.pop() if len(marks) == 1 else ""
        return block


def read_csv(path: Path, lines: Iterable[str]) -> Iterator[Block]:
    section: Section | None = None
    stray: Record | None = None  # a title if a header follows, otherwise a fault
    for record in records(lines):
        if record.is_header:
            if section:
                yield section.take_block()
            section, stray = Section(path, record), None
            if not record.ended:
                raise ReportError(f"{path}: line {record.line}: the file is cut off in its header")
        elif not record.text.strip(SEPARATORS + '" '):
            continue
        elif section is None or not section.add(record):
            stray = stray or record
        elif stray:
            break
        elif len(section.block.rows) == BLOCK_ROWS:
            yield section.take_block()
    if section is None:
        raise ReportError(
            f"{path}: not a polystream result: no header with format_version and kernel "
            "(write results with --format csv or json)"
        )
    if stray:
        raise ReportError(f"{path}: line {stray.line}: not a result row: {stray.text[:40]!r}")
    yield section.take_block()
