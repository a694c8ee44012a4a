"""Holds rows against what observe.c saw. It knows what the manual promises, and no more."""

import itertools
from dataclasses import dataclass

# Speeds mean nothing under the emulator, so there is no search.
BRIEF = "--samples 1 --variant scalar"
PAGE = 4096
HUGE_PAGES = 512  # of those
# An array starts up to so many pages into its mapping, so its seams are known no better.
SKEW_PAGES = 12
# Arrays read, and arrays written.
KERNELS = {
    "read": (1, 0), "write": (0, 1), "copy": (1, 1), "triad": (2, 1), "hexad": (5, 1),
    "update": (0, 1), "memcpy": (1, 1), "latency": (1, 0),
}  # fmt: skip


@dataclass
class Expected:
    """One mapping. It has equal shares, and `homes` has the nodes that each may be on."""

    pages: int
    homes: list

    def fits(self, nodes):
        return self.pages - 1 <= len(nodes) <= self.pages + SKEW_PAGES + HUGE_PAGES

    def strays(self, nodes):
        share = self.pages / len(self.homes)
        return sum(
            node >= 0 and node not in home
            for index, home in enumerate(self.homes)
            for node in nodes[int(index * share) + SKEW_PAGES : int((index + 1) * share) - 1]
        )


def findings(row):
    return row["findings"].split()


def numbers(places):
    return {int(place.removeprefix("numa")) for place in places.split("+") if place}


def weighted(places):
    terms = [(*term.split(":"), 1)[:2] for term in places.split("+")]
    return [(place, int(weight) / sum(int(w) for _, w in terms)) for place, weight in terms]


def thread_nodes(guest, process):
    return sorted(guest.node_of(cpu) for cpu in process["cpus"])


def homes_of(guest, row, process, place, policy, allowed):
    if place != "cpu":
        return [numbers(place)]
    if policy or row["bind"] == "none":
        return [policy or allowed]
    nodes = thread_nodes(guest, process) if row["on"] == "cpu" else numbers(row["on"])
    return [{node} if node in allowed else allowed for node in nodes]


def expected_of(guest, row, process, policy, allowed):
    """If either side is split, the arrays of both are cut into the same segments."""
    sides = [
        (weighted(row[side]), count)
        for side, count in zip(("from", "to"), KERNELS[row["kernel"]])
        if count
    ]
    fractions = [fraction for _, fraction in max((places for places, _ in sides), key=len)]
    return [
        Expected(
            int(int(row["array_bytes"]) * fraction / PAGE),
            homes_of(guest, row, process, place, policy, allowed),
        )
        for places, count in sides
        for (place, _), fraction in zip(itertools.cycle(places), fractions)
        for _ in range(count)
    ]


def check_case(guest, rows, process, policy, allowed):
    """Gives each array that was seen to the row that it suits best, and returns each row's fraction
    of pages that are not where they belong."""
    arrays = [[node for node, pages in runs for _ in range(pages)] for runs in process["arrays"]]
    if rows[0]["threads"] == "1":  # OpenMP keeps an earlier team's threads, asleep
        process = process | {"cpus": process["cpus"][:1]}
    if len(rows) == 1 and rows[0]["bind"] != "none":
        assert len(process["cpus"]) == int(rows[0]["threads"])
        assert rows[0]["on"] == "cpu" or set(thread_nodes(guest, process)) == numbers(rows[0]["on"])
    # Jobs that ran together may have arrays that nothing tells apart. They are checked as one.
    alike = policy or any(row["from"] == "cpu" or "misplaced" in findings(row) for row in rows)
    fractions = []
    for group in [rows] if alike else [[row] for row in rows]:
        named = {node for row in group for node in numbers(row["memory_nodes"])}
        said = {finding for row in group for finding in findings(row)}
        found, strays, pages = set(), 0, 0
        expected = [e for row in group for e in expected_of(guest, row, process, policy, allowed)]
        for wanted in sorted(expected, key=lambda wanted: max(map(len, wanted.homes))):
            best = min(
                filter(wanted.fits, arrays),
                key=lambda nodes, w=wanted, n=named: (w.strays(nodes), len({*nodes} - n - {-1})),
            )
            arrays.remove(best)
            found |= set(best) - {-1}
            strays, pages = strays + wanted.strays(best), pages + wanted.pages
        assert named == found
        assert "unlocated" not in said
        # The limit is 1% of any one array, so a few strays in all may or may not pass it.
        if not 0 < strays / pages < 0.02:
            assert ("misplaced" in said) == (strays > 0)
        fractions += [strays / pages] * len(group)
    assert not arrays, "there are arrays that no row accounts for"
    return fractions


def check(guest, rows, policy=None, allowed=None):
    """Returns the stray fraction of each measured row. `policy` has the nodes that numactl names,
    and `allowed` those of a cpuset."""
    allowed = {n for n, node in enumerate(guest.nodes) if node.mib and n in (allowed or {n})}
    assert all(row["status"] != "failed" for row in rows)
    jobs = [row for row in rows if row["scope"] == "job" and row["status"] != "skipped"]
    fractions = []
    for _, group in itertools.groupby(jobs, lambda row: row["case"]):
        case = list(group)
        (process,) = case[0]["seen"]
        fractions += check_case(guest, case, process, policy, allowed)
    return fractions
