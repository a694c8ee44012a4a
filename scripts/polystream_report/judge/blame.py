"""Finds the fewest parts that explain some bad rows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from itertools import permutations

# The parts that a row is evidence about, or that are blamed together.
Members = frozenset[str]


def blame(bad: Iterable[Members], good_pairs: Iterable[Members], known: set[str]) -> list[Members]:
    """`known` parts are at fault already, and explain every row that touches them."""
    left = {members for members in bad if known.isdisjoint(members)}
    blamed = {part for members in left if len(members) == 1 for part in members}
    left = {members for members in left if blamed.isdisjoint(members)}
    # Of a bad pair, one end may be shown to work by another pair.
    working = {end for pair in good_pairs for end in pair}
    blamed.update(*(p - working for p in left if len(p) == 2 and len(p - working) == 1))
    # Where only some pairs have a direct link, a GPU with bad links keeps good pairs too. It is
    # then in more bad pairs than any of its neighbours.
    while True:
        left = {members for members in left if blamed.isdisjoint(members)}
        pairs = [pair for pair in left if len(pair) == 2 and pair & working]
        count = Counter(end for pair in pairs for end in pair)
        beaten = {a for pair in pairs for a, b in permutations(pair) if count[a] <= count[b]}
        if not (common := count.keys() - beaten):
            break
        blamed |= common
    found = [frozenset([part]) for part in blamed]
    while left:
        joint = left.pop()
        while touching := {other for other in left if other & joint}:
            joint, left = joint.union(*touching), left - touching
        found.append(joint)
    return sorted(found, key=sorted)
