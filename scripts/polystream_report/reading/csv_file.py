"""Reads CSV results: titles, headers, rows and footers, in any number of joined files."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from operator import itemgetter
from pathlib import Path

from ..errors import NotAResult, ReportError
from .records import ABSENT, USED, Record, check_columns, check_version

SEPARATORS = ",;\t|"
# Every format has these two columns, in whichever order a spreadsheet left them. A row starts with
# a digit, and a line of JSON has a colon after each name.
HEADER = re.compile(r'(?i)(?!"?\d)(?=.*format[ _-]version).*?\bkernel[ "]*([,;\t|]|\s*$)(?!.*":)')
# After a file with no last line end, cat leaves the next header in the middle of a line.
JOINT = re.compile(r'(?i)(?<=[^"\ufeff])(?=\ufeff?"?format[ _-]version\W+timestamp\W+host)')
VERSION = re.compile(r"\s*\d{1,3}([.,]\d+)?\s*")
SECONDS = USED.index("seconds")


class Section:
    """One header, and how to read the rows under it."""

    def __init__(self, path: Path, header: str, number: int) -> None:
        self.file, self.where = str(path), f"{path}: line {number}"
        self.separator = max(SEPARATORS, key=header.count)
        self.dialect = csv.reader([], delimiter=self.separator, skipinitialspace=True).dialect
        self.names = [
            cell.strip().lower().replace(" ", "_").replace("-", "_")
            for cell in self.cells([header])
        ]
        self.version_at = (
            self.names.index("format_version") if "format_version" in self.names else 0
        )
        self.version: str | None = None
        self.decimal_mark = "." if self.separator == "," else ""
        # A column that the file lacks is read from the cells that `record` appends.
        self.pick = itemgetter(*map([*self.names, *ABSENT].index, USED))
        if not header.endswith(("\r", "\n")):
            raise ReportError(f"{self.where}: the file is cut off in its header")

    def cells(self, lines: Iterable[str]) -> list[str]:
        return next(csv.reader(lines, self.dialect))

    def record(self, cells: list[str], place: str, ended: bool) -> Record:
        if len(cells) != len(self.names) or cells[self.version_at] != self.version:
            self.fit(cells, f"{self.file}: {place}", ended)
        cells += ABSENT.values()
        used = self.pick(cells)
        # 1,234 alone could be either; `seconds` is a fraction, so it shows the row's decimal mark.
        if "," in used[SECONDS] or "." in used[SECONDS]:
            self.decimal_mark = "," if "," in used[SECONDS] else "."
        return (*used, self.file, place, self.decimal_mark)

    def fit(self, cells: list[str], where: str, ended: bool) -> None:
        """Checks a row that is unlike the last, and gives it the header's width."""
        width = len(self.names)
        version = "".join(cells[self.version_at : self.version_at + 1])
        if not VERSION.fullmatch(version):
            raise ReportError(f"{where}: not a result row: {self.separator.join(cells)[:40]!r}")
        if version != self.version:
            # The version comes first: it is the reason when a later format has other columns.
            check_version(float(version.replace(",", ".")), where)
            check_columns(self.names, self.where)
            if twice := [name for name in USED if self.names.count(name) > 1]:
                raise ReportError(f"{self.where}: the column {twice[0]} appears twice")
            self.version = version
        # Spreadsheets add and drop empty cells at the end of a row; all else is damage.
        if "".join(cells[width:]).strip():
            raise ReportError(
                f"{where}: {len(cells)} cells under a header of {width}; two rows ran together, "
                "or a cell holds the separator without quotes"
            )
        if len(cells) < width and not (ended and len(cells) > self.names.index("status")):
            raise ReportError(f"{where}: the row is cut off, at cell {len(cells)} of {width}")
        cells[:] = [*cells, *[""] * width][:width]


def read_csv(path: Path, file: Iterable[str]) -> Iterator[Record]:
    number, last_line = 0, ""

    def counted_lines() -> Iterator[str]:
        nonlocal number, last_line
        for line in file:
            number += 1
            joined = "timestamp" in line.lower() and (line.count('"') % 2 or not HEADER.match(line))
            for last_line in JOINT.split(line) if joined else [line]:
                yield last_line.lstrip("\ufeff")

    section = None
    lines = counted_lines()
    for line in lines:
        place = f"line {number}"
        try:
            if HEADER.match(line):
                section = Section(path, line, number)
            elif section:
                # The reader takes more lines when a quoted cell holds a line end.
                cells = section.cells(chain([line], lines))
                if not _is_title(cells):
                    yield section.record(cells, place, last_line.endswith(("\r", "\n")))
        except csv.Error as error:
            raise ReportError(f"{path}: {place}: a quote is never closed ({error})") from error
    if section is None:
        raise NotAResult(
            f"{path}: not a polystream result: no header with format_version and kernel "
            "(save results with 'polystream --output FILE.csv', and keep them in UTF-8)"
        )


def _is_title(cells: list[str]) -> bool:
    """Titles, footers and empty rows have next to no cells. A cut row starts with its version."""
    return not (cells and cells[0][:1].isdigit()) and sum(bool(c.strip()) for c in cells) < 3
