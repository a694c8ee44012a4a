"""-h, --help, --version, --man and --completion."""

import re
import shutil
import subprocess

import pytest
from cpu_runs import ARRAYS, ONE_ROW


@pytest.fixture(scope="module")
def manual(polystream):
    result = polystream("--help")
    assert (result.status, result.stderr) == (0, "")
    return result.stdout


def options_in(manual):
    return re.findall(r"^  (--[a-z-]+)", manual, re.MULTILINE)


def test_help_fits_the_screen_and_defines_the_kernels(polystream, manual):
    assert max(map(len, manual.splitlines())) <= 80
    assert all(f"\n  {kernel}" in manual for kernel in [*ARRAYS, "memcpy", "latency"])
    assert re.search(r"hexad +z = a \+ b\*c \+ d\*e\n", manual)


def test_the_short_help_is_one_screen_that_starts_with_examples(polystream, manual):
    short = polystream("-h").stdout
    lines = short.splitlines()
    assert len(lines) < 24 and max(map(len, lines)) <= 80
    assert lines[2] == "Examples:"
    assert set(re.findall(r"--[a-z-]+", short)) <= set(options_in(manual))
    assert all(line.split("  ")[1] in manual for line in lines if line.startswith("  polystream"))


def test_the_examples_come_first_and_are_valid_command_lines(polystream, manual, tmp_path):
    (tmp_path / "good.csv").write_text(polystream(*ONE_ROW, "--csv").stdout)
    heading, *lines = manual.split("\n\n")[2].splitlines()
    assert heading == "Examples:"
    examples = [line.removeprefix("  polystream") for line in lines if "polystream --" in line]
    assert examples
    for example in examples:
        result = polystream(*example.split(), "--dry-run", cwd=tmp_path)
        assert result.status == 0 or (result.status == 3 and "no GPU" in result.stderr), example


def test_version(polystream):
    version = r"polystream \d+\.\d+\.\d+ \(commit \S+, (CUDA \d+\.\d+|no CUDA)\)\n"
    assert re.fullmatch(version, polystream("--version").stdout)


def test_the_man_page_has_every_option_and_column(polystream, manual):
    if not shutil.which("groff"):
        pytest.skip("needs groff")
    page = subprocess.run(
        ["groff", "-man", "-ww", "-Tascii", "-P-cbou"],
        input=polystream("--man").stdout,
        capture_output=True,
        text=True,
        check=True,
    )
    assert page.stderr == ""
    terms = set(re.findall(r"^ +([\w-]+)", page.stdout, re.MULTILINE))
    assert {*options_in(manual), *polystream.rows(*ONE_ROW)[0]} <= terms


def completions(polystream, *words):
    script = polystream("--completion").stdout
    script += 'COMP_WORDS=(polystream "$@") COMP_CWORD=$#; _polystream; echo "${COMPREPLY[@]}"'
    return subprocess.check_output(["bash", "-c", script, "bash", *words], text=True).split()


@pytest.mark.parametrize(
    "words, offered",
    [
        (["--ker"], ["--kernel"]),
        (["--kernel", "read,tr"], ["read,triad"]),
        (["--type", "=", "f"], ["float"]),
        (["--on", "cpu+all-g"], ["cpu+all-gpus"]),
        (["--on", "o"], []),
        (["--kernel", "al"], ["all"]),
        (["--stores", "a"], ["auto"]),
        (["--size", ""], []),
    ],
    ids=str,
)
def test_completion(polystream, words, offered):
    assert completions(polystream, *words) == offered


def test_the_help_explains_every_place(polystream, manual):
    places = manual.split("\nPlaces:\n")[1].split("\n\n")[0]
    terms = " ".join(re.findall(r"^  ((?:\S+, )*\S+)", places, re.MULTILINE))
    assert set(completions(polystream, "--from", "")) <= set(re.findall(r"[a-z-]+", terms))


def test_completion_offers_every_option(polystream, manual):
    assert sorted(completions(polystream, "--")) == sorted(options_in(manual))
