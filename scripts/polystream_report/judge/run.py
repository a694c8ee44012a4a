"""The verdict on each part of one machine in one run."""

from __future__ import annotations

import sys
from collections.abc import Hashable
from dataclasses import dataclass, field, replace

from ..cases import natural_order
from ..rows import Row
from ..schema import FINDINGS, findings_that
from ..words import figure
from .blame import Members, blame
from .contract import KINDS

# The gravest first.
VERDICTS = ["faulty", "missing", "unknown", "ok"]
FAILING = ("faulty", "missing")
SPOILING = frozenset(findings_that("spoils"))
UNFINISHED = "its run did not finish"
WHOLE_CPU = frozenset(["cpu"])
LINKS = {"host-link": "its host link", "peer-link": "a link to another GPU"}
ANY_FIGURE = sys.float_info.min
# Things that a run showed, each with an amount, such as a case with its rate.
Proof = dict[Hashable, float]


@dataclass
class Part:
    """What someone would repair, or several that are blamed together. What concerns a node as
    a whole has no name."""

    machine: str
    name: str
    key: str  # the same in all of the machine's runs
    uuid: str = ""
    pci_address: str = ""
    device: str = ""
    verdict: str = "unknown"
    cause: str = ""
    is_implied: bool = False  # by a joint part's problem or the node's, which says more
    evidence: list[Row] = field(default_factory=list)  # the bad rows, worst first
    cases: int = 0  # how many it ran
    needs: Proof = field(default_factory=dict)  # the least that clears it
    history: str = ""  # fixed, still failing or new

    def is_met(self, proof: Proof) -> bool:
        return all(proof.get(thing, 0) >= least for thing, least in self.needs.items())


