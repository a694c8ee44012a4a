"""Result files as spreadsheets and people save them. Both readers must agree on each.

Every form is a function from the rows of `RUN`, as dictionaries of text, to a file's content.
"""

import csv
import io
import re
from collections import namedtuple

RUN = (
    "--on",
    "cpu",
    "--samples",
    "2",
    "--threads",
    "1",
    "--kernel",
    "read,triad",
    "--size",
    "256K,0.001%",
)
RATES = [0.001234, 0.0025, 1.5e-5, 0.004]
FRACTIONS = ("seconds", "gbps", "gbps_best", "gbps_worst", "spread_percent", "size")


def with_rate(row, gbps):
    """A made-up rate, without the findings of a busy machine, which would rule the row out."""
    calm = {name: "" for name in ("notes", "findings") if name in row}
    return {**row, **calm, "gbps": repr(gbps), "seconds": repr(int(row["bytes"]) / gbps / 1e9)}


def as_csv(rows, **dialect):
    text = io.StringIO()
    writer = csv.DictWriter(text, rows[0], **{"lineterminator": "\n", **dialect})
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def changed(rows, names, change):
    return [{**row, **{name: change(row[name]) for name in names}} for row in rows]


def without(rows, name):
    return [{key: cell for key, cell in row.items() if key != name} for row in rows]


def decimal_commas(rows):
    return changed(rows, FRACTIONS, lambda cell: cell.replace(".", ","))


def grouped(rows, mark):
    def group(cell):
        return f"{int(cell):,}".replace(",", mark) if cell.isdigit() else cell

    return changed(rows, ("size", "bytes"), group)


