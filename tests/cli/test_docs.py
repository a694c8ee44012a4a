"""The docs name what the program has, and their recipes run."""

import json
import re
from pathlib import Path

import pytest
from cpu_runs import synthetic
from mpi_jobs import Job

DOCS = Path(__file__).parents[2] / "docs"
RECIPES = re.findall(r"\| `(--[^`]+)`", (DOCS / "recipes.md").read_text())
RECIPES += re.findall(r"polystream-mpi (--.*-rank)", (DOCS / "clusters.md").read_text())


def test_every_option_and_preset_is_documented(polystream):
    usage = polystream("--help").stdout
    options = re.findall(r"^  (--[a-z-]+)", usage, re.MULTILINE)
    presets = re.findall(r"^  (\w+)", usage.split("Presets:")[1].split("\n\n")[0], re.MULTILINE)
    page = (DOCS / "options.md").read_text()
    assert len(options) > 30 and "health" in presets
    assert [name for name in options + presets if f"`{name}`" not in page] == []


def test_the_columns_are_documented_in_order(polystream):
    row = polystream.rows("--on", "cpu", "--kernel", "read", "--size", "4K", "--samples", "1")[0]
    table = (DOCS / "results.md").read_text().split("## Columns")[1].split("## Findings")[0]
    assert re.findall(r"^\| `(\w+)`", table, re.MULTILINE) == list(row)


def test_the_key_columns_and_the_findings_are_documented():
    schema = json.loads((DOCS.parent / "scripts/polystream_report/schema.json").read_text())
    columns, findings = (DOCS / "results.md").read_text().split("## Findings")
    keys = [column["name"] for column in schema["columns"] if column["key"]]
    assert re.findall(r"^\| `(\w+)` \| key ", columns, re.MULTILINE) == keys
    named = " ".join(re.findall(r"^\| (`.*?) \|", findings, re.MULTILINE))
    assert set(re.findall(r"[a-z-]+", named)) == {each["code"] for each in schema["findings"]}


@pytest.mark.parametrize("recipe", RECIPES)
def test_every_recipe_has_cases_that_can_run(sim, program, tmp_path, recipe):
    if "-rank" in recipe:
        result = Job(program("polystream-sim-mpi"), tmp_path)(2, *recipe.split(), "--dry-run")
    else:
        host = synthetic("pack:2 [numa(memory=64GB)] core:2 pu:1") if "numa" in recipe else {}
        result = sim(*recipe.split(), "--dry-run", env={"SIM_FEATURES": "pageable", **host})
    cases = result.stdout.splitlines()[1:]
    assert result.status == 0, result.stderr
    assert [case for case in cases if "skipped" not in case] != []
