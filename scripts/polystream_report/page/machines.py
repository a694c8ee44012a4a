"""The list of machines, with identical ones folded into one line so that an odd one stands out."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection

from ..hardware import descriptions
from ..judge.inventory import Hardware
from ..words import counted, host_list
from .markup import element, terms


def machines(nodes: Collection[Hardware], most: int) -> str:
    """The commonest kind is described whole, and each other kind by how it differs."""
    kinds = defaultdict(list)
    for node, description in zip(nodes, descriptions(nodes)):
        kinds[tuple(description.items())].append(node.name)
    ranked = sorted(kinds, key=lambda kind: -len(kinds[kind]))
    entries = []
    for kind in ranked[:most]:
        names = kinds[kind]
        if kind is ranked[0]:
            facts = [f"{name}: {value}" for name, value in kind if value]
        else:
            facts = [
                f"{fact[0]}: {fact[1] or 'none known'}" for fact in kind if fact not in ranked[0]
            ]
        count = f" ({counted(len(names), 'node')})" if len(names) > 1 else ""
        entries.append(
            (host_list(names) + count, facts if any(dict(kind).values()) else ["unknown"])
        )
    note = "Identical nodes share a line. Each later line gives only what differs from the first."
    if len(ranked) > most:
        note = f"The first {most:,} of {len(ranked):,} lines; --max-rows shows more. {note}"
    said = element("p", note, "quiet") if len(ranked) > 1 else ""
    heading = "Machines" if len(nodes) > 1 else "Machine"
    return (
        f'<section id="{heading.lower()}">{element("h2", heading)}'
        f"{said}{terms(entries, 'kinds')}</section>"
    )
