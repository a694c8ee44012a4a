"""Cuts CSV text into records, finding every header of files that were joined with cat."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

SEPARATORS = ",;\t|"
CELL_START, CELL_END = f"(^|[{SEPARATORS}])", f"([{SEPARATORS}\r]|$)"
VERSION_HEADING = re.compile(f'\ufeff?"?format[ _-]version[ "]*{CELL_END}', re.IGNORECASE)
KERNEL_HEADING = re.compile(f'{CELL_START}[ "]*kernel[ "]*{CELL_END}', re.IGNORECASE)
OPENING_QUOTE = re.compile(f'{CELL_START} *"')
STARTS_AS_A_ROW = re.compile(r'"?\d')
# Far above any real row. It bounds the text gathered after a quote that never closes.
LONGEST_RECORD = 1 << 20


@dataclass
class Record:
    line: int
    text: str
    ended: bool  # by a line end; a file that was cut off lacks the last one
    is_header: bool = False


def records(lines: Iterable[str]) -> Iterator[Record]:
    for number, text in _with_quotes_closed(lines):
        start = _header_start(text)
        if start is None:
            yield _record(number, text)
            continue
        if start:
            yield _record(number, text[:start])
        yield _record(number + text.count("\n", 0, start), text[start:], is_header=True)


def _with_quotes_closed(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Joins the lines of a cell that holds line ends, under the first one's number."""
    numbered = enumerate(lines, start=1)
    for number, line in numbered:
        if not (line.count('"') % 2 and OPENING_QUOTE.search(line)):
            yield number, line
            continue
        held, length = [line], len(line)
        for _, more in numbered:
            held.append(more)
            length += len(more)
            if more.count('"') % 2 or length > LONGEST_RECORD:
                break
        yield number, "".join(held)


def _record(number: int, text: str, is_header: bool = False) -> Record:
    stripped = text.rstrip("\r\n")
    return Record(number, stripped.lstrip("\ufeff"), stripped != text, is_header)


def _header_start(text: str) -> int | None:
    """After a file with no last line end, cat leaves the next header in the middle of a line."""
    if "version" not in text.lower():
        return None
    for found in VERSION_HEADING.finditer(text):
        in_a_cell = text.count('"', 0, found.start()) % 2
        if not in_a_cell and KERNEL_HEADING.search(text):
            return found.start() if STARTS_AS_A_ROW.match(text) else 0
    return None
