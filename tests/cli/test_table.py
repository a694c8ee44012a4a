"""The table while a run goes on. tests/golden has its text."""

import os
import re

from cpu_runs import ONE_ROW, TINY


def test_a_table_in_a_file_is_the_one_on_the_screen(never_starved, tmp_path):
    result = never_starved(*ONE_ROW, "--min-gbps", 1e8, "--output", tmp_path / "table.txt")
    assert result.status == 4
    assert (tmp_path / "table.txt").read_text() == result.stdout


def with_terminal(program, *arguments):
    """The result of a run whose standard error is a terminal, and what that showed."""
    screen, terminal = os.openpty()
    with open(screen, "rb", buffering=0) as reader, open(terminal, "wb") as writer:
        result = program(*arguments, stderr=writer)
        writer.write(b"end\n")
        writer.flush()
        return result, reader.readline().decode()


def test_progress_shows_only_on_a_terminal(polystream):
    arguments = (*TINY, "--kernel", "read,copy", "--csv")
    assert polystream(*arguments).stderr == ""
    result, shown = with_terminal(polystream, *arguments)
    assert "0% done: read on cpu" in shown and re.search("50% done.*: copy on cpu", shown)
    assert shown.endswith("\r\033[Kend\r\n")
    assert len(result.rows) == 2 and "\033" not in result.stdout


def test_progress_moves_while_the_cases_of_a_group_are_opened(polystream):
    _, shown = with_terminal(polystream, *TINY, "--kernel", "read,write,copy,triad")
    assert re.search(r"(\d+)% done[^%]*: triad on cpu", shown)[1] == "25"


def test_progress_counts_the_time_of_every_case_that_is_left(polystream):
    _, shown = with_terminal(polystream, *TINY[:2], *TINY[4:], "--time", 0.12)
    assert "0% done, about 2 s left: read on cpu" in shown


def test_each_window_of_a_burn_in_is_shown_when_it_ends(polystream):
    with polystream.start(*TINY[:2], *TINY[4:], "--time", 20, "--interval", 0.05) as process:
        assert any(b" 0.05 s " in line for line in process.stdout)
        process.terminate()
        assert b"STOPPED" in process.stdout.read()


def test_markdown_keeps_a_label_as_text(polystream):
    label = "<img src=x> [a](b) *c* | `d` &amp; @e\n# f"
    title = polystream(*ONE_ROW, "--label", label, "--format", "markdown").stdout.splitlines()[1]
    assert title.endswith(r": \<img src=x\> \[a\](b) \*c\* \| \`d\` \&amp; \@e \# f")


def test_a_long_word_is_not_broken_inside_a_character(polystream):
    # The fixture decodes the output strictly.
    table = polystream(*ONE_ROW, "--label", "a" + "€" * 80).stdout
    assert table.count("€") == 80
