"""A refused command line says what to type instead."""

import re
import shlex
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[2] / "src/cli/advice.c"

GUESSES = {
    "help": "--help",
    "-size 1G": "--size",
    "—size 1G": "--size",
    "--dry_run": "--dry-run",
    "--treads=4": "--threads",
    "--kernel read,cpoy": "copy",
    "--preset helth": "health",
}

ADVICE = {
    "-DSTREAM_ARRAY_SIZE=80000000": "--elements",
    "NTIMES=20": "--samples",
    "--bufferSize 512": "--size 512M",
    "-t host_to_device_memcpy_ce": "--preset links",
    "--latency_matrix": "--preset survey",
    "--loaded_latency": "--preset survey",
    "--preset mlc": "--preset survey",
    "survey": "--preset survey",
    "--kernel c2c": "--kernel core-to-core",
    "--device 1": "--on gpu0",
    "--json": "--format json",
    "--kernel stream": "copy,scale,add,triad",
    "--on 0": "gpu or numa before the number",
    "--memory 4G": "--size",
    "--threads 0-7": "taskset",
    "--size 2": "2M or 2G",
    "--min-gbps 1TB/s": "in GB/s",
    "--min-gbps 100Gb/s": "in GB/s",
    "--stride 12": "try 16",
    "--type": "one of double, float",
    "-o": "--output FILE",
}


def refusal(polystream, line):
    result = polystream(*shlex.split(line))
    assert (result.status, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    return result.stderr


@pytest.mark.parametrize("line", GUESSES, ids=ascii)
def test_a_near_miss_is_corrected(polystream, line):
    assert refusal(polystream, line).endswith(f"; did you mean {GUESSES[line]}?\n")


@pytest.mark.parametrize("line", ADVICE)
def test_another_tools_option_is_translated(polystream, line):
    assert ADVICE[line] in refusal(polystream, line)


@pytest.mark.parametrize("line", ["--bogus", "8", "-", "--", "''", "--" + "x" * 300], ids=len)
def test_a_word_like_no_other_gets_the_help(polystream, line):
    assert refusal(polystream, line).endswith("--help lists every option\n")


def test_whatever_the_advice_recommends_is_accepted(polystream):
    source = re.sub(r'"\s+"', "", SOURCE.read_text())
    settings = set(re.findall(r"(--[a-z-]+) (?!for |to |or )(\w[\w.,-]*\w|\d)", source))
    assert len(settings) > 12
    for setting in settings:
        assert polystream(*setting, "--version").status == 0, setting
