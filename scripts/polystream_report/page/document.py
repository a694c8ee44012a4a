"""Assembles the page: verdict, machines, pictures, tables."""

import base64
import hashlib
import shlex
from collections import defaultdict
from pathlib import Path

import pandas as pd

from ..cases import with_aspects
from ..errors import ReportError
from ..judge.fleet import Verdict
from ..plots.choose import choose_pictures, with_file_labels
from ..plots.picture import LINK_NOTE, Picture
from ..reading.files import Results
from ..words import abridged, counted, date, shortened
from .machines import machines
from .markup import bullets, element, table, text
from .opening import opening
from .results import faults_first, result_columns

OPENING = (
    '<!doctype html>\n<html lang="en">\n<head>\n<meta name="generator" content="polystream">\n'
)
STYLE = Path(__file__).with_name("page.css").read_text(encoding="utf-8")
SCRIPT = Path(__file__).with_name("sort.js").read_text(encoding="utf-8")


def check_replaceable(path: Path) -> None:
    """An earlier page can be made again; a mistyped --output must not cost a result."""
    if path.is_file() and path.stat().st_size:
        with path.open("rb") as file:
            if file.read(len(OPENING)) != OPENING.encode():
                raise ReportError(
                    f"{path}: this file exists and is not a report; "
                    "choose another name, or add --force to replace it"
                )


def page(
    results: Results, verdict: Verdict, tolerance: float, most_pictures: int, most_rows: int
) -> str:
    rows = with_file_labels(results.rows)
    listed = faults_first(rows)
    several = len(verdict.nodes) > 1
    subject = counted(len(verdict.nodes), "node") if several else "".join(verdict.nodes)
    title = f"Memory bandwidth of {shortened(subject, 80)}"
    sections = [
        f"<header>{element('h1', title)}{element('p', _dates(rows), 'quiet')}</header>",
        opening(results, verdict, tolerance, most_rows),
        _pictures(*choose_pictures(rows, verdict, most_pictures)),
        machines([node.hardware for node in verdict.nodes.values()], most_rows),
        _results("Bandwidth", rows, listed[rows.loc[listed, "unit"] == "GB/s"], most_rows, several),
        _results("Latency", rows, listed[rows.loc[listed, "unit"] == "ns"], most_rows, several),
        _sources(results),
    ]
    return _document(title, "\n".join(sections))


def _document(title: str, body: str) -> str:
    own = f"style-src {_digest(STYLE)}; script-src {_digest(SCRIPT)}"
    policy = f"default-src 'none'; img-src data:; {own}"
    return (
        f'{OPENING}<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">\n'
        '<link rel="icon" href="data:,">\n'
        f"{element('title', title)}\n<style>{STYLE}</style>\n</head>\n"
        f"<body>\n<main>\n{body}\n</main>\n<script>{SCRIPT}</script>\n</body>\n</html>\n"
    )


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def _dates(rows: pd.DataFrame) -> str:
    times = rows["timestamp"].dropna()
    return " to ".join(dict.fromkeys(map(date, [times.min(), times.max()] if len(times) else [])))


def _results(name: str, rows: pd.DataFrame, listed: pd.Index, most: int, folded: bool) -> str:
    """A fleet's rows would print as scores of pages, and a folded table is not printed."""
    if listed.empty or not most:
        return ""
    rows = with_aspects(rows.loc[listed[:most]])
    note = "Faults come first. Click a heading to sort by it."
    if rows["over_link"].any():
        note += f" {LINK_NOTE}"
    if len(listed) > most:
        note = f"The first {most:,} of {len(listed):,} rows; --max-rows shows more. {note}"
    listing = element("p", note, "quiet") + table(name, result_columns(rows))
    return (
        f'<section id="{name.lower()}"><details{"" if folded else " open"}>'
        f"<summary>{element('h2', name)}</summary>{listing}</details></section>"
    )


def _pictures(pictures: list[Picture], left_out: int) -> str:
    images = [
        f'<img alt="{text(picture.title)}" '
        f'src="data:image/svg+xml;base64,{base64.b64encode(picture.encoded("svg")).decode()}">'
        for picture in pictures
    ]
    note = f"{counted(left_out, 'more picture')} not drawn; --max-pictures shows more."
    return (
        f'<section id="plots"><h2>Plots</h2>{element("p", note, "quiet") if left_out else ""}'
        f'<div class="pictures">{"".join(images)}</div></section>'
    )


def _sources(results: Results) -> str:
    """Files whose commands differ only in the file's name share a line."""
    commands = {each.path: shlex.join(each.command) for each in results.documents}
    files = defaultdict(list)
    for file in results.files:
        files[commands.get(file, "").replace(file.name, "FILE")].append(file)
    lines = []
    for command, alike in files.items():
        names = ", ".join(abridged([file.name for file in alike], 6))
        typed = command if alike[1:] else commands.get(alike[0], "")
        lines.append(f"{names}: {typed}" if typed else names)
    lines = abridged(lines, 20)
    return f'<section id="sources" class="quiet"><h2>Sources</h2>{bullets(lines)}</section>'
