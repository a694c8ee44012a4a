"""Groups like hardware, and finds where each processor stands in its group."""

from __future__ import annotations

import re

import numpy as np
import pandas as pd

from .matching import with_cases
from .rows import as_dicts, comparable, group_ids, has_finding, is_load, summarise
from .schema import KEYS, LIKE

PLACES = ["on", "joined", "from", "to"]
PROCESSOR = ["machine", "rank", "on", "pci_address"]
GROUP = ["device", "placement", "apart", *(key for key in KEYS if key not in (*PLACES, "beside"))]
# Percent. A group whose limit is this wide would pass a processor at half its speed.
WIDEST_LIMIT = 50


def standings(rows: pd.DataFrame, tolerance: float) -> pd.DataFrame:
    """One row for each processor and case, judged by the rule that polystream itself applies.

    `case` numbers the groups of like processors, `standard` is the group's median, `shortfall`
    the percentage by which the row is worse, `limit` the most that passes, and `behind` the
    verdict. A row that is past the limit and still passes is `noted`. One that passes only
    because its group disagrees widely is `scattered`, and not `judged`.
    """
    # A total would only repeat its slowest job.
    jobs = comparable(rows[(rows["scope"] == "job") & ~is_load(rows)], "oversubscribed")
    placements = np.array([_placement(row) for row in as_dicts(jobs[PLACES].drop_duplicates())])
    jobs = jobs.assign(placement=placements.astype(object)[group_ids(jobs, PLACES).to_numpy(int)])
    table = summarise(with_cases(jobs, GROUP), ["case", *PROCESSOR])
    values, is_latency = table.groupby("case")["value"], table["unit"] == "ns"
    table["members"] = values.transform("count")
    # The median of two lies halfway to the faulty one, so there the better is the standard.
    pair = table["members"] == 2
    better = values.transform("min").where(is_latency, values.transform("max"))
    table["standard"] = better.where(pair, values.transform("median"))
    share = table["value"] / table["standard"]
    table["shortfall"] = 100 * (1 - share.mask(is_latency, table["standard"] / table["value"]))
    mad = table["shortfall"].abs().groupby(table["case"]).transform("median").mask(pair, 0)
    # The group's noise and not the row's own, because a faulty processor is often noisy too.
    noise = table.groupby("case")["spread_percent"].transform("median")
    scatter = np.fmax(LIKE["deviations"] * LIKE["sigma_per_mad"] * mad, noise)
    table["limit"] = np.fmax(scatter, tolerance)
    table["judged"] = (table["members"] > 1) & table["value"].notna()
    table["behind"] = table["judged"] & (table["shortfall"] > table["limit"])
    table["scattered"] = (
        table["judged"] & ~table["behind"] & (scatter > max(WIDEST_LIMIT, tolerance))
    )
    table["judged"] &= ~table["scattered"]
    table["has_floor"] = table["floor_gbps"] > 0
    table["noted"] = table["behind"] & _left_to_the_health_check(table)
    table["behind"] &= ~table["noted"]
    return table


def _left_to_the_health_check(table: pd.DataFrame) -> pd.Series[bool]:
    """A health check has compared the processors of its machine, tried the slow ones again and
    marked those that fail. It passes a shortfall that a power cap or another process explains."""
    alone = group_ids(table, ["machine"]).groupby(table["case"]).transform("nunique") == 1
    excused = has_finding(table, "power-cap", "other-process")
    return (table["preset"] == "health") & (table["status"] == "ok") & (alone | excused)


def _placement(row: dict[str, str]) -> str:
    """Any GPU in its own memory is like any other, but one pair of GPUs is not like another."""
    places = [row[name] for name in PLACES]
    if {row["from"], row["to"]} <= {"", "cpu", row["on"]}:
        places = [re.sub(r"\d+", "", place) for place in places]
    return " ".join(places)
