"""The result format, from schema.json, which is generated from polystream's own tables."""

import json
from pathlib import Path

_SCHEMA = json.loads(Path(__file__).with_name("schema.json").read_text(encoding="utf-8"))

FORMAT_VERSION = _SCHEMA["format_version"]
VERSION = _SCHEMA["version"]
STATUSES = _SCHEMA["statuses"]
LIKE = _SCHEMA["like"]
COLUMNS = {column["name"]: column for column in _SCHEMA["columns"]}
KERNELS = {kernel["name"]: kernel for kernel in _SCHEMA["kernels"]}
FINDINGS = {finding["code"]: finding for finding in _SCHEMA["findings"]}

KEYS = [name for name, column in COLUMNS.items() if column["key"]]
RELEASED_KEYS = [name for name in KEYS if COLUMNS[name]["older"] is None]
MEASURED = ("ok", "slow")
# What a row holds for a key column that its file lacks, if it then matches any value.
ANY = "*"
# The key columns whose value is known in every file, however old.
KNOWN_KEYS = [name for name in KEYS if COLUMNS[name]["older"] != ANY]


def findings_that(trait: str) -> list[str]:
    return [code for code, finding in FINDINGS.items() if finding[trait]]
