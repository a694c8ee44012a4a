"""One cell's text into its value. Each function raises ValueError with the cause."""

from __future__ import annotations

import math
import re
import sys
from datetime import datetime, timezone

from ..schema import ANY, COLUMNS
from .places import PLACES, places

PLAIN = re.compile(r"-?\d+(\.\d+)?([eE][-+]?\d{1,2})?")
# 1.234 and 1,234 are a fraction in one country and a thousand in the next.
AMBIGUOUS = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")
GENERAL = re.compile(
    r"(?P<sign>[-+]?)(?=[.,]?\d)"
    r"(?P<whole>[1-9]\d{0,2}(?P<group>[.,'’ \u00a0\u202f])\d{3}(?:(?P=group)\d{3})*|\d*)"
    r"(?:(?!(?P=group))(?P<mark>[.,])(?P<fraction>\d*))?"
    r"(?P<exponent>[eE][-+]?\d{1,2})?"
)
ROUNDED = re.compile(r"\d[.,](\d*[1-9])0*[eE]\+?(\d{1,2})")
GUARD = re.compile(r"^'(?=[-=+@'\t\r])")
SMALLEST_ELEMENT = 4
TRUTH_VALUES = {"true": "yes", "false": "no"}
# What a setting may hold besides a number.
SETTING_WORDS = {"size": ["auto", "l1", "l2", "l3"], "blocks": ["auto"], "block_size": ["auto"]}
NEVER_EMPTY = ("scope", "status")


def is_number(column: str) -> bool:
    """A key is always text, since an unknown number (NaN) would not match itself."""
    return COLUMNS[column]["type"] == "number" and not COLUMNS[column]["key"]


def convert(column: str, cell: str, decimal_mark: str) -> object:
    text, kind = cell.strip(), COLUMNS[column]["type"]
    text = text.removesuffix("%").strip() if column.endswith("_percent") else text
    if is_number(column):
        # Nothing checks a latency as bytes / seconds checks a rate, so its mark is never guessed.
        ambiguous = column == "latency_ns" and decimal_mark not in text
        return _number(text, "" if ambiguous else decimal_mark) if text else math.nan
    if column == "timestamp":
        return _seconds(text)
    if column == "findings":  # a later release may have codes that this one does not know
        return frozenset(text.lower().split())
    if column == "cache_levels":
        return tuple((name, float(size)) for name, size in re.findall(r"(L\d)=(\d+)", text))
    if kind == "text":
        # The apostrophe only keeps a spreadsheet from taking the text for a formula.
        return sys.intern(GUARD.sub("", text).replace("\r\n", "\n"))
    text = text.lower()
    text = _name(column, text) if kind == "name" else _setting(column, text, decimal_mark)
    # An option at its default is the same case as one that does not apply.
    is_option = COLUMNS[column]["key"] and COLUMNS[column]["phrase"]
    return "" if is_option and text in ("auto", COLUMNS[column]["unsaid"]) else text


def _seconds(text: str) -> float:
    """Unknown if a spreadsheet rewrote it as a local date, whose day and month could be swapped."""
    try:
        time = datetime.fromisoformat(text.upper().replace("Z", "+00:00"))
    except ValueError:
        return math.nan
    return time.replace(tzinfo=time.tzinfo or timezone.utc).timestamp()


def _number(text: str, decimal_mark: str) -> float:
    if ambiguous := AMBIGUOUS.fullmatch(text):
        if not decimal_mark:
            raise ValueError(
                "could be a fraction or thousands; save the file with one decimal mark "
                "and no thousands separator"
            )
        return float(text.replace(ambiguous[1], "." if ambiguous[1] == decimal_mark else ""))
    found = GENERAL.fullmatch(text)
    if not found:
        raise ValueError("is not a number")
    whole = found["whole"].replace(found["group"] or " ", "")
    return float(f"{found['sign']}{whole}.{found['fraction'] or 0}{found['exponent'] or ''}")


def _setting(column: str, text: str, decimal_mark: str) -> str:
    if text in ("", *SETTING_WORDS.get(column, [])):
        return text
    if column == "size" and text.endswith("%"):
        return f"{_number(text[:-1].strip(), decimal_mark):g}%"
    rounded = ROUNDED.fullmatch(text)
    if rounded and 1 < len(rounded[1]) < int(rounded[2]):
        raise ValueError(
            "has lost digits in a spreadsheet, so it would match no other run; "
            "format the column as whole numbers"
        )
    value = _number(text, decimal_mark)
    if column == "size" and 0 < value < SMALLEST_ELEMENT:  # a spreadsheet saves 150% as 1.5
        return f"{100 * value:g}%"
    if value < 0 or not (value.is_integer() or COLUMNS[column]["type"] == "number"):
        raise ValueError("is not a whole number")
    return f"{value:.15g}"


def _name(column: str, text: str) -> str:
    text, choices = TRUTH_VALUES.get(text, text), COLUMNS[column]["choices"]
    may_be_empty = column not in NEVER_EMPTY
    if column in PLACES:
        places(text)
    elif choices and text not in choices and not (may_be_empty and text in ("", ANY)):
        raise ValueError(f"is not one of {', '.join(filter(None, choices))}")
    return text
