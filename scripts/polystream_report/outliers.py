"""Names the processors that fall behind their group or fail, each with its worst case."""

import numpy as np
import pandas as pd

from polystream_report.cases import CASE_ASPECTS, describe, with_aspects
from polystream_report.errors import ReportError, Status
from polystream_report.fleet import PROCESSOR, SMALLEST_GROUP
from polystream_report.rows import as_dicts
from polystream_report.tables import Column, Report
from polystream_report.telemetry import explanation, usual_telemetry
from polystream_report.words import counted, figure, percent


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
    usual = usual_telemetry(table[table["group"].isin(worst["group"])])
    why = [
        f"failed: {row['failure']}" if row["failures"] else explanation(row, usual[row["group"]])
        for row in as_dicts(worst)
    ]
    return with_aspects(worst.assign(why=why))


def outlier_columns(worst: pd.DataFrame) -> list[Column]:
    change = 100 * (worst["value"] / worst["typical"] - 1)
    cases = zip(worst["bad_cases"], worst["cases"])
    return [
        Column("machine", worst["machine"].tolist()),
        Column("on", worst["on"].tolist()),
        Column("PCI address", worst["pci_address"].tolist()),
        Column("device", worst["device"].tolist()),
        Column("cases", [f"{bad} of {total}" for bad, total in cases]),
        Column("worst case", describe(worst, [a for a in CASE_ASPECTS if a != "on"]), remark=True),
        Column("measured", [figure(value) for value in worst["value"]], numeric=True),
        Column("group", [figure(value) for value in worst["typical"]], numeric=True),
        Column("unit", worst["unit"].tolist()),
        Column("difference", [percent(value, "+") for value in change], numeric=True),
        Column("why", worst["why"].tolist(), remark=True),
    ]


def outlier_report(table: pd.DataFrame, worst: pd.DataFrame) -> Report:
    judged = table[table["judged"]]
    if judged.empty and worst.empty:
        raise ReportError(
            f"nothing to judge: no case was measured on {SMALLEST_GROUP} or more like processors "
            "(for two, use compare)",
            Status.NOTHING_TO_JUDGE,
        )
    found = counted(len(worst), "outlier") if len(worst) else "No outliers"
    summary = [
        (
            f"{found} among {counted(len(table.drop_duplicates(PROCESSOR)), 'processor')} "
            f"on {counted(table['machine'].nunique(), 'machine')}."
        )
    ]
    unjudged = {
        f"in groups of under {SMALLEST_GROUP}": table["value"].notna() & ~table["judged"],
        "skipped": table["status"] == "skipped",
    }
    for reason, rows in unjudged.items():
        if rows.any():
            names = table.loc[rows, "machine"].unique().tolist()
            more = f" and {len(names) - 3:,} more" if len(names) > 3 else ""
            summary.append(
                f"Not judged: {counted(int(rows.sum()), 'row')} {reason}, "
                f"from {', '.join(names[:3])}{more}."
            )
    return Report("", outlier_columns(worst), summary)
