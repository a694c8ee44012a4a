"""Names the processors that fall behind their group or fail, each with its worst case."""

import numpy as np
import pandas as pd

from .cases import CASE_ASPECTS, describe, with_aspects
from .errors import NothingToJudge
from .fleet import PROCESSOR
from .rows import as_dicts
from .tables import Column, Report
from .telemetry import explanation, usual_telemetry
from .words import abridged, counted, figure, percent


def find_outliers(table: pd.DataFrame) -> pd.DataFrame:
    """From the standings, one row for each faulty processor, worst first."""
    failed = table["failures"] > 0
    bad = table["behind"] | failed
    table = table.assign(bad=bad, badness=table["shortfall"].where(~failed, np.inf))
    by_processor = table.groupby(PROCESSOR, sort=False)["bad"]
    table["bad_cases"] = by_processor.transform("sum")
    table["cases"] = by_processor.transform("size")
    worst = table[bad].sort_values("badness", ascending=False, kind="stable")
    worst = worst.drop_duplicates(PROCESSOR)
    usual = usual_telemetry(table[table["case"].isin(worst["case"])])
    why = [
        f"failed: {row['failure']}" if row["failures"] else explanation(row, usual[row["case"]])
        for row in as_dicts(worst)
    ]
    return with_aspects(worst.assign(why=why))


def outlier_columns(worst: pd.DataFrame) -> list[Column]:
    change = 100 * (worst["value"] / worst["standard"] - 1)
    cases = zip(worst["bad_cases"], worst["cases"])
    return [
        Column("machine", worst["machine"].tolist()),
        Column("on", worst["on"].tolist()),
        Column("PCI address", worst["pci_address"].tolist()),
        Column("device", worst["device"].tolist()),
        Column("cases", [f"{bad} of {total}" for bad, total in cases]),
        Column("worst case", describe(worst, [a for a in CASE_ASPECTS if a != "on"]), remark=True),
        Column("measured", [figure(value) for value in worst["value"]], numeric=True),
        Column("group", [figure(value) for value in worst["standard"]], numeric=True),
        Column("unit", worst["unit"].tolist()),
        Column("difference", [percent(value, "+") for value in change], numeric=True),
        Column("why", worst["why"].tolist(), remark=True),
    ]


def outlier_report(table: pd.DataFrame, worst: pd.DataFrame) -> Report:
    if worst.empty and not table["judged"].any():
        raise NothingToJudge(
            "nothing to judge: no case was measured on two or more like processors"
        )
    found = counted(len(worst), "outlier") if len(worst) else "No outliers"
    processors = counted(len(table.drop_duplicates(PROCESSOR)), "processor")
    summary = [f"{found} among {processors} on {counted(table['machine'].nunique(), 'machine')}."]
    unjudged = {
        "with no like processor": table["value"].notna() & ~table["judged"],
        "whose figure says nothing of the hardware": table["spoiled"],
        "skipped": table["status"] == "skipped",
    }
    for reason, rows in unjudged.items():
        if rows.any():
            names = ", ".join(abridged(table.loc[rows, "machine"].unique().tolist()))
            summary.append(f"Not judged: {counted(int(rows.sum()), 'row')} {reason}, from {names}.")
    return Report("", outlier_columns(worst), summary)
