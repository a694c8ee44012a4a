"""The result format, from schema.json, which is generated from polystream's own tables."""

import json
from pathlib import Path

_SCHEMA = json.loads(Path(__file__).with_name("schema.json").read_text(encoding="utf-8"))

FORMAT_VERSION = _SCHEMA["format_version"]
VERSION = _SCHEMA["version"]
SIMILAR = _SCHEMA["similar"]
COLUMNS = {column["name"]: column for column in _SCHEMA["columns"]}
KERNELS = {kernel["name"]: kernel for kernel in _SCHEMA["kernels"]}
FINDINGS = {finding["code"]: finding for finding in _SCHEMA["findings"]}

KEYS = [name for name, column in COLUMNS.items() if column["key"]]
RELEASED_KEYS = [name for name in KEYS if COLUMNS[name]["older"] is None]
MEASURED = ("ok", "slow")
# What the reader holds for a cell whose column is absent, if no one value is implied.
ANY = "*"
LOOSE_KEYS = [name for name in KEYS if COLUMNS[name]["older"] == ANY]


def findings_that(trait: str) -> list[str]:
    return [code for code, finding in FINDINGS.items() if finding[trait]]


def findings_of_status(status: int) -> list[str]:
    return [code for code, finding in FINDINGS.items() if finding["status"] == status]
