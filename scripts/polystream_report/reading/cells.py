"""One cell's text into its value. Each function raises ValueError with the cause."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable

from polystream_report.columns import COLUMNS, STATUSES, Kind

PLAIN = re.compile(r"-?\d+(\.\d+)?([eE][-+]?\d{1,2})?")
# 1.234 and 1,234 are a fraction in one country and a thousand in the next.
AMBIGUOUS = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")
GENERAL = re.compile(
    r"(?P<sign>[-+]?)"
    r"(?P<whole>[1-9]\d{0,2}(?P<group>[.,'’ \u00a0\u202f])\d{3}(?:(?P=group)\d{3})*|\d*)"
    r"(?:(?P<mark>[.,])(?P<fraction>\d*))?"
    r"(?P<exponent>[eE][-+]?\d{1,2})?"
)
ROUNDED = re.compile(r"\d[.,](\d*[1-9])0*[eE]\+?(\d{1,2})")
FIGURES = ("gbps", "link_gbps", "latency_ns")
YES_OR_NO = {"yes": "yes", "true": "yes", "no": "no", "false": "no", "": ""}


def convert(column: str, cell: str, decimal_mark: str) -> str | float:
    text = cell.strip()
    kind = COLUMNS[column]
    if kind is Kind.NUMBER:
        if column.endswith("_percent"):
            text = text.removesuffix("%").strip()
        if column in FIGURES and decimal_mark not in text:
            # Read as thousands, a stray decimal mark would multiply the very figure judged.
            decimal_mark = ""
        return _number(text, decimal_mark) if text else math.nan
    if kind is Kind.SETTING:
        return _setting(text.lower(), decimal_mark)
    if kind is Kind.NAME:
        return _name(column, text.lower())
    return text.replace("\r\n", "\n")


def shown_decimal_marks(cells: Iterable[str]) -> set[str]:
    """The decimal marks in the first few cells that leave no doubt."""
    marks: list[str] = []
    for cell in cells:
        found = GENERAL.fullmatch(cell.strip())
        if found and found["mark"] and not AMBIGUOUS.fullmatch(cell.strip()):
            marks.append(found["mark"])
            if len(marks) == 12:
                break
    return set(marks)


def _number(text: str, decimal_mark: str) -> float:
    if decimal_mark == "." and PLAIN.fullmatch(text):
        return float(text)
    if ambiguous := AMBIGUOUS.fullmatch(text):
        if not decimal_mark:
            raise ValueError(
                "could be a fraction or thousands; save the file with one decimal mark "
                "and no thousands separator"
            )
        return float(text.replace(ambiguous[1], "." if ambiguous[1] == decimal_mark else ""))
    found = GENERAL.fullmatch(text)
    if not found or not (found["whole"] or found["fraction"]):
        raise ValueError("is not a number")
    if found["group"] and found["group"] == found["mark"]:
        raise ValueError("is not a number")
    whole = found["whole"].replace(found["group"] or " ", "")
    return float(f"{found['sign']}{whole}.{found['fraction'] or 0}{found['exponent'] or ''}")


def _setting(text: str, decimal_mark: str) -> str:
    if text in ("", "auto"):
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
    if value < 0 or not value.is_integer():
        raise ValueError("is not a whole number")
    return str(int(value))


def _name(column: str, text: str) -> str:
    if column == "status" and text not in STATUSES:
        raise ValueError(f"is not one of {', '.join(STATUSES)}")
    if column in ("kernel", "scope") and not text:
        raise ValueError("is empty")
    if column == "both_ways":
        if text not in YES_OR_NO:
            raise ValueError("is not yes or no")
        return YES_OR_NO[text]
    return text