class Run:
    """`parts` has each part as it was found, `problems` those that are not ok, and `proof` what
    the run showed."""

    def __init__(self, rows: list[Row]) -> None:
        self.rows, self.machine, self.time = rows, rows[0]["machine"], rows[0]["timestamp"]
        self.number, self.finished = rows[0]["run"], rows[0]["finished"]
        self.parts: dict[str, Part] = {}
        self.problems: dict[str, Part] = {}
        self.verdicts = [row for row in rows if row["scope"] == "part"]
        self._find_parts()
        self.check: Proof = {"finished": 1, "seconds": rows[0]["burn_in_s"]}
        self.check["health"] = any(row["preset"] == "health" for row in rows)
        self._blame()
        if not self.finished:
            cut = [r for r in rows if r["scope"] == "window" or "cut-short" in r["findings"]]
            needs: Proof = {("case", row["case"]): ANY_FIGURE for row in cut if row["value"] > 0}
            self.accuse(self.part(UNFINISHED, ""), "unknown", UNFINISHED, needs | self.check)

    def _find_parts(self) -> None:
        """Gives each row its `members`. Ranks may each call their own GPU gpu0."""
        self.keys: dict[Hashable, str] = {}
        for row in self.rows:
            if row["part"] != row["on"]:
                key = self.keys[row["on"]] = self.keys[row["nth_rank"], row["on"]] = row["part"]
                self.keys[f"rank{row['local_rank'] or None}"] = key
                if key not in self.parts:
                    identity = row["uuid"], row["pci_address"], row["device"]
                    self.parts[key] = Part(self.machine, row["on"], key, *identity)
        for row in self.rows:
            row["members"] = frozenset(
                row["part"]
                if name == row["on"] != row["part"]
                else self.keys.get((row["nth_rank"], name)) or self.keys.get(name, name)
                for name in row["touches"]
            )
        for row in self.verdicts:
            if row["verdict"] == "ok":
                self.parts[row["part"]] = replace(self.part(row["part"], row["on"]), verdict="ok")
        # A latency is evidence only where no rate was asked for.
        for row in [] if self.verdicts else sorted(self.rows, key=lambda row: row["unit"] == "ns"):
            # A skipped row may name a NUMA node or a peer that the machine never had.
            is_there = row["device"] and row["runner_kind"] != "numa" and row["reach"] == "own"
            for key in row["members"] if row["value"] > 0 or is_there else ():
                part = self.parts.setdefault(key, self.part(key))
                is_sound = SPOILING.isdisjoint(row["findings"])
                if not (row["value"] > 0 and (is_sound or row["has_floor"])):
                    part.cause = part.cause or _why_no_rate(row)
                elif row["unit"] != "ns" or not part.cause:
                    part.verdict = "ok"

    def part(self, key: str, name: str | None = None) -> Part:
        return self.parts.get(key) or Part(self.machine, key if name is None else name, key)

    def accuse(self, part: Part, verdict: str, cause: str, needs: Proof) -> Part:
        """A verdict is never softened."""
        known = self.problems.get(part.key)
        if not known or (verdict in FAILING and known.verdict not in FAILING):
            self.problems[part.key] = replace(part, verdict=verdict, cause=cause, needs=needs)
        return self.problems[part.key]

    def proof(self) -> Proof:
        sound = [row for row in self.rows if row["value"] > 0 and not row["spoiled"]]
        proof: Proof = {("case", row["case"]): row["value"] for row in sound}
        proof |= {("compared", row["case"]): 1 for row in sound if row["compared"]}
        passed = {key for key, part in self.parts.items() if part.verdict == "ok"}
        proof |= {("ok", key): 1 for key in (passed | {"cpu"}) - self.problems.keys()}
        proof["floor"] = any(row["has_floor"] for row in self.rows)
        proof["verdict"] = bool(self.verdicts) or proof["floor"] or self.check["health"]
        return proof | (self.check if self.finished else {})

    def _blame(self) -> None:
        """The node's own verdicts stand, and its rows' statuses stand in for absent ones."""
        members = self._take_own_verdicts()
        busy = {row["part"] for row in self.rows if "other-process" in row["findings"]}
        jobs = []
        for row in (row for row in self.rows if row["scope"] != "part"):
            row["charge"], row["cause"] = _charge(row, not self.verdicts, busy)
            if row["charge"] == "unknown":
                row["members"] = row["members"] & busy or row["members"]
            if row["charge"] or row["status"] in ("slow", "failed"):
                jobs.append(row)
        if not (jobs or members):
            return
        pairs = {row["members"] for row in self.rows if row["value"] > 0}
        good_pairs = {pair for pair in pairs - {row["members"] for row in jobs} if len(pair) == 2}
        of_host = [
            row for row in self.rows if row["reach"] == "host" or row["runner_kind"] == "numa"
        ]
        self.numa_nodes = {key for row in of_host for key in row["members"]} - {"cpu"}
        for verdict in VERDICTS[:-1]:
            charged = [row for row in jobs if row["charge"] == verdict]
            alone = {row["members"] for row in charged if not row["crowded"]}
            for blamed in blame(alone - {WHOLE_CPU}, good_pairs, self._known(verdict)):
                members[self._accuse_all(blamed, verdict)] = blamed
            if WHOLE_CPU in alone and self._known(verdict).isdisjoint(self.numa_nodes | WHOLE_CPU):
                members[self._accuse_all(WHOLE_CPU, verdict)] = WHOLE_CPU
            # Links that are slow only when loaded together share a switch.
            crowd = {key for row in charged if row["crowded"] for key in row["members"]}
            # When one job of a case fails, all of them do.
            failed = {
                row["part"] for row in charged if row["crowded"] and row["status"] == "failed"
            }
            known = self._known(verdict)
            if together := frozenset(crowd - known - (failed if failed & known else set())):
                members[self._accuse_all(together, verdict)] = together
        for key, blamed in members.items():
            self._add_evidence(self.problems[key], blamed, jobs)

    def _take_own_verdicts(self) -> dict[str, Members]:
        """The members of each part that is not ok."""
        own = [row for row in self.verdicts if row["verdict"] != "ok"]
        shared = frozenset(row["part"] for row in own if "shared-fault" in row["findings"])
        members = {}
        for row in own:
            key = row["part"]
            is_joint = row["runner_kind"] not in ("gpu", "numa", "lost-gpu")
            part = self.part(key, row["on"])
            by_floor = not row["findings"].isdisjoint(["under-floor", "no-reference"])
            by_floor |= is_joint and row["verdict"] == "missing"
            needs: Proof = {"verdict": 1, "floor": by_floor}
            self.accuse(part, row["verdict"], _cause(row), needs).is_implied = key in shared
            members[key] = (row["members"] & shared or shared) if is_joint else frozenset([key])
        return members

    def _known(self, verdict: str) -> set[str]:
        """The parts whose problems explain a row with this charge."""
        grave = VERDICTS if verdict == "unknown" else FAILING
        return {key for key, p in self.problems.items() if p.verdict in grave or p.is_implied}

    def _accuse_all(self, blamed: Members, verdict: str) -> str:
        parts = [self.part(key) for key in sorted(blamed)]
        if len(parts) == 1:
            return self.accuse(parts[0], verdict, "", {}).key
        names = sorted((part.name for part in parts), key=natural_order)
        if len(set(names)) < len(names):
            names = [part.pci_address for part in parts]
        gpus = {key for key, part in self.parts.items() if part.pci_address}
        name = "all-gpus" if blamed == gpus and len(gpus) > 2 else "+".join(names)
        for part in parts:
            needs: Proof = {("ok", part.key): 1}
            self.accuse(part, "unknown", f"is one of {name}", needs).is_implied = True
        return self.accuse(self.part(name), verdict, "", {}).key

    def _add_evidence(self, problem: Part, blamed: Members, bad_rows: list[Row]) -> None:
        """The rows against it, and what a newer run has to repeat for it to count as fixed."""
        # The whole CPU's rows are evidence about each NUMA node too.
        whose = {*blamed, problem.key, *(WHOLE_CPU if blamed & self.numa_nodes else ())}
        others = self.problems.keys() - whose
        rows = [row for row in bad_rows if not row["members"].isdisjoint(whose)]
        problem.evidence = sorted(rows, key=_gravity)
        rows = [row for row in rows if row["members"].isdisjoint(others)] or rows
        # What polystream said of a row says more than that it is behind.
        charged = [row for row in problem.evidence if row["charge"] == problem.verdict]
        if charged and not problem.cause:
            problem.cause = min(charged, key=lambda row: row["status"] == "ok")["cause"]
        ran = [row for row in self.rows if row["kernel"] and not row["members"].isdisjoint(blamed)]
        problem.cases = len({row["case"] for row in [*ran, *problem.evidence]})
        if not rows and problem.verdict == "faulty":
            rows = [row for row in ran if row["value"] > 0]
        for row in (row for row in rows if row["kernel"] and not row["is_total"]):
            under_floor = row["unit"] != "ns" and row["value"] < row["floor_gbps"]
            problem.needs["case", row["case"]] = row["floor_gbps"] if under_floor else ANY_FIGURE
            if row["behind"] or row["split"]:
                problem.needs["compared", row["case"]] = 1
            if row["status"] == "slow":
                problem.needs["verdict"] = 1
        # A GPU without a number or an address is back once some GPU is.
        nameless = problem.key == "lost-gpu"
        problem.needs |= {"gpus": 1} if nameless else {("ok", key): 1 for key in blamed if key}
        problem.needs |= self.check


