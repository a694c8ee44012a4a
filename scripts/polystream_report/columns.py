"""The columns of the result format that reports use. Any other column is ignored."""

from enum import Enum, auto

FORMAT_VERSION = 1


class Kind(Enum):
    TEXT = auto()  # kept as written
    NAME = auto()  # one of polystream's own words, in lower case
    SETTING = auto()  # a word, a whole number or a share, as text in one spelling
    NUMBER = auto()  # a float, NaN when unknown


# Rows of two runs match on these.
ASKED = {
    "scope": Kind.NAME,
    "kernel": Kind.NAME,
    "backend": Kind.NAME,
    "on": Kind.NAME,
    "joined": Kind.NAME,
    "from": Kind.NAME,
    "to": Kind.NAME,
    "both_ways": Kind.NAME,
    "type": Kind.NAME,
    "stride": Kind.SETTING,
    "migrate": Kind.NAME,
    "advise": Kind.NAME,
    "bind": Kind.NAME,
    "size": Kind.SETTING,
    "isa": Kind.NAME,
    "stores": Kind.NAME,
    "pages": Kind.NAME,
    "block_size": Kind.SETTING,
    "blocks": Kind.SETTING,
    "threads": Kind.SETTING,
}

REQUIRED = {
    "format_version": Kind.SETTING,
    "host": Kind.TEXT,
    **ASKED,
    "device": Kind.TEXT,
    "gbps": Kind.NUMBER,
    "link_gbps": Kind.NUMBER,
    "spread_percent": Kind.NUMBER,
    "latency_ns": Kind.NUMBER,
    "status": Kind.NAME,
    "notes": Kind.TEXT,
}

COLUMNS = {
    **REQUIRED,
    "timestamp": Kind.TEXT,
    "rank": Kind.SETTING,
    "label": Kind.TEXT,
    "array_bytes": Kind.NUMBER,
    "variant": Kind.TEXT,
    "page_bytes": Kind.NUMBER,
    "cache_bytes": Kind.NUMBER,
    "peak_gbps": Kind.NUMBER,
    "seconds": Kind.NUMBER,
    "node": Kind.TEXT,
    "version": Kind.TEXT,
    "driver": Kind.TEXT,
    "pci_address": Kind.TEXT,
    "cache_levels": Kind.TEXT,
    "sm_mhz": Kind.NUMBER,
    "memory_mhz": Kind.NUMBER,
    "temperature_c": Kind.NUMBER,
    "power_w": Kind.NUMBER,
    "throttle_reasons": Kind.TEXT,
    "ecc": Kind.NAME,
    "ecc_errors": Kind.NUMBER,
    "pcie_gen": Kind.NUMBER,
    "pcie_width": Kind.NUMBER,
}

POSITION = {name: position for position, name in enumerate(COLUMNS)}
MATCH_ON = list(ASKED)
MEASURED = ("ok", "slow")
STATUSES = (*MEASURED, "skipped", "failed")
