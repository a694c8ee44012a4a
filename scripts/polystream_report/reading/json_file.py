"""Reads JSON results: one document, or several joined with cat."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from polystream_report.columns import COLUMNS, REQUIRED
from polystream_report.errors import ReportError
from polystream_report.reading.block import BLOCK_ROWS, Block, Run, check_columns, check_version

VERSION = re.compile(r"\d+(\.\d+)?")
BETWEEN_DOCUMENTS = re.compile(r"[\s\ufeff]*")
# A character that polystream never writes, since its strings are C strings.
CELL_END = "\0"
# Rows hold the columns; their document holds the version.
ROW_KEYS = REQUIRED.keys() - {"format_version"}


class PackedRow(str):
    """A row's cells as one string: a tenth of the memory of the parser's dictionary."""

    __slots__ = ()


def read_json(path: Path, text: str) -> Iterator[Block | Run]:
    decoder = json.JSONDecoder(object_hook=_pack_row, parse_float=str, parse_int=str)
    position = _skip_space(text, 0)
    while position < len(text):
        try:
            document, position = decoder.raw_decode(text, position)
        except json.JSONDecodeError as error:
            raise ReportError(f"{path}: line {error.lineno}: {_cause(error)}") from error
        except RecursionError as error:
            raise ReportError(f"{path}: not a polystream result: nested too deeply") from error
        yield from _read_document(path, document)
        position = _skip_space(text, position)


def _skip_space(text: str, position: int) -> int:
    space = BETWEEN_DOCUMENTS.match(text, position)
    return space.end() if space else position


def _cause(error: json.JSONDecodeError) -> str:
    rest = error.doc[error.pos :]
    if error.msg.startswith("Unterminated") or not re.search(r"[\]}]", rest):
        return "the JSON is cut off"
    return f"not valid JSON: {error.msg}"


def _pack_row(item: dict[str, Any]) -> dict[str, Any] | PackedRow:
    if not item.keys() >= ROW_KEYS:
        return item
    cells = ["" if (cell := item.get(name)) is None else str(cell) for name in COLUMNS]
    return PackedRow(CELL_END.join(cells))


def _read_document(path: Path, document: object) -> Iterator[Block | Run]:
    if not isinstance(document, dict) or not VERSION.fullmatch(str(document.get("format_version"))):
        raise ReportError(f"{path}: not a polystream result: the JSON has no format_version")
    check_version(float(document["format_version"]), str(path))
    rows = document.get("rows")
    if not isinstance(rows, list):
        raise ReportError(f"{path}: not a polystream result: the JSON has no list of rows")
    for first in range(0, len(rows), BLOCK_ROWS):
        block = Block(path, "row")
        for number, row in enumerate(rows[first : first + BLOCK_ROWS], start=first + 1):
            block.positions.append(number)
            block.rows.append(_unpack_row(row, f"{path}: row {number}"))
        yield block
    command, status = document.get("command"), str(document.get("exit_status"))
    words = [str(word) for word in command] if isinstance(command, list) else []
    yield Run(path, words, int(status) if re.fullmatch(r"\d{1,3}", status) else 0)


def _unpack_row(row: object, where: str) -> list[str]:
    if isinstance(row, dict):
        check_columns([*row, "format_version"], where)
    cells = row.split(CELL_END) if isinstance(row, PackedRow) else []
    if len(cells) != len(COLUMNS):
        raise ReportError(f"{where}: not a result row")
    return cells
