"""Assembles the page: verdict, machines, pictures, tables."""

import base64
import hashlib
import shlex
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from ..cases import with_aspects
from ..errors import ReportError
from ..fleet import standings
from ..labels import with_file_labels
from ..outliers import find_outliers, outlier_columns
from ..plots.choose import choose_pictures
from ..plots.picture import LINK_NOTE, Picture
from ..reading.files import Results
from ..tables import Column
from ..words import abridged, counted, shortened
from . import listings
from .markup import bullets, element, table, text
from .verdict import headline_figures, judge

OPENING = (
    '<!doctype html>\n<html lang="en">\n<head>\n<meta name="generator" content="polystream">\n'
)
STYLE = Path(__file__).with_name("page.css").read_text(encoding="utf-8")
SCRIPT = Path(__file__).with_name("sort.js").read_text(encoding="utf-8")
Columns = Callable[[pd.DataFrame], list[Column]]


def check_replaceable(path: Path) -> None:
    """An earlier page can be made again; a mistyped --output must not cost a result."""
    if path.is_file() and path.stat().st_size:
        with path.open("rb") as file:
            if file.read(len(OPENING)) != OPENING.encode():
                raise ReportError(f"{path}: exists and is not a report; --force replaces it")


def page(results: Results, tolerance: float, most_pictures: int, most_rows: int) -> str:
    rows = with_aspects(with_file_labels(results.rows))
    ranking = standings(results.rows, tolerance)
    outliers = find_outliers(ranking)
    machines = rows["machine"].unique()
    subject = counted(len(machines), "machine") if len(machines) > 1 else machines[0]
    title = f"Memory bandwidth of {shortened(subject, 80)}"
    hardware = "Machines" if len(machines) > 1 else "Machine"
    sections = [
        f"<header>{element('h1', title)}{element('p', _dates(rows), 'quiet')}</header>",
        _verdict(results, rows, outliers, most_rows),
        _listing(hardware, listings.processors(rows), listings.processor_columns, most_rows),
        _pictures(*choose_pictures(results.rows, ranking, most_pictures)),
        _results("Bandwidth", rows[rows["unit"] == "GB/s"], most_rows),
        _results("Latency", rows[rows["unit"] == "ns"], most_rows),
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
    stamps = sorted(filter(None, rows["timestamp"].unique()))
    ends = dict.fromkeys(
        stamp.replace("T", " ").replace("Z", " UTC") for stamp in stamps[:1] + stamps[-1:]
    )
    return " to ".join(ends)


def _verdict(results: Results, rows: pd.DataFrame, outliers: pd.DataFrame, most_rows: int) -> str:
    verdict = judge(rows, outliers, results)
    figures = "".join(
        f"<li>{element('strong', rate)}{element('span', meaning)}</li>"
        for rate, meaning in headline_figures(rows)
    )
    return (
        f'<section id="verdict" class="{verdict.level}">'
        f"{element('h2', verdict.headline)}{bullets(verdict.details)}</section>"
        f'<ul class="figures">{figures}</ul>'
        f"{_listing('Processors to look at', outliers, outlier_columns, most_rows)}"
    )


def _listing(name: str, rows: pd.DataFrame, columns: Columns, most: int, note: str = "") -> str:
    if rows.empty or not most:
        return ""
    if len(rows) > most:
        note = f"The first {most:,} of {len(rows):,} rows; --max-rows shows more. {note}"
    return (
        f'<section id="{name.split()[0].lower()}">{element("h2", name)}'
        f"{element('p', note, 'quiet') if note else ''}"
        f"{table(name, columns(rows.head(most)))}</section>"
    )


def _results(name: str, rows: pd.DataFrame, most: int) -> str:
    note = "Faults come first. Choose a heading to sort by it."
    if rows["over_link"].any():
        note += f" {LINK_NOTE}"
    return _listing(name, listings.faults_first(rows), listings.result_columns, most, note)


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
    commands = {run.path: f": {shlex.join(run.command)}" for run in results.runs if run.command}
    lines = abridged([f"{file.name}{commands.get(file, '')}" for file in results.files], 20)
    return f'<section id="sources" class="quiet"><h2>Sources</h2>{bullets(lines)}</section>'
