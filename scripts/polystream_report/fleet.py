"""Groups like hardware, and finds where each processor stands in its group."""

import re

import numpy as np
import pandas as pd

from polystream_report.columns import MATCH_ON
from polystream_report.rows import as_dicts, group_ids, summarise, worsening

SMALLEST_GROUP = 3
# The median absolute deviation of normal scatter is this fraction of its standard deviation.
MAD_PER_SIGMA = 0.6745
# Normal scatter passes five deviations once in 3.5 million figures: a large fleet stays quiet.
SIGMAS = 5
PLACES = ["on", "joined", "from", "to"]
PROCESSOR = ["machine", "on", "pci_address"]
GROUP = ["device", "placement", *(name for name in MATCH_ON if name not in PLACES)]


def standings(rows: pd.DataFrame, tolerance: float) -> pd.DataFrame:
    """One row for each processor and case.

    `group` numbers the sets of like processors that ran the same case, `typical` is the group's
    median, `shortfall` the percentage by which the row is worse, and `behind` the verdict.
    """
    jobs = rows[rows["scope"] != "total"]  # a total would only repeat its slowest job
    placements = np.array([_placement(row) for row in as_dicts(jobs[PLACES].drop_duplicates())])
    jobs = jobs.assign(placement=placements.astype(object)[group_ids(jobs, PLACES).to_numpy(int)])
    table = summarise(jobs.assign(group=group_ids(jobs, GROUP)), ["group", *PROCESSOR])
    by_group = table.groupby("group")
    table["members"] = by_group["value"].transform("count")
    table["typical"] = by_group["value"].transform("median")
    table["shortfall"] = worsening(100 * (table["value"] / table["typical"] - 1), table["unit"])
    scatter = table["shortfall"].abs().groupby(table["group"]).transform("median") / MAD_PER_SIGMA
    # The group's noise and not the row's own, because a faulty processor is often noisy too.
    noise = by_group["noise"].transform("median")
    limit = np.fmax(np.fmax(SIGMAS * scatter, noise), tolerance)
    table["judged"] = (table["members"] >= SMALLEST_GROUP) & table["value"].notna()
    table["behind"] = table["judged"] & (table["shortfall"] > limit)
    return table


def _placement(row: dict[str, str]) -> str:
    """Any GPU in its own memory is like any other, but one pair of GPUs is not like another."""
    places = [row[name] for name in PLACES]
    if {row["from"], row["to"]} <= {"", "cpu", row["on"]}:
        places = [re.sub(r"\d+", "", place) for place in places]
    return " ".join(places)
