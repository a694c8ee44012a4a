"""Matches the rows of two runs and judges each change against its noise."""

from __future__ import annotations

import numpy as np
import pandas as pd

from .cases import CASE_ASPECTS, describe, shared, varying, with_aspects
from .errors import NothingToJudge
from .hardware import descriptions
from .judge.inventory import inventory
from .reading.files import Results
from .rows import (
    at_their_worst,
    by_distance,
    case_ids,
    comparable,
    has_finding,
    is_level,
    is_load,
    summarise,
    why_spoiled,
)
from .schema import KEYS, LOOSE_KEYS
from .tables import Column, Report
from .words import counted, figure, percent

SAME_PROCESSOR = ["machine", "rank", "pci_address"]
# What NEW rows are held against, closest first. The last two reach across machines.
BASELINES = [SAME_PROCESSOR, ["machine"], ["device"], []]
FROM_OLD = ["value", "gbps", "noise", "over_link", "failures", "spoiled", "apart", "array_bytes"]
COMPARED = [*KEYS, *SAME_PROCESSOR, "run", "nth_rank", "part", "case", "is_total", "reach", "loose"]
COMPARED += ["device", "variant", "array_bytes", "status", "notes", "findings", "threads_number"]
COMPARED += ["value", "unit", "gbps", "gbps_q1", "over_link", "spread_percent", "sampled_s"]
WORSE = ["slower", "failed", "missing"]


def compare(before: Results, after: Results, tolerance: float) -> pd.DataFrame:
    """NEW's measurements and then those only in OLD, with `change`, `noise` and `verdict`."""
    both = pd.concat([_cases(before, is_new=False), _cases(after, is_new=True)], ignore_index=True)
    both = _with_loose_keys_filled(_with_all_cores(comparable(both)))
    both["case"] = case_ids(both)
    old, new = both[~both["is_new"]], summarise(both[both["is_new"]], ["case", *SAME_PROCESSOR])
    if old.empty or new.empty:
        raise NothingToJudge(
            "OLD or NEW did not finish any case, so it has no result to compare; "
            "'polystream-report plot' draws a burn-in's windows"
        )
    baseline, old_unused = _baselines(old, new)
    if baseline.empty:
        raise NothingToJudge(_why_no_match(old, new))
    changes = _judge(new, baseline, tolerance)
    vanished = _of_vanished_gpus(old, before, after)
    listed = [changes]
    for verdict, rows in (
        ("missing", vanished),
        ("only in old", old_unused.drop(vanished.index, errors="ignore")),
    ):
        if len(rows):
            gone = summarise(rows.reset_index(drop=True), ["case", *SAME_PROCESSOR])
            listed.append(
                gone.assign(old=gone["value"], value=np.nan, noise=np.nan, verdict=verdict)
            )
    changes = pd.concat(listed, ignore_index=True)
    if changes["change"].isna().all() and not changes["verdict"].isin(WORSE).any():
        why = why_spoiled(both) or "the files' notes say why"
        raise NothingToJudge(f"no case has a usable figure in both OLD and NEW; {why}")
    return changes


def _cases(results: Results, is_new: bool) -> pd.DataFrame:
    rows = by_distance(results.rows)
    missing = (rows["verdict"] == "missing") & ~has_finding(rows, "no-reference")
    compared = (~is_load(rows) | (rows["status"] == "failed")) & (
        (rows["scope"] != "part") | missing
    )
    return at_their_worst(rows[COMPARED].assign(is_new=is_new, missing=missing)[compared])


def _with_all_cores(rows: pd.DataFrame) -> pd.DataFrame:
    """A processor's most threads stand for all its cores. Where no processor of the other side
    has as many, all cores are compared with all cores."""
    most = rows.groupby(["is_new", "machine", "on", "unit"])["threads_number"].transform("max")
    widest = rows[rows["threads_number"] == most]
    lone = widest.groupby(["on", "unit", "threads"])["is_new"].transform("nunique") == 1
    lone &= widest["is_new"].where(lone).groupby(widest["on"]).transform("nunique") == 2
    rows.loc[widest.index[lone], "threads"] = "all cores"
    return rows