def write(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def filled(rows, name, cell):
    return changed(rows, [name], lambda _: cell)


def header_in_words(rows):
    return [{name.replace("_", " ").title(): cell for name, cell in row.items()} for row in rows]


def dots_as_thousands(rows):
    """A spreadsheet that groups digits with dots takes 4634.85018 for 463,485,018."""
    return filled(
        decimal_commas([with_rate(row, 4634.85018) for row in rows]), "gbps", "463.485.018"
    )


SAVED = {
    "as written": as_csv,
    "Windows": lambda rows: "\ufeff" + as_csv(rows, lineterminator="\r\n"),
    "old Mac": lambda rows: as_csv(rows, lineterminator="\r"),
    "no last newline": lambda rows: as_csv(rows).rstrip("\n"),
    "tabs": lambda rows: as_csv(rows, delimiter="\t"),
    "all quoted": lambda rows: as_csv(rows, quoting=csv.QUOTE_ALL),
    "separator hint": lambda rows: "sep=;\n" + as_csv(rows, delimiter=";"),
    "German": lambda rows: as_csv(grouped(decimal_commas(rows), "."), delimiter=";"),
    "French": lambda rows: as_csv(grouped(decimal_commas(rows), "\u202f"), delimiter=";"),
    "quoted decimal commas": lambda rows: as_csv(decimal_commas(rows)),
    "grouped thousands": lambda rows: as_csv(grouped(rows, ",")),
    "capitals": lambda rows: as_csv(rows).upper(),
    "title": lambda rows: 'Rack 4,gbps,"good nodes\n,,,\n\n' + as_csv(rows),
    "empty rows": lambda rows: as_csv(rows).replace("\n", "\n\n,,,,\n"),
    "sorted and reordered": lambda rows: as_csv([dict(sorted(r.items())) for r in rows[::-1]]),
    "added column": lambda rows: as_csv([{"": n, **row} for n, row in enumerate(rows)]),
    "deleted column": lambda rows: as_csv(without(rows, "notes")),
    "joined files": lambda rows: as_csv(rows[:2]) + "second\n" + as_csv(rows[2:], delimiter=";"),
    "awkward label": lambda rows: as_csv(filled(rows, "label", 'a,gbps,"\nb')),
    "Windows-1252 label": lambda rows: as_csv(filled(rows, "label", "é – €")).encode("cp1252"),
    "booleans": lambda rows: as_csv(filled(rows, "both_ways", "FALSE")),
    "header in words": lambda rows: as_csv(header_in_words(rows)),
    "size with an exponent": lambda rows: as_csv(rows).replace(",262144,", ",2.62144E+05,"),
    "share as a fraction": lambda rows: as_csv(rows).replace("0.001%", "0.00001"),
    "footer": lambda rows: as_csv(rows) + "\nChecked by,A. N. Other\n",
    "title between files": lambda rows: as_csv(rows[:2]) + "Rack 5,after\n" + as_csv(rows[2:]),
    "joined with no line end": lambda rows: as_csv(rows[:2]).rstrip("\n") + as_csv(rows[2:]),
    "empty last cells dropped": lambda rows: re.sub(",+\n", "\n", as_csv(rows)),
    "other machine": lambda rows: as_csv(changed(rows, ("host", "variant", "device"), str.upper)),
}


# The content, then the cause that --expect gives and the one that polystream-report gives.
Spoiled = namedtuple("Spoiled", "content expect_says report_says")
MISREAD = "misread the decimal mark"
SPOILED = {
    "empty": Spoiled(lambda rows: "", "no line is a header", "is empty"),
    "no gbps": Spoiled(
        lambda rows: as_csv(without(rows, "gbps")), "lacks the column gbps", "missing: gbps"
    ),
    "no threads": Spoiled(
        lambda rows: as_csv(without(rows, "threads")),
        "lacks the column threads",
        "missing: threads",
    ),
    "a column twice": Spoiled(
        lambda rows: as_csv(rows).replace("gbps_best", "gbps"),
        "column gbps twice",
        "gbps appears twice",
    ),
    "cut in a row": Spoiled(
        lambda rows: as_csv(rows).rsplit(",triad,", 1)[0],
        "line 5 has only",
        "line 5: the row is cut",
    ),
    "cut in a quoted cell": Spoiled(
        lambda rows: as_csv(rows) + '1,"cut', "never closed", "line 6: the row is cut"
    ),
    "prose among rows": Spoiled(
        lambda rows: as_csv(rows) + "Rack 4, rack 5, rack 6\n", "line 6", "line 6: not a result"
    ),
    "UTF-16": Spoiled(
        lambda rows: as_csv(rows).encode("utf-16"), "as CSV in UTF-8", "as CSV in UTF-8"
    ),
    "rounded size": Spoiled(
        lambda rows: as_csv(filled(rows, "size", "2.62E+05")), "size '2.62E+05'", "lost digits"
    ),
    "a date for a rate": Spoiled(
        lambda rows: as_csv(filled(rows, "gbps", "1-Mar")), "gbps '1-Mar'", "gbps '1-Mar'"
    ),
    "lost decimal mark": Spoiled(
        lambda rows: as_csv(filled(rows, "gbps", "1234")), MISREAD, MISREAD
    ),
    "dots as thousands": Spoiled(
        lambda rows: as_csv(dots_as_thousands(rows), delimiter=";"), MISREAD, MISREAD
    ),
    "no rate": Spoiled(
        lambda rows: as_csv(filled(rows, "gbps", "")), "line 2 has no rate", "not above zero"
    ),
    "two rows run together": Spoiled(
        lambda rows: as_csv(rows[:2]).rstrip("\n") + as_csv(rows[2:]).partition("\n")[2],
        "line 3",
        "two rows ran together",
    ),
    "a cell too many": Spoiled(
        lambda rows: as_csv(rows).rstrip("\n") + ",x\n", "line 5", "cells under a header of"
    ),
    "a row cut before its status, then a line end": Spoiled(
        lambda rows: as_csv(rows).rsplit(",ok,", 1)[0] + "\n", "line 5", "line 5: the row is cut"
    ),
    "no kernel": Spoiled(lambda rows: as_csv(filled(rows, "kernel", "")), "line 2", "no kernel"),
    "a rate of 0": Spoiled(lambda rows: as_csv(filled(rows, "gbps", "0")), "line 2", "not above"),
    "newer format": Spoiled(
        lambda rows: as_csv(filled(rows, "format_version", "2")), "format_version 2", "2 is newer"
    ),
}

BAD_CELLS = {
    # A fraction, or a word, in a setting that is a whole number.
    "stride": ["8.4", "-8", "dense"],
    "threads": ["1.5", "many"],
    "size": ["262144.5", "big"],
    "rank": ["0.5"],
    "random": ["8.5"],
    "blocks": ["2.5"],
    "load_percent": ["12.5"],
    # A word that the column does not have.
    "scope": ["jobs", ""],
    "status": ["fine", ""],
    "verdict": ["good"],
    "kernel": ["reed"],
    "backend": ["ram"],
    "both_ways": ["maybe"],
    "type": ["int"],
    "bind": ["far"],
    "isa": ["mmx"],
    "stores": ["fast"],
    "pages": ["big"],
    "migrate": ["never"],
    "advise": ["some"],
    "launch": ["soon"],
    "load": ["heavy"],
    # A malformed place.
    "on": ["cpu0", "gpu-1", "cpu+"],
    "joined": ["cpu++cpu"],
    "from": ["disk", "numa0:x+numa1:1", "numa0:1.5+numa1:1"],
    "to": ["numa 0"],
    # A number that is not one.
    "format_version": ["one", "0"],
    "seconds": ["#VALUE!"],
    "link_gbps": ["n/a", "inf"],
    "latency_ns": ["1-Mar"],
    "spread_percent": ["low"],
    "peak_gbps": ["nan"],
    "floor_gbps": ["none"],
    "memory_bytes": ["24G"],
    "case": ["first"],
    "elapsed_s": ["soon"],
    "temperature_c": ["40 C"],
}


def with_bad_cell(name, cell):
    named = "line 3" if name == "format_version" else f"line 3: {name} '{cell}'"
    return Spoiled(
        lambda rows: as_csv([rows[0], {**rows[1], name: cell}, *rows[2:]]), "line 3", named
    )


SPOILED |= {
    f"{name} '{cell}'": with_bad_cell(name, cell) for name in BAD_CELLS for cell in BAD_CELLS[name]
}