def _charge(row: Row, statuses_stand_in: bool, busy: set[str]) -> tuple[str, str]:
    """The verdict that a row calls for, if any, and why."""
    is_busy = not row["members"].isdisjoint(busy)
    # This is for the part rows to weigh. Without them the run did not finish.
    if row["ends_with_parts"] and row["status"] == "slow" and (is_busy or row["spoiled"]):
        return "", ""
    if statuses_stand_in and (row["status"] in ("slow", "failed") or row["verdict"]):
        said = [row["status"] if row["status"] != "ok" else "", _cause(row)]
        return row["verdict"] or "faulty", ": ".join(filter(None, said))
    if row["lacks"] > 0:
        if "staged" in row["findings"]:
            return "faulty", "has no peer access, which similar nodes have"
        peaks = f"{figure(row['peak_gbps'])} GB/s, where similar nodes have {figure(row['lacks'])}"
        return "faulty", f"{LINKS.get(row['reach'], 'its memory')} has a peak of {peaks}"
    if row["missed"] and not SPOILING.isdisjoint(row["findings"]):
        return "unknown", _why_no_rate(row)
    if row["missed"]:
        what = KINDS.get(row["kind"], "any job")
        cause = f"is under the {figure(row['required'])} GB/s required of {what}"
    elif row["behind"] or (statuses_stand_in and "slower-than-like" in row["findings"]):
        cause = f"{LINKS.get(row['reach'], 'its memory')} is slower than others of its model"
        cause += " when all are loaded together" * row["crowded"]
    elif row["split"] and row["unit"] != "ns":
        return "unknown", "is well under the fastest of its model, and so are most others"
    else:
        return "", ""
    if is_busy:
        return "unknown", f"{cause}, but {FINDINGS['other-process']['meaning']}"
    if "slice" in row["findings"] and row["reach"] != "own":
        return "unknown", f"{cause}, but other slices of its card share that link"
    return "faulty", cause


def _gravity(row: Row) -> tuple[object, ...]:
    """A row that touches one part says most about it."""
    shortfall = row["shortfall"] if row["behind"] else 0
    breadth = len(row["touches"]) + (row["members"] == WHOLE_CPU)
    return (
        row["status"] != "failed",
        breadth,
        row["reach"] != "own",
        row["unit"] == "ns",
        -shortfall,
    )


def _cause(row: Row) -> str:
    codes = [code for code in FINDINGS if code in row["findings"] and FINDINGS[code]["status"]]
    return str(row["notes"]) or "; ".join(FINDINGS[code]["meaning"] for code in codes)


def _why_no_rate(row: Row) -> str:
    spoilers = [FINDINGS[code]["meaning"] for code in sorted(SPOILING & row["findings"])]
    if row["value"] > 0:
        return f"has no usable rate: {'; '.join(spoilers)}; measure it again on an idle machine"
    return ": ".join(filter(None, ["was not measured", row["notes"]]))
