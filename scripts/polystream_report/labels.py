"""Labels the runs that would otherwise be drawn as one, such as before.csv and after.csv."""

import os
from pathlib import Path

import pandas as pd

from .rows import group_ids
from .schema import KNOWN_KEYS

# More files than this with one machine's case are repeats, such as daily checks.
MOST_RUNS_APART = 6


def with_file_labels(rows: pd.DataFrame) -> pd.DataFrame:
    """An unlabelled file that repeats another's case on the same machine gets its name as label.

    Different presets are parts of one survey, as in `make report`, though they share some cases.
    """
    keys = ["machine", "rank", *KNOWN_KEYS, *([] if rows["older"].any() else ["preset"])]
    bare = rows.loc[rows["label"] == "", ["file", *keys]]
    bare = bare[bare.groupby("machine")["file"].transform("nunique") > 1]
    if bare.empty:
        return rows
    bare = bare.assign(case=group_ids(bare, keys))
    copies = bare.drop_duplicates(["case", "file"])
    count = copies.groupby("case")["file"].transform("size")
    copies = copies[
        (count > 1) & (count.groupby(copies["file"]).transform("max") <= MOST_RUNS_APART)
    ]
    if copies.empty:
        return rows
    paths = {file: Path(os.path.abspath(file)) for file in copies["file"].unique()}
    top = os.path.commonpath([path.parent for path in paths.values()])
    paths = {file: path.relative_to(top) for file, path in paths.items()}
    # The first name that tells them apart. By folder, all the hosts in before/ share one label.
    for labels in (
        {file: str(path.parent) for file, path in paths.items()},
        {file: str(path.with_suffix("")) for file, path in paths.items()},
        {file: str(path) for file, path in paths.items()},
    ):
        if not copies.assign(file=copies["file"].map(labels)).duplicated(["case", "file"]).any():
            break
    named = rows["file"].map(labels).fillna("")
    return rows.assign(label=rows["label"].mask(rows["label"] == "", named))
