"""Numbers the cases that rows ran, across files that do not all have the same key columns."""

from collections.abc import Sequence

import pandas as pd

from .rows import group_ids
from .schema import ANY, KEYS


def with_cases(rows: pd.DataFrame, keys: Sequence[str]) -> pd.DataFrame:
    """Adds `case`, a number for each combination of `keys`.

    A row of an older file takes the missing keys of the newer rows that it matches. It is
    repeated if they are of several cases.
    """
    for name in (name for name in keys if name in KEYS):
        older = rows[name] == ANY
        if older.any() and not older.all():
            known = [key for key in keys if key not in KEYS or not (rows[key] == ANY).any()]
            rows = _with_key_filled(rows.reset_index(drop=True), name, known)
    return rows.assign(case=group_ids(rows, keys))


def _with_key_filled(rows: pd.DataFrame, name: str, known: list[str]) -> pd.DataFrame:
    older = rows[name] == ANY
    offers = rows.loc[~older, [*known, name]].drop_duplicates()
    filled = rows[older].drop(columns=name).reset_index().merge(offers, on=known).set_index("index")
    if name == "asked_variant":
        # An older file says which variant ran, though not whether it was asked for.
        ran = filled[name].isin(["", "auto"]) | (filled[name] == filled["variant"].str.lower())
        filled = filled[ran | (filled["scope"] == "total")]
    return pd.concat([rows.drop(index=filled.index), filled]).sort_index().reset_index(drop=True)
