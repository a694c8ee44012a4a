"""Numbers and users' text, as people read them."""

import math
import os
import re
from collections.abc import Sequence
from datetime import datetime, timezone
from pathlib import Path

CONTROL = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def plain(text: str) -> str:
    """One line that cannot steer a terminal or break an SVG file."""
    return text if text.isprintable() else CONTROL.sub(" ", text)


def shortened(text: str, limit: int) -> str:
    """Cut in the middle, since names of machines tend to differ at their ends."""
    if len(text) <= limit:
        return text
    return f"{text[: limit // 2]}…{text[len(text) - (limit - 1) // 2 :]}"


def figure(value: float) -> str:
    """Four significant digits; empty when unknown."""
    if math.isnan(value):
        return ""
    decimals = max(0, 3 - int(f"{value:.3e}".partition("e")[2]))
    return f"{value:.{decimals}f}"


def percent(value: float, sign: str = "") -> str:
    return "" if math.isnan(value) else f"{value:{sign}.1f}%"


def byte_size(count: float) -> str:
    for unit in ("B", "KiB", "MiB", "GiB"):
        if count < 1024:
            return f"{count:.4g} {unit}"
        count /= 1024
    return f"{count:.4g} TiB"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def abridged(names: Sequence[str], most: int = 3) -> list[str]:
    return [*names[:most], f"and {len(names) - most:,} more"] if names[most:] else list(names)


def date(seconds: float, form: str = "%Y-%m-%d %H:%M:%S UTC") -> str:
    return datetime.fromtimestamp(seconds, timezone.utc).strftime(form)


def file_tags(files: Sequence[str]) -> list[str]:
    """The first of their folders, stems, names and numbers that tells the files apart."""
    paths = [Path(os.path.abspath(file)) for file in files]
    names = [(path.parent.name, path.stem, path.name, str(n)) for n, path in enumerate(paths, 1)]
    return next(list(tags) for tags in zip(*names) if len(set(tags)) == len(files))


def host_list(names: Sequence[str]) -> str:
    """n01, n02, n03 and n07 as n[01-03], n07, which is how schedulers write them."""
    ranges: list[list[str]] = []  # of the prefix, the first and last number, and the suffix
    split = [re.fullmatch(r"(.*?)(\d{0,18})(\D*)", name, re.DOTALL) for name in names]
    pieces = [(match[1], match[2], match[3]) for match in split if match]
    for prefix, number, suffix in sorted(pieces, key=lambda p: (p[0], p[2], int(p[1] or 0))):
        last = ranges[-1] if ranges else ["", "", "", ""]
        follows = last[2] and number == f"{int(last[2]) + 1:0{len(last[2])}}"
        if follows and (prefix, suffix) == (last[0], last[3]):
            last[2] = number
        else:
            ranges.append([prefix, number, number, suffix])
    said = [f"{p}{a}{s}" if a == z else f"{p}[{a}-{z}]{s}" for p, a, z, s in ranges]
    return ", ".join(abridged(said, 12))


def short_place(place: str) -> str:
    """gpu0+gpu1+gpu2+gpu3 as gpu0..3."""
    names = place.split("+")
    first = re.fullmatch(r"([a-z]+)(\d+)", names[0])
    if len(names) < 3 or not first:
        return place
    numbers = range(int(first[2]), int(first[2]) + len(names))
    in_a_row = names == [f"{first[1]}{number}" for number in numbers]
    return f"{names[0]}..{numbers[-1]}" if in_a_row else place
