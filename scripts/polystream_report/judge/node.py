"""Follows one node through its runs. A problem stays until a newer run shows what it needs."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from .inventory import Hardware, Usual, shortages
from .run import FAILING, UNFINISHED, VERDICTS, Part, Proof, Run


@dataclass
class Node:
    hardware: Hardware
    parts: dict[str, Part] = field(default_factory=dict)
    fixed: list[Part] = field(default_factory=list)
    ran_again: bool = False

    @property
    def outcome(self) -> str:
        verdicts = {part.verdict for part in self.parts.values()}
        return "fail" if verdicts & set(FAILING) else "pass" if verdicts == {"ok"} else "unknown"

    def add(self, key: str, verdict: str, cause: str) -> None:
        """What concerns the node as a whole."""
        self.parts.setdefault(key, Part(self.hardware.name, "", key, verdict=verdict, cause=cause))

    def follow(self, runs: list[Run], usual: Usual | None) -> None:
        problems: list[tuple[Part, float]] = []
        fixed: dict[str, Part] = {}
        proofs: list[Proof] = []
        cases: set[int] = set()
        for run in runs:
            has = self.hardware.by_run.get(run.number, {})
            if usual:
                _add_shortages(run, has, usual)
            self.parts |= {
                key: part
                for key, part in run.parts.items()
                if part.verdict == "ok" or key not in self.parts
            }
            proof = run.proof() | has if runs[1:] else {}
            repeats = not cases.isdisjoint(row["case"] for row in run.rows if row["kernel"])
            before, problems = problems, []
            for problem, time in before:
                # A time that is not known is not later.
                if problem.key in run.problems or not (run.time >= time and problem.is_met(proof)):
                    problems.append((replace(problem, history=""), time))
                elif repeats and problem.verdict in FAILING:
                    fixed[problem.key] = replace(problem, history="fixed")
            failing = {problem.key for problem, _ in before if problem.verdict in FAILING}
            for problem in run.problems.values():
                passed = run.time >= runs[0].time and any(map(problem.is_met, proofs))
                if repeats and passed and problem.key not in failing:
                    problem.history = "new"
                problems.append((problem, run.time))
            # One run that was saved both as CSV and as JSON did not run again.
            self.ran_again |= repeats and (run.time != runs[0].time or proof != proofs[-1])
            proofs.append(proof)
            cases.update(row["case"] for row in run.rows)
        # The gravest verdict is written last, and of equal ones the newest.
        for problem, _ in sorted(problems, key=lambda each: -VERDICTS.index(each[0].verdict)):
            self.parts[problem.key] = problem
            fixed.pop(problem.key, None)
        self.fixed = list(fixed.values())
        for part in self.parts.values() if UNFINISHED in self.parts else ():
            if part.verdict not in FAILING and part.key != UNFINISHED:
                part.verdict, part.cause, part.is_implied = "unknown", UNFINISHED, True


def _add_shortages(run: Run, has: Proof, usual: Usual) -> None:
    for thing, name, least, cause in shortages(has, usual.has):
        key = run.keys.get(name, name) or str(thing)
        if thing != "gpus":
            run.accuse(run.part(key, name), "faulty", cause, {thing: least})
        elif run.finished:
            # A GPU that is there and was not measured says more than the count.
            ran = {row["part"] for row in run.rows if row["status"] != "skipped"}
            idle = [part for part in run.parts.values() if part.pci_address and part.key not in ran]
            for gpu in (gpu for gpu in idle if gpu.key not in run.problems):
                run.accuse(gpu, "missing", gpu.cause, {("ok", gpu.key): 1})
            if has[thing] + len(idle) < least and "lost-gpu" not in run.problems:
                run.accuse(run.part(key, name), "missing", cause, {thing: least})
