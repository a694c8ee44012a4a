"""Reads JSON results: one document, or several joined with cat."""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..errors import NotAResult, ReportError
from . import records
from .cells import PLAIN
from .records import ABSENT, Dimm, Document, Machine, Record

NEXT_DOCUMENT = re.compile(r"[^\s\ufeff]")
REQUIRED = set(records.REQUIRED)


def read_json(path: Path, text: str, documents: list[Document]) -> Iterator[Record]:
    decoder = json.JSONDecoder(object_hook=_cells_if_a_row, parse_float=str, parse_int=str)
    position = 0
    while start := NEXT_DOCUMENT.search(text, position):
        try:
            document, position = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            cut = error.msg.startswith("Unterminated") or not re.search(r"[]}]", text[error.pos :])
            cause = "the JSON is cut off" if cut else f"not valid JSON: {error.msg}"
            raise ReportError(f"{path}: line {error.lineno}: {cause}") from error
        except RecursionError as error:
            raise NotAResult(f"{path}: not a polystream result: nested too deeply") from error
        yield from _records(str(path), document)
        command, status = document.get("command"), str(document.get("exit_status"))
        words = [str(word) for word in command] if isinstance(command, list) else []
        ending = int(status) if re.fullmatch(r"\d{1,3}", status) else 0
        documents.append(Document(path, words, ending, _machine(document.get("machine"))))


def _machine(record: Any) -> Machine:
    """It only describes, so a member of an unexpected shape is unknown and no error."""
    if not isinstance(record, dict):
        return Machine()
    nodes = _objects(record, "numa_nodes")
    return Machine(
        host=_text(record, "host"),
        cpu=_text(record, "cpu"),
        bios=_text(record, "bios"),
        kernel=_text(record, "kernel"),
        governor=_text(record, "governor"),
        huge_pages=_text(record, "huge_pages"),
        memory_remarks=_text(record, "memory_remarks"),
        peak_gbps=_number(record, "peak_gbps"),
        host_bytes=sum(
            _number(n, "memory_bytes") for n in nodes if "gpu" not in _text(n, "kind").lower()
        ),
        numa_kinds=[_text(node, "kind") for node in nodes],
        dimms=[
            Dimm(_number(d, "bytes"), _text(d, "type"), _number(d, "mts"), _number(d, "rated_mts"))
            for d in _objects(record, "dimms")
            if _number(d, "bytes")
        ],
    )


def _objects(record: dict[str, Any], name: str) -> list[dict[str, Any]]:
    items = record.get(name)
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def _text(record: dict[str, Any], name: str) -> str:
    value = record.get(name)
    return value if isinstance(value, str) else ""


def _number(record: dict[str, Any], name: str) -> float:
    """The decoder leaves numbers as text."""
    return float(record[name]) if PLAIN.fullmatch(_text(record, name)) else 0


def _cells_if_a_row(item: dict[str, Any]) -> dict[str, Any] | Record:
    """Most cells repeat, so a tuple of interned ones takes a tenth of the dictionary's memory."""
    if not item.keys() >= REQUIRED:
        return item
    cells = (item.get(name, absent) for name, absent in ABSENT.items())
    return tuple("" if cell is None else sys.intern(str(cell)) for cell in cells)


def _records(file: str, document: Any) -> Iterator[Record]:
    version = str(document.get("format_version")) if isinstance(document, dict) else ""
    if not re.fullmatch(r"\d+(\.\d+)?", version):
        raise NotAResult(f"{file}: not a polystream result: the JSON has no format_version")
    records.check_version(float(version), file)
    if not isinstance(document.get("rows"), list):
        raise ReportError(f"{file}: not a polystream result: the JSON has no list of rows")
    for number, row in enumerate(document["rows"], start=1):
        if not isinstance(row, tuple):
            records.check_columns(row if isinstance(row, dict) else [], f"{file}: row {number}")
        yield (*row, file, f"row {number}", ".")
