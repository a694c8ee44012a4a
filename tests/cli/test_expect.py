"""--expect: a floor per row, from a CSV that may have been through a spreadsheet."""

import csv
import io

import pytest
from cpu_runs import BRIEF, column

RUN = (*BRIEF, "--threads", "1", "--kernel", "read,triad", "--size", "16K,0.001%")
RATES = [0.001234, 0.0025, 1.5e-5, 0.004]
FLOORS = pytest.approx([0.9 * rate for rate in RATES], rel=1e-5)
FRACTIONS = ("seconds", "gbps", "gbps_best", "gbps_worst", "spread_percent", "size")


def with_rate(row, gbps):
    return {**row, "gbps": repr(gbps), "seconds": repr(int(row["bytes"]) / gbps / 1e9)}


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


@pytest.fixture(scope="module")
def good(polystream):
    """Rows of a machine that is slower than any that runs the tests."""
    return [with_rate(row, rate) for row, rate in zip(polystream.rows(*RUN), RATES)]


@pytest.fixture
def expect(polystream, tmp_path):
    def run(content, *arguments):
        path = tmp_path / "good.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return polystream(*RUN, "--csv", "--expect", path, *arguments)

    return run


def floors(result):
    assert result.status == 0, result.stderr
    return [float(floor) for floor in column(result.rows, "floor_gbps")]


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
    "awkward label": lambda rows: as_csv(changed(rows, ["label"], lambda _: 'a,gbps,"\nb')),
    "Latin-1 label": lambda rows: as_csv(changed(rows, ["label"], lambda _: "é")).encode("latin-1"),
    "other machine": lambda rows: as_csv(changed(rows, ("host", "variant", "device"), str.upper)),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_saved_file_gives_the_same_floors(expect, good, form):
    assert floors(expect(SAVED[form](good))) == FLOORS


SPOILED = {
    "no line is a header": lambda rows: "",
    "it has no measured row": lambda rows: as_csv(changed(rows, ["status"], lambda _: "failed")),
    "lacks the column gbps": lambda rows: as_csv(without(rows, "gbps")),
    "lacks the column threads": lambda rows: as_csv(without(rows, "threads")),
    "column gbps twice": lambda rows: as_csv(rows).replace("gbps_best", "gbps"),
    "line 5 has only": lambda rows: as_csv(rows).rsplit(",triad,", 1)[0],
    "never closed": lambda rows: as_csv(rows) + '1,"cut',
    "save it as CSV in UTF-8": lambda rows: as_csv(rows).encode("utf-16"),
    "size '1.64E+04'": lambda rows: as_csv(changed(rows, ["size"], lambda _: "1.64E+04")),
    "gbps '1-Mar'": lambda rows: as_csv(changed(rows, ["gbps"], lambda _: "1-Mar")),
    "misread the decimal mark": lambda rows: as_csv(changed(rows, ["gbps"], lambda _: "1234")),
    "line 2 has no rate": lambda rows: as_csv(changed(rows, ["gbps"], lambda _: "")),
    "format_version 2": lambda rows: as_csv(changed(rows, ["format_version"], lambda _: "2")),
    "limit of 64 MiB": lambda rows: b"\n" * (2**26 + 1),
}


@pytest.mark.parametrize("cause", SPOILED)
def test_a_spoiled_file_is_refused_with_the_cause(expect, good, cause):
    result = expect(SPOILED[cause](good))
    assert (result.status, result.stdout) == (2, "")
    assert cause in result.stderr and "good.csv" in result.stderr


def test_a_missing_file_is_named(polystream):
    result = polystream(*RUN, "--expect", "absent.csv")
    assert (result.status, "absent.csv: No such file" in result.stderr) == (2, True)


@pytest.mark.parametrize("tolerance, share", [("0", 1), ("25%", 0.75)])
def test_tolerance(expect, good, tolerance, share):
    result = expect(as_csv(good), "--tolerance", tolerance)
    assert floors(result) == pytest.approx([share * rate for rate in RATES])


def test_only_the_row_under_its_floor_is_slow(expect, good):
    result = expect(as_csv([*good[:3], with_rate(good[3], 1e8)]))
    assert (result.status, column(result.rows, "status")) == (4, ["ok", "ok", "ok", "slow"])


def test_repeated_rows_give_their_median(expect, good):
    outliers = [with_rate(row, rate) for row in good for rate in (1e-9, 1e8)]
    assert floors(expect(as_csv(outliers + good))) == FLOORS


def test_a_row_that_this_run_lacks_is_status_3(expect, good):
    gpu = {"on": "gpu7", "joined": "gpu7", "from": "gpu7", "backend": "device", "threads": ""}
    result = expect(as_csv([*good, {**good[0], **gpu}]))
    assert (result.status, column(result.rows, "status")) == (3, ["ok"] * 4)
    assert "lacks an expected row: read on gpu7" in result.stderr


def test_fewer_threads_than_the_good_machine_is_status_3(expect, good):
    result = expect(as_csv(changed(good, ["threads"], lambda _: "64")))
    assert (result.status, "64 threads" in result.stderr) == (3, True)


def test_a_row_that_the_file_lacks_is_noted(expect, good):
    result = expect(as_csv(good[1:]))
    assert result.status == 0
    assert "unchecked by --expect" in result.rows[0]["notes"]
