"""Works out which run and which machine each row comes from."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass

import pandas as pd

from ..rows import case_ids, group_ids, has_finding, mapped
from ..words import file_tags
from .records import Document

# Replacing a GPU takes at least this long.
REPAIR_SECONDS = 600


@dataclass
class Namesake:
    """One of the machines that go by a name."""

    file: str
    models: dict[str, str]  # of the CPU, and of each GPU by its name
    checked: set[tuple[str, int]]  # each run's preset and first case on a GPU
    uuids: set[str]
    runs: list[int]

    def contradicts(self, other: Namesake) -> bool:
        """Other models, or the same check of GPUs of which not one is the same. A cloud hands out
        another GPU each time, and its presets are still a survey of one kind of machine."""
        differ = {
            name
            for name in self.models.keys() & other.models
            if self.models[name] != other.models[name]
        }
        other_gpus = bool(differ or self.checked & other.checked) and not self.uuids & other.uuids
        return "cpu" in differ or other_gpus


def with_runs(rows: pd.DataFrame, documents: list[Document]) -> pd.DataFrame:
    """Adds `case`, `machine`, `cpu_model`, `run` (numbered in order of time), whether the run
    `finished`, `nth_rank` (among its ranks on the machine) and `part`, which names the runner the
    same way in all runs."""
    rows["case"] = case_ids(rows)
    rows["machine"] = rows["node"].where(rows["node"] != "", rows["host"])
    on_host = rows["runner_kind"].isin(["cpu", "numa", "core"]) & (rows["device"] != "")
    in_file = group_ids(rows, ["file", "machine"])
    models = pd.Series(pd.factorize(rows["device"])[0], rows.index).where(on_host)
    models = models.groupby(in_file).ffill().groupby(in_file).bfill().fillna(-1)
    series = rows[["label", "preset"]].assign(in_file=in_file, model=models)
    rows["run"] = _runs(rows, group_ids(series, list(series.columns)))
    rows["nth_rank"] = rows["rank_number"].groupby(rows["run"]).rank(method="dense").fillna(0)
    rows["finished"] = _finished(rows, documents)
    cpus = rows.loc[on_host, "device"].groupby(rows["run"]).first()
    rows["machine"] = rows["run"].map(_machines(rows, cpus))
    cpus = rows.loc[on_host, "device"].groupby(rows["machine"]).first()
    rows["cpu_model"] = mapped(rows["machine"], lambda machine: cpus.get(machine, ""))
    # A GPU's number depends on which others a process sees, and its UUID changes with a repair.
    # Only MIG slices share an address.
    by_address = (rows["pci_address"] != "") & rows["runner_kind"].isin(["gpu", "lost-gpu"])
    rows["part"] = rows["pci_address"].where(by_address, rows["on"])
    known = rows.loc[by_address & (rows["uuid"] != ""), ["run", "part", "uuid"]]
    slices = known[known.groupby(["run", "part"])["uuid"].transform("nunique") > 1]
    rows.loc[slices.index, "part"] = slices["uuid"]
    return rows


def _runs(rows: pd.DataFrame, series: pd.Series[int]) -> pd.Series[int]:
    """In a file that was appended to, a run begins after part rows or where a case comes again."""
    same = ["case", "case_number", "rank", "pci_address", "uuid", "elapsed_s"]
    jobs = (
        rows[["timestamp", *same]]
        .fillna({"case_number": 0})
        .assign(series=series, of_part=rows["scope"] == "part", health=rows["preset"] == "health")
    )
    # A spreadsheet may have sorted the rows.
    jobs = jobs.sort_values(["series", "timestamp", "of_part"], kind="stable")
    jobs["verdicts"] = (jobs["of_part"].shift(fill_value=False) & ~jobs["of_part"]).cumsum()
    # A health check gives a slow case a second try, which is no new run.
    repeats = jobs.groupby(["series", "verdicts", *same], sort=False).cumcount()
    repeats = repeats.mask(jobs["health"] & ~jobs["of_part"], 0)
    jobs["repeats"] = repeats.groupby([jobs["series"], jobs["verdicts"]]).cummax()
    ids = group_ids(jobs, ["series", "verdicts", "repeats"])
    ends = jobs["timestamp"].groupby(ids).max().fillna(0)
    return ids.map(ends.rank(method="first").astype(int)).sort_index()


def _finished(rows: pd.DataFrame, documents: list[Document]) -> pd.Series[bool]:
    """A signal leaves its mark. A kill shows only in what should have followed."""
    run, is_window = rows["run"], rows["scope"] == "window"
    stopped = has_finding(rows, "cut-short")
    stopped |= rows["file"].isin([str(each.path) for each in documents if each.was_stopped])
    if is_window.any():
        stopped |= is_window.groupby([run, rows["case_number"].fillna(0)]).transform("all")
    has_verdict = (rows["preset"] == "health") | (rows["floor_gbps"] > 0)
    has_parts = (rows["scope"] == "part").groupby(run).transform("any")
    stopped |= has_verdict & rows["ends_with_parts"] & ~has_parts
    return ~stopped.groupby(run).transform("any")


def _machines(rows: pd.DataFrame, cpus: pd.Series[str]) -> dict[int, str]:
    """Each run's machine. Containers and cloned images share a host name, so their hardware has
    to tell them apart. A scheduler's name stays with its node, whatever GPUs are put in."""
    firsts = rows[["run", "machine", "file"]].drop_duplicates("run").to_numpy()
    seen = {run: Namesake(file, {}, set(), set(), [run]) for run, _, file in firsts}
    for run, model in cpus.to_dict().items():
        seen[run].models["cpu"] = model
    named = (rows["uuid"] != "") & (rows["node"] == "") & (rows["scope"] != "part")
    named &= rows["run"].groupby(rows["machine"]).transform("nunique") > 1
    gpus = rows.loc[named, ["run", "on", "device", "preset", "case", "uuid"]].drop_duplicates(
        ["run", "uuid"]
    )
    for run, name, model, preset, case, uuid in gpus.to_numpy():
        seen[run].models[name] = model
        seen[run].checked = seen[run].checked or {(preset, case)}
        seen[run].uuids.add(uuid)
    by_name: dict[str, list[Namesake]] = defaultdict(list)
    for run, name, _ in firsts:
        new = seen[run]
        if possible := [each for each in by_name[name] if not each.contradicts(new)]:
            known = max(possible, key=lambda each: len(each.uuids & new.uuids))
            known.models |= new.models
            known.checked |= new.checked
            known.uuids |= new.uuids
            known.runs.append(run)
        else:
            by_name[name].append(new)
    names: dict[int, str] = {}
    # Where most machines have a name to themselves, the site does not give one name to several.
    counts = [len(namesakes) for namesakes in by_name.values()]
    trusted = 2 * counts.count(1) > sum(counts)
    times = rows["timestamp"].groupby(rows["run"]).max().to_dict()
    for name, namesakes in by_name.items():
        is_one = trusted and not name.startswith("localhost") and _was_repaired(namesakes, times)
        several = namesakes[1:] and not is_one
        tags = file_tags([each.file for each in namesakes]) if several else [""] * len(namesakes)
        for each, tag in zip(namesakes, tags):
            names |= dict.fromkeys(each.runs, f"{name} ({tag})" if tag else name)
    return names


def _was_repaired(namesakes: list[Namesake], times: dict[Hashable, float]) -> bool:
    """They have the same models, and each began long enough after the one before had ended."""
    first, *later = sorted(namesakes, key=lambda each: min(each.runs))
    return all(
        old.models == new.models and times[min(new.runs)] - times[max(old.runs)] > REPAIR_SECONDS
        for old, new in zip([first, *later], later)
    )
