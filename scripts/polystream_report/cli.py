"""The command line."""

import argparse
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from .compare import WORSE, compare, comparison_report
from .errors import EmptyFile, NotAResult, ReportError, Status
from .fleet import standings
from .outliers import outlier_report
from .output import write_whole
from .page.document import check_replaceable, page
from .plots.chart import FORMATS
from .plots.choose import choose_pictures
from .reading.files import Results, load
from .schema import LIKE
from .tables import WRITERS
from .verdict import judge
from .words import abridged, counted, plain

STATUSES = """exit status: 0 done; 1 a file could not be read or written; 2 a bad command line;
3 nothing to compare or judge; 4 something is slower, missing or failed"""
FILES_HELP = "CSV or JSON results, or folders of them"
Action = Callable[..., Status]


def plot_command(options: argparse.Namespace, results: Results) -> Status:
    table = standings(results.rows, options.tolerance)
    pictures, left_out = choose_pictures(results.rows, table, options.max_pictures)
    options.output.mkdir(parents=True, exist_ok=True)
    for picture in pictures:
        path = options.output / f"{picture.name}.{options.format}"
        write_whole(path, picture.encoded(options.format))
        print(path)
    if left_out:
        complain(f"{counted(left_out, 'more picture')} not drawn; raise --max-pictures")
    return Status.OK


def html_command(options: argparse.Namespace, results: Results) -> Status:
    if not options.force:
        check_replaceable(options.output)
    verdict = judge(results, options.tolerance)
    text = page(results, verdict, options.tolerance, options.max_pictures, options.max_rows)
    options.output.parent.mkdir(parents=True, exist_ok=True)
    write_whole(options.output, text.encode())
    print(options.output.resolve())
    return Status.SLOW if options.check and verdict.faults else Status.OK


def compare_command(options: argparse.Namespace, old: Results, new: Results) -> Status:
    changes = compare(old, new, options.tolerance)
    sys.stdout.write(WRITERS[options.format](comparison_report(changes, options.tolerance)))
    return Status.SLOW if changes["verdict"].isin(WORSE).any() else Status.OK


def outliers_command(options: argparse.Namespace, results: Results) -> Status:
    verdict = judge(results, options.tolerance)
    sys.stdout.write(WRITERS[options.format](outlier_report(verdict)))
    return Status.SLOW if verdict.faults else Status.OK


def percentage(text: str) -> float:
    value = float(text.removesuffix("%"))
    if not 0 <= value <= 100:
        raise argparse.ArgumentTypeError(f"{text} is not from 0 to 100")
    return value


def count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text} is not a whole number")
    return int(text)


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="polystream-report",
        description="Plots, a page and verdicts from polystream's results.",
        epilog=STATUSES,
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, action: Action, purpose: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=purpose, description=purpose, epilog=STATUSES)
        added.set_defaults(action=action)
        added.add_argument(
            "--tolerance",
            type=percentage,
            default=100 * LIKE["least_shortfall"],
            metavar="PERCENT",
            help="a smaller shortfall is never called slow (default %(default)g)",
        )
        return added

    plot = command("plot", plot_command, "draw the pictures that suit what varies")
    html = command("html", html_command, "write one page that works offline")
    versus = command("compare", compare_command, "show each change beside its noise")
    outliers = command("outliers", outliers_command, "name the nodes that fail, and why")

    for each in (plot, html, outliers):
        each.add_argument("files", nargs="+", type=Path, metavar="FILE", help=FILES_HELP)
    for each in (plot, html):
        each.add_argument("--max-pictures", type=count, default=40, metavar="N", help="default 40")
    for each in (versus, outliers):
        each.add_argument("--format", type=str.lower, choices=WRITERS, default="table")
    plot.add_argument("-o", "--output", type=Path, required=True, metavar="DIR")
    plot.add_argument("--format", type=str.lower, choices=FORMATS, default="png")
    html.add_argument("-o", "--output", type=Path, required=True, metavar="FILE")
    html.add_argument(
        "--max-rows", type=count, default=2000, metavar="N", help="of each table (default 2000)"
    )
    html.add_argument("--force", action="store_true", help="replace a file that is not a report")
    html.add_argument("--check", action="store_true", help="exit with status 4 if a node fails")
    versus.add_argument("old", nargs="+", type=Path, metavar="OLD", help=FILES_HELP)
    versus.add_argument("new", type=Path, metavar="NEW", help="a result file, or a folder of them")
    return parser


def complain(message: str) -> None:
    for line in message.splitlines():
        print(f"polystream-report: {plain(line)}", file=sys.stderr)


def main(arguments: Sequence[str]) -> int:
    options = build_parser().parse_args(arguments)
    left_out: list[ReportError] = []
    try:
        sides = [options.files] if "files" in options else [options.old, [options.new]]
        inputs = [load(paths) for paths in sides]
        left_out = [fault for results in inputs for fault in results.left_out.values()]
        complain("\n".join(abridged([f"left out {fault}" for fault in left_out], 20)))
        status: Status = options.action(options, *inputs)
        sys.stdout.flush()
    except ReportError as error:
        complain(str(error))
        status = error.status
    except OSError as error:
        complain(f"{error.filename or 'the output'}: {error.strerror}")
        status = Status.BAD_FILE
    damaged = any(not isinstance(fault, (EmptyFile, NotAResult)) for fault in left_out)
    return Status.BAD_FILE if damaged else status