def _with_loose_keys_filled(rows: pd.DataFrame) -> pd.DataFrame:
    """A row whose file lacks some keys takes those of the rows that match it in all the others.
    It is repeated if they are of several cases."""
    if rows["loose"].all() or not rows["loose"].any():
        return rows
    rows = rows.assign(rest=case_ids(rows, *LOOSE_KEYS))
    offers = rows.loc[~rows["loose"], ["rest", *LOOSE_KEYS]].drop_duplicates()
    filled = rows[rows["loose"]].drop(columns=LOOSE_KEYS).reset_index().merge(offers)
    # Such a file says which variant ran, though not whether it was asked for.
    asked = filled["asked_variant"]
    filled = filled[(asked == "") | (asked == filled["variant"]) | filled["is_total"]]
    filled = filled.set_index("index")
    return pd.concat([rows.drop(index=filled.index), filled]).sort_index().reset_index(drop=True)


def _of_vanished_gpus(old: pd.DataFrame, was: Results, now: Results) -> pd.DataFrame:
    """OLD's rows of each GPU that a machine of NEW lacks, under that machine's name."""
    before, lost = inventory(was), []
    for name, node in inventory(now).items():
        past = before.get(name)
        if past is None and len(before) == 1:
            # One good machine stands for a fleet, but says nothing of how many other GPUs fit one.
            past = next((one for one in before.values() if one.gpu_models == node.gpu_models), None)
        # A GPU that only moved has not vanished, and a namesake with another CPU has lost none.
        if past and len({past.cpu.get("device"), node.cpu.get("device")} - {None}) < 2:
            gone = [address for address in past.gpus if address not in node.gpus]
            lost += [(past.name, gpu, name) for gpu in gone[len(node.gpus.keys() - past.gpus) :]]
    losses = pd.DataFrame(lost, columns=["machine", "part", "loser"], dtype=object)
    rows = old.reset_index().merge(losses).set_index("index")
    why = "this GPU was measured in OLD, and not in NEW"
    return rows.assign(machine=rows["loser"], notes=[f"{gpu}: {why}" for gpu in rows["part"]])


def differences(before: Results, after: Results) -> list[str]:
    """The hardware and settings that all of OLD has one way, and all of NEW another."""
    old, new = (list(inventory(side).values()) for side in (before, after))
    nodes, found = [*old, *new], []
    both = [{"machine": node.name} | facts for node, facts in zip(nodes, descriptions(nodes))]
    for fact in both[0] if both else []:
        was, now = ({each[fact] for each in side} for side in (both[: len(old)], both[len(old) :]))
        if len(was) == len(now) == 1 and len((was | now) - {""}) == 2:
            found.append(f"  {fact}: {was.pop()} → {now.pop()}")
    return ["What differs:", *found] if found else []


