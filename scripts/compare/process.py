"""Runs another program and reads what it printed."""

import csv
import os
import re
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from threading import Timer

TIME_LIMIT_SECONDS = 300

Row = dict[str, str]


class RunError(Exception):
    """A program gave no usable figure."""


@dataclass(frozen=True)
class Output:
    program: str
    status: int
    text: str
    errors: str
    seconds: float

    def failure(self, what: str) -> RunError:
        last_words = " / ".join((self.errors.strip() or self.text.strip()).splitlines()[-3:])
        return RunError(f"{self.program} {what} (status {self.status}): {last_words}")

    def checked(self) -> "Output":
        if self.status != 0:
            raise self.failure("failed")
        return self

    def number(self, pattern: str) -> float:
        """The positive number that follows `pattern` at the start of a line."""
        found = re.search(rf"^{pattern}\s*(\d+\.?\d*(?:e[-+]?\d+)?)", self.text, re.MULTILINE)
        if not found or float(found[1]) == 0:
            raise self.failure(f"printed no figure after '{pattern}'")
        return float(found[1])

    def rows(self) -> list[Row]:
        return list(csv.DictReader(self.text.splitlines(), restval=""))


def run(
    program: Path, arguments: Sequence[object], environment: Mapping[str, str] | None = None
) -> Output:
    started = time.perf_counter()
    try:
        done = subprocess.run(
            [str(word) for word in (program, *arguments)],
            env={**os.environ, "LC_ALL": "C", **(environment or {})},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=TIME_LIMIT_SECONDS,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise RunError(f"{program.name} did not run to its end: {error}") from error
    seconds = time.perf_counter() - started
    return Output(program.name, done.returncode, done.stdout, done.stderr, seconds)


def run_until(
    program: Path,
    is_last: Callable[[str], bool],
    arguments: Sequence[str] = (),
    most_seconds: float = TIME_LIMIT_SECONDS,
) -> Output:
    """Stops the program once it has printed a line that `is_last`."""
    started = time.perf_counter()
    text = ""
    try:
        process = subprocess.Popen(
            [program, *arguments],
            env={**os.environ, "LC_ALL": "C"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
        )
    except OSError as error:
        raise RunError(f"{program.name} did not start: {error}") from error
    with process:
        limit = Timer(most_seconds, process.kill)
        limit.start()
        try:
            for line in process.stdout or ():
                text += line
                if is_last(line):
                    break
        finally:
            limit.cancel()
            process.kill()
    return Output(program.name, process.returncode, text, "", time.perf_counter() - started)
