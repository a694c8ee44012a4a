"""The options that both commands share."""

import argparse
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

from compare.product import KERNELS

ROOT = Path(__file__).resolve().parents[2]


def executable(text: str) -> Path:
    found = shutil.which(text) or shutil.which(text, path=".")
    if not found:
        raise argparse.ArgumentTypeError(f"'{text}' is not a program that can be run")
    return Path(found).absolute()


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number from 1 up")
    return int(text)


def list_of(choices: Sequence[str]) -> Callable[[str], list[str]]:
    """Parses a list with commas, where `all` or the word before a dash stands for several."""

    def parse(text: str) -> list[str]:
        chosen = []
        for word in text.lower().replace(" ", "").split(","):
            named = [name for name in choices if word in ("all", name, name.split("-")[0])]
            if not named:
                raise argparse.ArgumentTypeError(f"'{word}' is none of {', '.join(choices)}")
            chosen += named
        return list(dict.fromkeys(chosen))

    return parse


def common_parser(name: str, description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=name, description=description)
    parser.add_argument(
        "--polystream",
        type=executable,
        default=str(ROOT / "build/polystream"),
        metavar="FILE",
        help="the program to measure (default: build/polystream)",
    )
    parser.add_argument(
        "--kernel", type=list_of(KERNELS), default="all", metavar="LIST", help="default: all"
    )
    parser.add_argument(
        "--output",
        type=Path,
        default=ROOT / "results",
        metavar="FOLDER",
        help="where the CSV files go (default: results)",
    )
    return parser
