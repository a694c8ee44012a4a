"""Finds result files and reads them all into one table."""

import io
import re
from collections.abc import Iterator, Sequence
from itertools import chain, groupby, islice
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from ..errors import NothingToJudge, ReportError
from ..rows import with_figures
from ..words import abridged
from .csv_file import read_csv
from .json_file import read_json
from .records import FIELDS, Record, Run
from .table import typed_table

JSON_OPENING = re.compile(r"\s*(\{|\[\s*[]{[])")
# Text takes many times the memory of typed columns, and each table costs milliseconds. So records
# are converted this many at a time, whichever files they come from.
BATCH = 10_000


class Results(NamedTuple):
    rows: pd.DataFrame
    runs: list[Run]
    files: list[Path]


def load(paths: Sequence[Path]) -> Results:
    """Names all the bad files at once, so that a fleet's need not be found one at a time."""
    files = list({file.resolve(): file for path in paths for file in _files_at(path)}.values())
    runs: list[Run] = []
    faults: dict[str, str] = {}
    records = chain.from_iterable(_read(file, runs, faults) for file in files)
    tables = []
    for _, alike in groupby(records, itemgetter(FIELDS.index("decimal_mark"))):
        while batch := list(islice(alike, BATCH)):
            tables.append(typed_table(batch, faults))
    if faults:
        raise ReportError("\n".join(abridged(sorted(faults.values()), 20)))
    if not tables:
        raise NothingToJudge(f"{', '.join(map(str, paths))}: no result rows")
    return Results(with_figures(pd.concat(tables, ignore_index=True)), runs, files)


def _files_at(path: Path) -> list[Path]:
    files = sorted(_results_under(path)) if path.is_dir() else [path]
    if not files:
        raise ReportError(f"{path}: the folder holds no .csv or .json file")
    return files


def _results_under(folder: Path) -> Iterator[Path]:
    for path in folder.iterdir():
        if path.name.startswith((".", "~$")):  # editors' lock files and macOS's ._ files
            continue
        if path.is_dir() and not path.is_symlink():
            yield from _results_under(path)
        elif path.suffix.lower() in (".csv", ".json"):
            yield path


def _read(path: Path, runs: list[Run], faults: dict[str, str]) -> Iterator[Record]:
    try:
        with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
            start = file.read(4096)
            if not start.strip():
                raise ReportError(f"{path}: the file is empty")
            if "\0" in start:
                raise ReportError(f"{path}: not UTF-8 text; save it as CSV in UTF-8")
            if JSON_OPENING.match(start):
                yield from read_json(path, start + file.read(), runs)
            else:
                # Pipes cannot seek, so the opening is put back, made up to a whole line.
                opening = io.StringIO(start + file.readline(), newline="")
                yield from read_csv(path, chain(opening, file))
    except ReportError as error:
        faults[str(path)] = str(error)
    except OSError as error:
        faults[str(path)] = f"{path}: {error.strerror}"
