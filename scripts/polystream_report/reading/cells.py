"""One cell's text into its value. Each function raises ValueError with the cause."""

from __future__ import annotations

import math
import re
import sys

from ..schema import ANY, COLUMNS, STATUSES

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
YES_OR_NO = {"yes": "yes", "true": "yes", "no": "no", "false": "no", "": ""}


def is_number(column: str) -> bool:
    """A key is always text, since an unknown number (NaN) would not match itself."""
    return COLUMNS[column]["type"] == "number" and not COLUMNS[column]["key"]


def convert(column: str, cell: str, decimal_mark: str) -> str | float:
    text, kind = cell.strip(), COLUMNS[column]["type"]
    if is_number(column):
        if decimal_mark == "." and PLAIN.fullmatch(text):  # nearly every cell of a large file
            return float(text)
        text = text.removesuffix("%").strip() if column.endswith("_percent") else text
        # Nothing checks a latency as bytes / seconds checks a rate, so it gets no benefit of doubt.
        doubtful = column == "latency_ns" and decimal_mark not in text
        return _number(text, "" if doubtful else decimal_mark) if text else math.nan
    if kind == "text":
        # The apostrophe only keeps a spreadsheet from taking the text for a formula.
        return sys.intern(GUARD.sub("", text).replace("\r\n", "\n"))
    # A default that older files imply is read as empty, as it is where the option does not apply.
    if text.lower() == COLUMNS[column]["older"] == COLUMNS[column]["unsaid"]:
        return ""
    if kind == "name":
        return _name(column, text.lower())
    return _setting(column, text.lower(), decimal_mark)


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
    if text in ("", ANY) or text[0].isalpha():
        return text
    if text.endswith("%"):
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
    if column == "status" and text not in STATUSES:
        raise ValueError(f"is not one of {', '.join(STATUSES)}")
    if column == "scope" and not text:
        raise ValueError("is empty")
    if column == "both_ways" and text not in YES_OR_NO:
        raise ValueError("is not yes or no")
    return YES_OR_NO[text] if column == "both_ways" else text
