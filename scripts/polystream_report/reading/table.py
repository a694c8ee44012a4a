"""Records of text into a typed table, converting each distinct cell once."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..errors import ReportError
from ..schema import ANY, FINDINGS, MEASURED
from .cells import convert, is_number
from .records import FIELDS, USED, Record

# Users may edit a rate, but not by as much as a lost decimal mark does.
WIDEST_EDIT = 500


def typed_table(records: Sequence[Record], faults: dict[str, ReportError]) -> pd.DataFrame:
    """The records share a decimal mark. `faults` gains the first fault of each file."""
    text = dict(zip(FIELDS, np.array(records, dtype=object).T))

    def refuse(rows: pd.Series[bool], cause: str) -> None:
        for file, place in zip(text["file"][rows], text["place"][rows]):
            faults.setdefault(file, ReportError(f"{file}: {place}: {cause}"))

    decimal_mark = text["decimal_mark"][0]
    columns = {"file": text["file"].copy()}
    for name in USED:
        codes, cells = pd.factorize(text[name])
        values = np.full(len(cells), np.nan, dtype=float if is_number(name) else object)
        for code, cell in enumerate(cells.tolist()):
            try:
                values[code] = convert(name, cell, decimal_mark)
            except ValueError as error:
                refuse(pd.Series(codes == code), f"{name} {cell[:40]!r} {error}")
        columns[name] = values[codes]
    table = pd.DataFrame(columns)
    measured = table["status"].isin(MEASURED)
    for name, lacking in (
        ("gbps", ~(table["gbps"] > 0)),
        ("link_gbps", table["link_gbps"] <= 0),
        ("latency_ns", table["latency_ns"] <= 0),
    ):
        refuse(measured & lacking, f"the row was measured, but its {name} is not above zero")
    ratio = table["gbps"] * table["seconds"].where(table["seconds"] > 0) * 1e9 / table["bytes"]
    misread = (ratio > WIDEST_EDIT) | (ratio < 1 / WIDEST_EDIT)
    refuse(
        measured & (misread | (table["link_gbps"] > WIDEST_EDIT * table["gbps"])),
        "its rate is nowhere near bytes / seconds; a spreadsheet may have misread the decimal "
        "mark, so use the file as polystream wrote it",
    )
    table["older"] = table["findings"] == ANY
    notes = table.loc[table["older"], "notes"]
    table.loc[notes.index, "findings"] = notes.map({n: _older_findings(n) for n in notes.unique()})
    return table


def _older_findings(notes: str) -> str:
    """Before `findings` was a column, a flag was a whole note and any other finding a sentence,
    in one of the wordings that `older_words` lists."""
    found = []
    for code, finding in FINDINGS.items():
        wordings = finding["older_words"].split("|") if finding["older_words"] else []
        if code in notes.split("; ") or any(words in notes for words in wordings):
            found.append(code)
    return " ".join(found)