def _baselines(old: pd.DataFrame, new: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """OLD's figures under the index of the NEW rows that they match, and OLD's other rows."""
    known = new["machine"].isin(old["machine"].unique())
    # Between two fleets that share machines, one that only NEW has is listed, not compared.
    may_cross = ~known & (old["machine"].nunique() == 1 or not known.any())
    waiting = pd.Series(True, index=new.index)
    unused = np.ones(len(old), dtype=bool)
    found = []
    for closeness in BASELINES:
        keys = ["case", *closeness]
        seekers = new.loc[waiting if "machine" in closeness else waiting & may_cross, keys]
        if seekers.empty:
            continue
        figures = summarise(old, keys)[[*keys, *FROM_OLD]]
        matched = seekers.reset_index().merge(figures, on=keys).set_index("index")
        waiting[matched.index] = False
        unused &= ~pd.MultiIndex.from_frame(old[keys]).isin(pd.MultiIndex.from_frame(matched[keys]))
        found.append(matched[FROM_OLD])
    return pd.concat(found), old[unused]


def _judge(new: pd.DataFrame, baseline: pd.DataFrame, tolerance: float) -> pd.DataFrame:
    matched = new.index.isin(baseline.index)
    old = baseline.astype({"over_link": float, "spoiled": float}).reindex(new.index)
    # A size that polystream chose may fit the cache on one side only, which is no change of speed.
    apart = (old["apart"] != new["apart"]) & (old["array_bytes"] != new["array_bytes"])
    # A link's rate and a whole rate count different bytes. Where one side lacks the link's
    # (its arrays fitted a cache), the whole rates are compared.
    mixed = (old["over_link"] != new["over_link"]) & old["value"].notna() & new["value"].notna()
    before = old["value"].where(~mixed, old["gbps"])
    after = new["value"].where(~mixed, new["gbps"])
    change = 100 * (after / before - 1).mask(apart)
    noises = pd.concat([old["noise"], new["noise"]], axis=1)
    noise = ((noises**2).sum(axis=1, min_count=1) ** 0.5).where(change.notna())
    limit = noise.fillna(0).clip(lower=tolerance)
    worse = change.where(new["unit"] == "ns", -change).round(9)
    verdicts = {
        "failed": (new["failures"] > 0) & ~(old["failures"] > 0),
        "missing": new["missing"] & after.isna(),
        "only in new": ~matched,
        "slower": worse > limit,
        "faster": -worse > limit,
        "inconclusive": worse.abs() > tolerance,
        "same": change.notna(),
        "not comparable": (after.notna() & before.notna()) | new["spoiled"] | (old["spoiled"] > 0),
        "newly measured": after.notna(),
        "newly skipped": before.notna(),
    }
    verdict = pd.DataFrame(verdicts | {"not measured": True}).idxmax(axis=1)  # the first that holds
    return new.assign(old=before, value=after, change=change, noise=noise, verdict=verdict)


def _why_no_match(old: pd.DataFrame, new: pd.DataFrame) -> str:
    causes = []
    for name in KEYS:
        before, after = sorted(old[name].unique()), sorted(new[name].unique())
        if not (set(before) & set(after)) - {""} and before != after and name not in LOOSE_KEYS:
            sides = [",".join(filter(None, side[:4])) or "none" for side in (before, after)]
            causes.append(f"{name} ({sides[0]} against {sides[1]})")
    message = "no row of OLD matches a row of NEW"
    message += f"; they differ in {', '.join(causes)}" if causes else ""
    return f"{message}\nrun polystream with the same options for both"


def comparison_report(changes: pd.DataFrame, tolerance: float, differing: list[str]) -> Report:
    rows = with_aspects(changes)
    notes = rows["failure"].where(rows["failures"] > 0, rows["notes"])
    # The name of a level already says that the arrays are in a cache.
    notes = notes.mask(is_level(rows), notes.str.replace("^in-cache(; |$)", "", regex=True))
    several = rows["machine"].nunique() > 1
    ranked = rows["rank"].nunique() > 1
    blank = [""] * len(rows)
    columns = [
        Column("machine", rows["machine"].tolist() if several else blank),
        Column("rank", rows["rank"].tolist() if ranked else blank, numeric=True),
        Column("case", describe(rows, varying(rows, CASE_ASPECTS) or ["kernel"])),
        Column("old", [figure(value) for value in rows["old"]], numeric=True),
        Column("new", [figure(value) for value in rows["value"]], numeric=True),
        Column("unit", rows["unit"].tolist()),
        Column("change", [percent(change, "+") for change in rows["change"]], numeric=True),
        Column("noise", [percent(noise) for noise in rows["noise"]], numeric=True),
        Column("verdict", rows["verdict"].tolist()),
        Column("notes", notes.where(rows["verdict"] != "same", "").tolist(), remark=True),
    ]
    machine = "" if several else rows["machine"].iloc[0]
    heading = ": ".join(filter(None, [machine, shared(rows, CASE_ASPECTS)]))
    return Report(heading, columns, [*_summary(rows, tolerance), *differing])


def _summary(rows: pd.DataFrame, tolerance: float) -> list[str]:
    counts = rows["verdict"].value_counts()
    compared = counted(int(rows["change"].notna().sum()), "row")
    slower, faster = counts.get("slower", 0), counts.get("faster", 0)
    beyond = f"by more than the noise and {tolerance:g}%"
    lines = [f"{compared} compared: {slower:,} slower and {faster:,} faster {beyond}."]
    others = counts.drop(["same", "slower", "faster"], errors="ignore").sort_index()
    if len(others):
        lines.append(f"Also: {', '.join(f'{count:,} {name}' for name, count in others.items())}.")
    if {"only in old", "only in new"} <= set(others.index):
        lines.append("Rows are compared only if they ran with the same options and threads.")
    return lines
