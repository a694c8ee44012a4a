"""HTML elements. Text from a result file enters the page only through `text`."""

import html
from collections.abc import Iterable, Sequence

from ..tables import Column, filled
from ..words import plain

# Cells longer than this may wrap; shorter ones keep their line.
LONG_CELL = 12


def text(words: str) -> str:
    return html.escape(plain(words))


def element(tag: str, words: str, css_class: str = "") -> str:
    attribute = f' class="{css_class}"' if css_class else ""
    return f"<{tag}{attribute}>{text(words)}</{tag}>"


def bullets(lines: Iterable[str]) -> str:
    items = "".join(element("li", line) for line in lines)
    return f"<ul>{items}</ul>" if items else ""


def terms(entries: Iterable[tuple[str, Sequence[str]]], css_class: str) -> str:
    """Names, each with a few lines beside it."""
    items = "".join(
        f"<div>{element('dt', name)}<dd>{bullets(lines)}</dd></div>" for name, lines in entries
    )
    return f'<dl class="{css_class}">{items}</dl>' if items else ""


def table(name: str, columns: Sequence[Column]) -> str:
    columns = filled(columns)
    head = "".join(
        f'<th scope="col"{" class=number" * column.numeric}>'
        f'<button type="button">{text(column.name)}</button></th>'
        for column in columns
    )
    cells = [[_cell(column, row) for row in range(len(column.cells))] for column in columns]
    body = "\n".join(f"<tr>{''.join(row)}</tr>" for row in zip(*cells))
    return (
        f'<div class="scroll" role="region" tabindex="0" aria-label="{text(name)}">'
        f"<table><thead><tr>{head}</tr></thead><tbody>\n{body}\n</tbody></table></div>"
    )


def _cell(column: Column, row: int) -> str:
    """It carries its heading, which a narrow screen shows beside it."""
    words = column.cells[row]
    classes = {
        "number": column.numeric,
        "long": len(words) > LONG_CELL and not column.numeric,
        "fault": bool(column.marked) and column.marked[row],
    }
    names = " ".join(name for name, applies in classes.items() if applies)
    attribute = f' class="{names}"' if names else ""
    return f'<td data-name="{text(column.name)}"{attribute}>{text(words)}</td>'
