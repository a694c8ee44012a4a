"""Files with fewer columns than this release's, and a schema with more."""

import json
import shutil
import subprocess
import sys

import pytest
from report_samples import cpu, parsed, save

from polystream_report.reading.files import load

NEWER = {"asked_variant": "auto", "beside": "", "findings": ""}


@pytest.mark.parametrize(
    ("older", "newer", "matches"),
    [
        ({}, {}, True),
        ({}, {"asked_variant": ""}, True),
        ({}, {"beside": "blocks=4"}, True),
        ({"variant": "v1"}, {"asked_variant": "v1"}, True),
        ({"variant": "v1"}, {"asked_variant": "v2"}, False),
        ({"scope": "total"}, {"scope": "total", "asked_variant": "v2"}, True),
    ],
)
@pytest.mark.parametrize("suffix", ["csv", "json"])
def test_an_older_row_matches_in_both_directions(tmp_path, report, older, newer, matches, suffix):
    first = save(tmp_path / f"older.{suffix}", [cpu(**older)])
    second = save(tmp_path / f"newer.{suffix}", [cpu(**NEWER | newer)])
    statuses = [report("compare", *files).status for files in ((first, second), (second, first))]
    assert statuses == [0 if matches else 3] * 2


def test_an_older_row_serves_every_newer_one_that_it_matches(tmp_path, report):
    new = [cpu(gbps=gbps, **NEWER | {"beside": f"blocks={gbps}"}) for gbps in (100, 50)]
    files = save(tmp_path / "old.csv", [cpu(gbps=100)]), save(tmp_path / "new.csv", new)
    changes = parsed(report("compare", *files, "--format", "csv").out)
    assert [(row["case"], row["verdict"]) for row in changes] == [
        ("beside blocks=100", "same"),
        ("beside blocks=50", "slower"),
    ]


def test_older_and_newer_files_are_one_fleet(tmp_path, report):
    save(tmp_path / "a.csv", [cpu(gbps=50, host="older")])
    save(tmp_path / "b.csv", [cpu(gbps=100, host="newer", **NEWER)])
    [found] = parsed(report("outliers", tmp_path, "--format", "csv").out)
    assert found["machine"] == "older"


def test_findings_come_from_the_notes_only_where_the_column_is_absent(tmp_path):
    notes = "noisy; other work kept the threads off their cores, so the figure is too low"
    save(tmp_path / "a.csv", [cpu(notes=notes), cpu(notes="cannot be staged")])
    save(tmp_path / "b.json", [cpu(notes=notes, findings=None)])
    findings = load([tmp_path]).rows["findings"].tolist()
    assert findings == [{"noisy", "starved"}, set(), set()]


def test_a_new_key_column_needs_only_the_schema(tmp_path, repository):
    package = shutil.copytree(
        repository / "scripts/polystream_report", tmp_path / "polystream_report"
    )
    launcher = shutil.copy(repository / "scripts/polystream-report", tmp_path)
    schema = json.loads((package / "schema.json").read_text())
    trial = {"name": "trial", "type": "setting", "key": True, "older": "1", "unsaid": "1"}
    schema["columns"].append(trial | {"phrase": "%s lanes", "choices": None})
    (package / "schema.json").write_text(json.dumps(schema))
    old = save(tmp_path / "old.csv", [cpu()])
    new = save(tmp_path / "new.csv", [cpu(trial=1), cpu(trial=4)])
    command = [sys.executable, launcher, "compare", old, new, "--format", "csv"]
    changes = parsed(subprocess.run(command, capture_output=True, text=True, check=True).stdout)
    assert [(r["case"], r["verdict"]) for r in changes] == [
        ("", "same"),
        ("4 lanes", "only in new"),
    ]
