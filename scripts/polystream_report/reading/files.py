"""Finds result files and reads them all into one table."""

import io
import re
from collections.abc import Iterator, Sequence
from itertools import chain, groupby, islice
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from ..errors import EmptyFile, NothingToJudge, ReportError
from ..words import abridged
from .csv_file import read_csv
from .json_file import read_json
from .places import with_routes
from .records import FIELDS, Document, Record
from .runs import with_runs
from .table import typed_table, with_figures

JSON_OPENING = re.compile(r"\s*(\{|\[\s*[]{[])")
# Text takes many times the memory of typed columns, and each table costs milliseconds. So records
# are converted this many at a time, whichever files they come from.
BATCH = 10_000


class Results(NamedTuple):
    rows: pd.DataFrame
    documents: list[Document]
    files: list[Path]
    left_out: dict[Path, ReportError]


def load(paths: Sequence[Path]) -> Results:
    """A bad file that was named is an error. One that was found in a folder is left out, since
    one dead node must not cost a whole fleet its report."""
    files = list({file.resolve(): file for path in paths for file in _files_at(path)}.values())
    documents: list[Document] = []
    faults: dict[str, ReportError] = {}
    records = chain.from_iterable(_read(file, documents, faults) for file in files)
    tables = []
    for _, alike in groupby(records, itemgetter(FIELDS.index("decimal_mark"))):
        while batch := list(islice(alike, BATCH)):
            tables.append(typed_table(batch, faults))
    rows = pd.concat(tables or [pd.DataFrame({"file": []})], ignore_index=True)
    tables.clear()
    if faults:
        rows = rows[~rows["file"].isin(faults)].reset_index(drop=True)
    if faults and (rows.empty or any(str(path) in faults for path in paths)):
        raise ReportError("\n".join(abridged(sorted(map(str, faults.values())), 20)))
    if rows.empty:
        raise NothingToJudge(f"{', '.join(map(str, paths))}: no result rows")
    read = set(rows["file"].unique())
    left_out = {
        file: faults.get(str(file), EmptyFile(f"{file}: no result rows"))
        for file in files
        if str(file) not in read
    }
    rows = with_runs(with_figures(with_routes(rows)), documents)
    return Results(rows, documents, [f for f in files if f not in left_out], left_out)


def _files_at(path: Path) -> list[Path]:
    files = sorted(_results_under(path)) if path.is_dir() else [path]
    if not files:
        raise ReportError(
            f"{path}: the folder holds no .csv or .json file; "
            "save results with 'polystream --output FILE.csv'"
        )
    return files


def _results_under(folder: Path) -> Iterator[Path]:
    for path in folder.iterdir():
        if path.name.startswith((".", "~$")):  # editors' lock files and macOS's ._ files
            continue
        if path.is_dir() and not path.is_symlink():
            yield from _results_under(path)
        elif path.suffix.lower() in (".csv", ".json"):
            yield path


def _read(
    path: Path, documents: list[Document], faults: dict[str, ReportError]
) -> Iterator[Record]:
    try:
        with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
            start = file.read(4096)
            if not start.strip():
                raise EmptyFile(f"{path}: the file is empty")
            if "\0" in start:
                raise ReportError(f"{path}: not UTF-8 text; save it as CSV in UTF-8")
            if JSON_OPENING.match(start):
                yield from read_json(path, start + file.read(), documents)
            else:
                # Pipes cannot seek, so the opening is put back, made up to a whole line.
                opening = io.StringIO(start + file.readline(), newline="")
                yield from read_csv(path, chain(opening, file))
    except ReportError as error:
        faults[str(path)] = error
    except OSError as error:
        faults[str(path)] = ReportError(f"{path}: {error.strerror}")
