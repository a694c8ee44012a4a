"""Files as users really save them give the clean file's table, or a message with the cause."""

import json
import re

import pandas as pd
import pytest
import report_samples as samples
from report_samples import NAMES, cells_of, cpu, csv_text, json_text, save

from polystream_report.reading.files import load

AWKWARD = '=1+1, "a;b"\nformat_version,kernel,1.5 é'
ROWS = [
    *samples.default_run(label=AWKWARD, host="007"),
    cpu("read", 1234.5, sm_mhz=1980, size=1 << 30, label="NA"),
    cpu("read", 12.345, size="12.5%"),
    cpu("latency", 0.7, latency_ns=88.5),
    cpu("copy", None, status="skipped", notes="no room; needs 2.5 GiB"),
]
CELLS = cells_of(ROWS)
CLEAN = csv_text(CELLS)
FRACTIONS = {"gbps", "seconds", "spread_percent", "peak_gbps", "latency_ns", "sm_mhz", "size"}


def changed(change, names):
    body = [
        [change(cell) if name in names and cell else cell for name, cell in zip(NAMES, row)]
        for row in CELLS[1:]
    ]
    return [NAMES, *body]


def grouped(cell):
    return f"{float(cell):,}".removesuffix(".0") if cell[0].isdigit() and "%" not in cell else cell


def continental(cell):
    return cell.translate(str.maketrans(".,", ",."))


DECIMAL_COMMAS = changed(continental, FRACTIONS)
FORMS = {
    "semicolons": csv_text(CELLS, delimiter=";"),
    "tabs": csv_text(CELLS, delimiter="\t"),
    "decimal commas": csv_text(DECIMAL_COMMAS, delimiter=";"),
    "quoted decimal commas": csv_text(DECIMAL_COMMAS),
    "thousands": csv_text(changed(grouped, FRACTIONS)),
    "continental thousands": csv_text(
        changed(lambda cell: continental(grouped(cell)), FRACTIONS), delimiter=";"
    ),
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "every cell quoted": csv_text(CELLS, quoting=1),
    "upper-case header": csv_text([[name.upper() for name in NAMES], *CELLS[1:]]),
    "header in words": csv_text([[n.replace("_", " ").title() for n in NAMES], *CELLS[1:]]),
    "capitalised words": csv_text(changed(str.title, {"kernel", "status", "on", "size"})),
    "booleans": csv_text(changed(lambda _: "FALSE", {"both_ways"})),
    "whole numbers with a fraction": csv_text(changed(lambda c: c + ".0", {"threads", "stride"})),
    "empty rows": csv_text([[], *CELLS[:3], [""] * len(NAMES), [], *CELLS[3:], [""] * 9]),
    "title": csv_text([['Rack 4, 19" nodes'], ["2027", "week 1"], [], *CELLS]),
    "separator hint": "sep=;\n" + csv_text(CELLS, delimiter=";"),
    "no last line end": CLEAN.rstrip("\n"),
    "empty last cells dropped": re.sub(",+\n", "\n", CLEAN),
    "columns reversed": csv_text(row[::-1] for row in CELLS),
    "a later release's column": csv_text([*row, "x"] for row in CELLS),
    "cat": csv_text(CELLS[:5]) + csv_text([NAMES, *CELLS[5:]]),
    "cat with no line end": csv_text(CELLS[:12]).rstrip("\n") + csv_text([NAMES, *CELLS[12:]]),
    "cat of unlike forms": csv_text(CELLS[:5])
    + "\ufeff"
    + csv_text([["Run 2"], [n.upper() for n in NAMES], *DECIMAL_COMMAS[5:]], delimiter=";"),
    "all at once": "\ufeff"
    + csv_text(
        [["Title"], [], [n.title() for n in NAMES], *DECIMAL_COMMAS[1:], [""] * len(NAMES)],
        delimiter=";",
        lineterminator="\r\n",
    ),
    "JSON": json_text(ROWS),
    "JSON with a byte-order mark": "\ufeff" + json_text(ROWS).replace("\n", "\r\n"),
    "JSON with 1.0 for 1": json_text([row | {"rank": 0.0} for row in ROWS], format_version=1.0),
    "cat of JSON": json_text(ROWS[:4]) + "\n" + json_text(ROWS[4:]),
}


def read(tmp_path, text):
    path = tmp_path / "results.csv"
    path.write_bytes(text.encode())
    return load([path]).rows


def test_a_clean_file_gives_its_values(tmp_path):
    rows = read(tmp_path, CLEAN)
    assert rows["value"].tolist()[-4:-1] == [1234.5, 12.345, 88.5]
    assert pd.isna(rows["value"].iloc[-1])
    assert rows["label"].iloc[0] == AWKWARD
    assert rows["machine"].iloc[0] == "007"
    assert rows["label"].iloc[-4] == "NA"
    assert rows["size"].tolist()[-4:-1] == ["1073741824", "12.5%", "auto"]


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_clean_table(tmp_path, form):
    pd.testing.assert_frame_equal(read(tmp_path, FORMS[form]), read(tmp_path, CLEAN))


def one(**cells):
    return csv_text(cells_of([cpu(), cpu(**cells)]))


