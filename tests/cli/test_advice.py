"""A refused command line says what to type instead."""

import re
import shlex
from pathlib import Path

import pytest

HABITS = Path(__file__).parents[2] / "src/cli/habits.c"

GUESSES = {
    "triad": "--kernel triad",
    "latency": "--kernel latency or --preset latency",
    "gpu0": "--on gpu0",
    "1G": "--size 1G",
    "help": "--help",
    "--json": "--format json",
    "-k triad": "--kernel",
    "-size 1G": "--size",
    "—size 1G": "--size",
    "--dry_run": "--dry-run",
    "--treads 4": "--threads",
    "--min 5": "--min-gbps or --min-peak",
    "--kernel read triad": "--kernel read,triad",
    "--size 4 G": "--size 4G",
    "--kernel read,cpoy": "copy",
    "--kernel 'read triad'": "read,triad",
    "--preset triad": "--kernel triad",
    "--from pinned": "--backend pinned",
    "--on each_gpu": "each-gpu",
    "--isa avx": "avx2 or avx512",
    "--size 4Gi": "4GiB",
    "--size 4K-1G": "4K..1G",
    "--elements 80,000,000": "80000000",
    "--time 1,5": "1.5",
    "--backend cuda": "device",
}

ADVICE = {
    "-DSTREAM_ARRAY_SIZE=80000000": "--elements",
    "NTIMES=20": "--samples",
    "--bufferSize 512": "--size 512M",
    "-t host_to_device_memcpy_ce": "--preset links",
    "--device 1": "--on gpu0",
    "--csv results.csv": "--output",
    "--kernel stream": "copy,scale,add,triad",
    "--kernel read, triad": "extra comma",
    "--on 0": "gpu or numa before the number",
    "--on own": "--memory",
    "--memory 4G": "--size",
    "--threads 0-7": "taskset",
    "--preset quick,health": "one value",
    "--label two words": "quotes",
    "--size 2": "2M or 2G",
    "--min-gbps 1TB/s": "in GB/s",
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
def test_another_tools_habit_is_translated(polystream, line):
    assert ADVICE[line] in refusal(polystream, line)


@pytest.mark.parametrize("line", ["--bogus", "8", "-", "--", "''", "--" + "x" * 300], ids=len)
def test_a_word_like_no_other_gets_the_help(polystream, line):
    assert refusal(polystream, line).endswith("--help lists every option\n")


@pytest.mark.parametrize(
    "line",
    ["--min-gbps 100Gb/s", "--on each-pear", "--samples 2M", "--size " + "1-" * 300],
    ids=len,
)
def test_no_guess_changes_the_unit_or_would_be_refused(polystream, line):
    assert "did you mean" not in refusal(polystream, line)


def test_whatever_a_habit_recommends_is_accepted(polystream):
    source = re.sub(r'"\s+"', "", HABITS.read_text())
    settings = set(re.findall(r"(--[a-z-]+) (?!for |to |or )(\w[\w.,-]*\w|\d)", source))
    assert len(settings) > 15
    for setting in settings:
        assert polystream(*setting, "--version").status == 0, setting
