"""Finds result files and reads them all into one table."""

from __future__ import annotations

import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import pandas as pd

from polystream_report.errors import ReportError, Status
from polystream_report.reading.block import BLOCK_ROWS, Block, Run
from polystream_report.reading.csv_file import read_csv
from polystream_report.reading.json_file import read_json
from polystream_report.reading.typed import typed_table
from polystream_report.rows import with_figures

SUFFIXES = (".csv", ".json")
MOST_FAULTS_SHOWN = 20
OPENING_CHARACTERS = 4096
JSON_OPENING = re.compile(r"\s*(\{|\[\s*[]{[])")


@dataclass(frozen=True)
class Results:
    rows: pd.DataFrame
    runs: list[Run]
    files: list[Path]


def load(paths: Sequence[Path]) -> Results:
    files = find_files(paths)
    runs: list[Run] = []
    try:
        tables = list(_tables(files, runs))
    except ReportError as error:
        raise ReportError(_every_fault(files) or str(error)) from error
    if not tables:
        names = ", ".join(str(path) for path in paths)
        raise ReportError(f"{names}: no result rows", Status.NOTHING_TO_JUDGE)
    return Results(with_figures(pd.concat(tables, ignore_index=True)), runs, files)


def find_files(paths: Sequence[Path]) -> list[Path]:
    """Each file once, however often it is named."""
    files: dict[Path, Path] = {}
    for path in paths:
        found = sorted(_results_under(path)) if path.is_dir() else [path]
        if not found:
            raise ReportError(f"{path}: the folder holds no .csv or .json file")
        for file in found:
            files.setdefault(file.resolve(), file)
    return list(files.values())


def _results_under(folder: Path) -> Iterator[Path]:
    for path in folder.iterdir():
        if path.name.startswith((".", "~$")):  # editors' lock files and macOS's ._ files
            continue
        if path.is_dir() and not path.is_symlink():
            yield from _results_under(path)
        elif path.suffix.lower() in SUFFIXES:
            yield path


def _tables(files: Iterable[Path], runs: list[Run]) -> Iterator[pd.DataFrame]:
    """Small files share a table: a fleet has thousands, and each table costs milliseconds."""
    held: list[Block] = []
    count = 0
    for file in files:
        for part in _read_file(file):
            if isinstance(part, Run):
                runs.append(part)
            elif part.rows:
                if held and (count >= BLOCK_ROWS or part.decimal_mark != held[0].decimal_mark):
                    yield typed_table(held)
                    held, count = [], 0
                held.append(part)
                count += len(part.rows)
    if held:
        yield typed_table(held)


def _read_file(path: Path) -> Iterator[Block | Run]:
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            start = file.read(OPENING_CHARACTERS)
            if not start.strip():
                raise ReportError(f"{path}: the file is empty")
            if JSON_OPENING.match(start):
                yield from read_json(path, start + file.read())
            else:
                # Pipes cannot seek, so the opening is put back, made up to a whole line.
                opening = io.StringIO(start + file.readline(), newline="")
                yield from read_csv(path, chain(opening, file))
    except UnicodeDecodeError as error:
        raise ReportError(
            f"{path}: not UTF-8 text; from a spreadsheet, save it as CSV in UTF-8"
        ) from error
    except OSError as error:
        raise ReportError(f"{path}: {error.strerror}") from error


def _every_fault(files: Iterable[Path]) -> str:
    """Names all the bad files at once, so that a fleet's need not be found one run at a time."""
    faults = []
    for file in files:
        if file.exists() and not file.is_file():  # a pipe cannot be read twice
            return ""
        try:
            for _ in _tables([file], []):
                pass
        except ReportError as error:
            faults.append(str(error))
            if len(faults) == MOST_FAULTS_SHOWN:
                faults.append("later files were not checked")
                break
    return "\n".join(faults)