FAULTS = {
    "empty": ("", "is empty"),
    "prose": ("Dear all,\nthe cluster is down.\n", "not a polystream result"),
    "another CSV": ("name,gbps\ncopy,12\n", "not a polystream result"),
    "another JSON": ('{"name": "x"}', "not a polystream result"),
    "JSON under a remark": ("// rack 4\n" + json.dumps(ROWS[0]) + "\n", "not a polystream result"),
    "a JSON list": ('[{"name": "x"}]', "not a polystream result"),
    "cut in a row": (one()[:-40], "line 3: the row is cut off"),
    "cut in a quoted cell": (CLEAN[: CLEAN.index("a;b")], "line 2: the row is cut off"),
    "cut in the header": (CLEAN[:200], "cut off"),
    "cut, then cat": (one()[:-40] + one(), "line 3: the row is cut off"),
    "cut, then appended to": (one()[:-40] + one().split("\n", 1)[1], "two rows ran together"),
    "cut JSON": (json_text(ROWS)[:3000], "cut off"),
    "newer CSV": (one(format_version=2), "line 3: format_version 2 is newer"),
    "newer CSV with other columns": ("format_version,kernel,x\n2,copy,3\n", "2 is newer"),
    "newer JSON": (json_text([{"x": 1}], format_version=2), "format_version 2 is newer"),
    "missing column": (one().replace(",gbps,", ",rate,"), "columns are missing: gbps"),
    "missing key": (json_text(ROWS).replace('"gbps"', '"rate"'), "row 1: columns are missing"),
    "repeated column": (one().replace("gbps_best", "gbps"), "gbps appears twice"),
    "not a number": (one(link_gbps="#VALUE!"), "line 3: link_gbps '#VALUE!' is not a number"),
    "infinite": (one(link_gbps="inf"), "is not a number"),
    "no figure": (one(gbps=None), "line 3: the row was measured, but its gbps"),
    "unknown status": (one(status="fine"), "status 'fine' is not one of"),
    "rounded size": (one(size="1.07374E+11"), "has lost digits"),
    "a doubtful latency": (one(latency_ns="88,125"), "fraction or thousands"),
    "one column of commas": (one(link_gbps="47,125"), "misread the decimal mark"),
    "no sign of the decimal mark": (
        csv_text(cells_of([cpu(gbps=1.234, seconds=None)]), delimiter=";"),
        "fraction or thousands",
    ),
    "a quote that never closes": (one() + '1,"' + "x" * 200_000, "line 4: a quote is never"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_bad_file_is_named_with_the_cause(tmp_path, report, fault):
    text, cause = FAULTS[fault]
    path = tmp_path / "bad.csv"
    path.write_text(text)
    outcome = report("compare", path, path)
    assert (outcome.status, outcome.out) == (1, "")
    assert f"{path}: " in outcome.err
    assert cause in outcome.err


def test_a_cut_at_any_byte_is_refused_or_changes_no_figure(tmp_path, report):
    text = csv_text(cells_of([cpu(), samples.gpu()]))
    whole = save(tmp_path / "whole.csv", [cpu(), samples.gpu()])
    for length in range(text.rindex("\n", 0, -1) + 2, len(text) - 3, 3):
        (tmp_path / "cut.csv").write_text(text[:length])
        assert "cut off" in report("compare", tmp_path / "cut.csv", whole).err, length


def test_other_encodings_and_missing_paths_are_named(tmp_path, report):
    (tmp_path / "wide.csv").write_text(CLEAN, encoding="utf-16")
    (tmp_path / "none").mkdir()
    assert "wide.csv: not UTF-8" in report("outliers", tmp_path / "wide.csv").err
    assert "lost.csv: No such file" in report("outliers", tmp_path / "lost.csv").err
    assert "holds no .csv or .json" in report("outliers", tmp_path / "none").err


def test_a_header_alone_has_no_rows(tmp_path, report):
    outcome = report("outliers", save(tmp_path / "killed.csv", []))
    assert outcome.status == 3
    assert "killed.csv: no result rows" in outcome.err


def test_a_folder_gives_each_file_once(tmp_path):
    (tmp_path / "deep").mkdir()
    first = save(tmp_path / "a.CSV", [cpu()])
    save(tmp_path / "deep" / "b.json", [cpu(), cpu()])
    (tmp_path / "._a.csv").write_bytes(b"\0\5\x16\7")
    (tmp_path / "plot.png").write_bytes(b"\x89PNG")
    assert len(load([tmp_path, first]).rows) == 3


def test_every_bad_file_of_a_folder_is_named_at_once(tmp_path, report):
    for name, text in (("a", one(status="?")), ("b", one()), ("c", one()[:-40])):
        (tmp_path / f"{name}.csv").write_text(text)
    for outcome in (report("outliers", tmp_path), report("outliers", *tmp_path.iterdir())):
        assert (outcome.status, re.findall(r"(\w)\.csv", outcome.err)) == (1, ["a", "c"])


def test_a_fault_deep_in_a_long_file_has_its_line(tmp_path, report):
    path = save(tmp_path / "long.csv", [cpu()] * 10_500 + [cpu(status="?")])
    assert "line 10502: status" in report("outliers", path).err


@pytest.mark.parametrize(
    ("text", "cause", "status"),
    [
        ("", "is empty", 0),
        (csv_text([NAMES]), "no result rows", 0),
        ("name,gbps\ncopy,12\n", "not a polystream result", 0),
        ('{"name": "x"}', "not a polystream result", 0),
        (one()[:-40], "line 3: the row is cut off", 1),
    ],
)
def test_a_bad_file_in_a_folder_is_reported_and_the_rest_is_read(
    tmp_path, report, text, cause, status
):
    save(tmp_path / "good.csv", [cpu(host="good")])
    (tmp_path / "odd.csv").write_text(text)
    outcome = report("html", tmp_path, "-o", tmp_path / "page.html", "--max-pictures", "0")
    assert outcome.status == status
    for said in (outcome.err, (tmp_path / "page.html").read_text()):
        assert "odd.csv" in said and cause in said
    assert load([tmp_path]).rows["machine"].tolist() == ["good"]
