"""Includes follow the flow of a run, and no files form a circle."""

import re
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parents[2]
# Each may include its own files and those of the layers before it.
LAYERS = [
    ["base"],
    ["machine"],
    ["stream.h", "job", "kernels"],
    ["ranks"],
    ["cpu", "cpu_stream.c"],
    ["cuda", "cuda_stream.cu"],
    ["plan"],
    ["cli"],
    ["measure"],
    ["results"],
    ["judge"],
    ["report"],
    ["run"],
    ["main.c"],
]
HEIGHT = {name: height for height, names in enumerate(LAYERS) for name in names}
# The stages after the executors reach them only through the tables of stream.h.
EXECUTORS = {"cpu", "cuda", "cpu_stream.c", "cuda_stream.cu"}
SUFFIXES = (".c", ".h", ".cu", ".cuh")


def layer_of(path):
    parts = path.relative_to(ROOT).parts
    return parts[1] if parts[0] == "src" else parts[0]


def included_by(path):
    for name in re.findall(r'^#include "(.+)"', path.read_text(), re.MULTILINE):
        yield next(f for f in (ROOT / "src" / name, ROOT / name, path.parent / name) if f.exists())


SOURCES = [p for p in (*ROOT.iterdir(), *(ROOT / "src").rglob("*")) if p.suffix in SUFFIXES]
INCLUDES = {path: list(included_by(path)) for path in SOURCES}


def test_no_include_runs_against_the_flow():
    assert len(INCLUDES) > 100
    breaches = [
        f"{path.relative_to(ROOT)} includes {header.relative_to(ROOT)}"
        for path, headers in INCLUDES.items()
        for header in headers
        if HEIGHT[layer_of(header)] > HEIGHT[layer_of(path)]
        or (layer_of(header) in EXECUTORS and layer_of(path) not in EXECUTORS)
    ]
    assert breaches == []


def test_no_headers_include_each_other_in_a_circle():
    assert set(TopologicalSorter(INCLUDES).static_order()) == set(SOURCES)


def test_no_modules_use_each_other_in_a_circle():
    """A module is a header together with the source file of the same name."""
    uses = {}
    for path, headers in INCLUDES.items():
        module = path.with_suffix("")
        uses.setdefault(module, set()).update({h.with_suffix("") for h in headers} - {module})
    assert set(TopologicalSorter(uses).static_order()) == set(uses)


def test_the_plan_names_no_kernel_and_no_variant():
    named = r'KERNEL_[a-z]|bounce|is_scattered|"(runtime|batch|libc|chase)"'
    assert [
        p.name
        for p in SOURCES
        if layer_of(p) == "plan" and re.search(named, p.read_text().replace("KERNEL_##", ""))
    ] == []
