"""Holds verdicts against what was planted. It knows nothing of how they were reached."""

from collections import Counter
from dataclasses import dataclass

from fleet_drawing import BETWEEN_GPUS, kind_of, node_shows
from fleet_running import address_of, listed_gpus, node_name, number_of

BLAMED = ("faulty", "missing")
# What the report may make of the program's verdict: it has more to compare with, and never softens.
NO_SOFTER = {"unknown": ("unknown", "faulty"), "faulty": ("faulty",), "missing": ("missing",)}


@dataclass
class Verdicts:
    """What the program or the report says of one node, by the names that were drawn."""

    single: dict
    blamed_together: list
    node_blamed: bool


def members_of(node, name, address):
    gpus = node.model.parts("gpu")
    if name == "lost-gpu":
        return [gpu for gpu in gpus if address_of(gpu) == address.lower()]
    if name in ("all-gpus", "cpu"):
        return gpus if name == "all-gpus" else node.model.parts("numa")
    listed = listed_gpus(node)
    return [listed[number_of(n)] if kind_of(n) == "gpu" else n for n in name.split("+")]


def verdicts_of(node, parts):
    """`parts` are (name, PCI address, verdict), where an empty name means the node as a whole."""
    said = Verdicts({}, [], False)
    for name, address, verdict in parts:
        if not name:
            said.node_blamed |= verdict in BLAMED
        elif "+" in name or name in ("all-gpus", "cpu"):
            said.blamed_together += [set(members_of(node, name, address))] * (verdict in BLAMED)
        else:
            (part,) = members_of(node, name, address)
            said.single[part] = verdict
    return said


def is_mostly_sick(nodes, kind):
    """Of the parts that were free to be measured."""
    sick = sum(kind_of(part) == kind for node in nodes for part in node.touched())
    return sick > sum(len(node.sound(kind)) for node in nodes)


def could_be_either_end(node, part):
    """Whether the part is an end of a sick link that no third GPU can pin on one of them."""
    for fault in node.faults:
        if fault.joint and part in fault.parts:
            return True
        if fault.what in BETWEEN_GPUS and not fault.joint:
            peers = node.sound_peers(fault.parts[0])
            if len(peers) < 2 and part in {*fault.parts, *peers}:
                return True
    return False


def excuse_for_unknown(node, part, said, group):
    if node.stop:
        return "its run was cut off"
    if part == node.busy:
        return "it was busy"
    if could_be_either_end(node, part) and any(part in ends for ends in said.blamed_together):
        return "the link between it and another GPU is blamed"
    if is_mostly_sick([node], kind_of(part)) or is_mostly_sick(group, kind_of(part)):
        return "most of its group is sick"
    return None


class Audit:
    def __init__(self):
        self.counts = Counter()
        self.errors = []

    def check_parts(self, judge, node, said, group, shown):
        """`shown` are the node's faults that this judge has the means to find."""
        sick = {part for fault in shown if not fault.joint for part in fault.parts}
        may_be_blamed = {
            part for f in node.faults if not f.joint or f.what == "no-peers" for part in f.parts
        }
        for part in (*node.model.parts("numa"), *node.model.parts("gpu")):
            verdict = said.single.get(part)
            self.counts[
                f"{judge}: parts {verdict or 'without a verdict (the run was killed)'}"
            ] += 1
            if verdict is None and node.stop != "kill":
                yield f"{part} has no verdict"
            elif verdict == "ok" and part in sick:
                yield f"{part} is sick and ok"
            elif verdict == "ok" and part == node.busy and node.busy_share < 1:
                yield f"{part} is slowed by other work and ok"
            elif verdict in BLAMED and part not in may_be_blamed:
                yield f"{part} is healthy and {verdict}"
            elif verdict == "unknown":
                excuse = excuse_for_unknown(node, part, said, group)
                self.counts[f"{judge}: parts unknown since {excuse}"] += 1
                if excuse is None:
                    yield f"{part} is unknown for no reason"
        for fault in shown:
            passes = {said.single.get(end) for end in fault.parts} == {"ok"}
            if fault.joint and passes and not said.node_blamed:
                yield f"what joins {'+'.join(fault.parts)} is sick, and they are ok"
        for ends in said.blamed_together:
            if ends.isdisjoint(node.touched()):
                yield f"{'+'.join(sorted(ends))} are healthy and blamed together"
        if said.node_blamed and not node.faults:
            yield "the node is healthy and blamed"

    def check_program(self, node, run):
        parts = run.parts()
        said = verdicts_of(node, [(row["on"], row["pci_address"], row["verdict"]) for row in parts])
        shown = [fault for fault in node.faults if node_shows(node, fault)]
        errors = list(self.check_parts("program", node, said, [node], shown))
        status_of = {"missing": 3, "faulty": 4, "unknown": 5}
        statuses = [
            1 if row["status"] == "failed" else status_of[row["verdict"]]
            for row in parts
            if row["verdict"] != "ok"
        ]
        if run.status < 128 and run.status != min(statuses, default=0):
            errors.append(f"status {run.status} does not follow from the parts")
        return said, errors

    def check_report(self, fleet, node, run, own, said, outcome):
        group = [other for other in fleet if other.model == node.model and not other.stop]
        yield from self.check_parts("report", node, said, group, node.faults)
        for part, verdict in own.single.items():
            if verdict in NO_SOFTER and said.single.get(part) not in NO_SOFTER[verdict]:
                yield f"{part} is {said.single.get(part)}, and {verdict} to the program"
        verdicts = set(said.single.values())
        if said.node_blamed or said.blamed_together or verdicts.intersection(BLAMED):
            expected = {"fail"}
        elif "unknown" in verdicts or node.stop == "kill":
            expected = {"unknown"}
        elif node.faults:
            expected = {"fail", "unknown"}
        else:
            expected = {"pass"}
        if outcome not in expected or (run.status in (1, 3, 4) and outcome != "fail"):
            yield f"the node's outcome is {outcome}"

    def check(self, seed, fleet, runs, verdict):
        self.counts["fleets"] += 1
        self.counts["nodes"] += len(fleet)
        for number, (node, run) in enumerate(zip(fleet, runs)):
            name = node_name(number)
            self.counts.update(f"faults: {fault.what}" for fault in node.faults)
            own, errors = self.check_program(node, run)
            errors = [f"program: {error}" for error in errors]
            if name in verdict.nodes:
                parts = [
                    (p.name, p.pci_address, p.verdict) for p in verdict.parts if p.machine == name
                ]
                said, outcome = verdicts_of(node, parts), verdict.nodes[name].outcome
                found = self.check_report(fleet, node, run, own, said, outcome)
                errors += [f"report: {error}" for error in found]
            else:
                errors.append("report: the node is left out")
            if errors:
                title = f"fleet {seed}, {name} of {len(fleet)}: {'; '.join(errors)}"
                self.errors.append(f"{title}\n  {node}\n  {run.command}")
        outcomes = {node.outcome for node in verdict.nodes.values()}
        if verdict.status != (4 if "fail" in outcomes else 3 if "unknown" in outcomes else 0):
            self.errors.append(
                f"fleet {seed}: status {verdict.status} does not follow from its nodes"
            )
