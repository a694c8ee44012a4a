"""The command line."""

from __future__ import annotations

import argparse
import gc
import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn

from .compare import WORSE, compare, comparison_report, differences
from .errors import EmptyFile, NotAResult, ReportError, Status
from .judge.contract import ANY_KIND, KINDS, Contract
from .judge.fleet import Verdict, judge
from .outliers import not_judged, outlier_report
from .output import write_whole
from .page.document import check_replaceable, page
from .plots.chart import FORMATS, WIDTH, Look
from .plots.choose import choose_pictures, with_file_labels
from .reading.files import Results, load
from .schema import SIMILAR, VERSION
from .tables import WRITERS
from .words import abridged, counted, plain

EXAMPLES = {
    "plot": "polystream-report plot run.csv -o plots",
    "html": "polystream-report html runs/ -o report.html",
    "compare": "polystream-report compare before.csv after.csv",
    "outliers": "polystream-report outliers fleet/",
}
STATUSES = """\
exit status:
  0  done, and nothing is wrong
  1  a file could not be read or written
  2  the command line is wrong
  3  the results hold nothing to compare or judge, or a node could not be judged
  4  compare, outliers or html --check found something slower, missing or failed"""
FILES_HELP = "result files in CSV or JSON, or folders of them"
SCALES = ["linear", "log"]
LEAST_WIDTH, MOST_INCHES = 3, 40
DECIMAL = r"(?:\d+\.?\d*|\.\d+)"
RATE_UNITS = {"mb/s": 1e-3, "gb/s": 1, "tb/s": 1e3}
Action = Callable[..., Status]


def plot_command(options: argparse.Namespace, results: Results) -> Status:
    rows, verdict = with_file_labels(results.rows), judge(results, options.tolerance)
    pictures, left_out = choose_pictures(rows, verdict, options.max_pictures)
    title = options.title and plain(options.title)
    width, height = options.size
    look = Look(title, options.captions, width, height, options.x_scale, options.y_scale)
    options.output.mkdir(parents=True, exist_ok=True)
    for picture in pictures:
        path = options.output / f"{picture.name}.{options.format}"
        write_whole(path, replace(picture, look=look).encoded(options.format))
        print(path)
    if left_out:
        everything = f"--max-pictures {len(pictures) + left_out}"
        warn(f"{counted(left_out, 'more picture')} not drawn; {everything} draws them all")
    return Status.OK


def html_command(options: argparse.Namespace, results: Results) -> Status:
    if not options.force:
        check_replaceable(options.output)
    verdict = _verdict(options, results)
    text = page(results, verdict, options.tolerance, options.max_pictures, options.max_rows)
    options.output.parent.mkdir(parents=True, exist_ok=True)
    write_whole(options.output, text.encode())
    print(options.output.resolve())
    if options.check and verdict.status != Status.OK:
        warn(f"{verdict.tally}; the page says why, and so does 'polystream-report outliers'")
        warn("\n".join(not_judged(verdict)[:1]))
    return verdict.status if options.check else Status.OK


def compare_command(options: argparse.Namespace, old: Results, new: Results) -> Status:
    changes = compare(old, new, options.tolerance)
    report = comparison_report(changes, options.tolerance, differences(old, new))
    sys.stdout.write(WRITERS[options.format](report))
    return Status.SLOW if changes["verdict"].isin(WORSE).any() else Status.OK


def outliers_command(options: argparse.Namespace, results: Results) -> Status:
    verdict = _verdict(options, results)
    sys.stdout.write(WRITERS[options.format](outlier_report(verdict, results.rows)))
    return verdict.status


def _verdict(options: argparse.Namespace, results: Results) -> Verdict:
    contract = Contract(options.nodes, options.gpus, dict(options.min_gbps))
    return judge(results, options.tolerance, contract)


def floors(text: str) -> list[tuple[str, float]]:
    found = []
    for clause in text.lower().replace(" ", "").split(","):
        match = re.fullmatch(
            rf"(?:({'|'.join(KINDS)})=)?({DECIMAL}(?:e-?\d\d?)?)([mgt]b/s)?", clause
        )
        if not match or not float(match[2]):
            raise argparse.ArgumentTypeError(
                f"{clause!r} is not a floor; type rates above 0 in GB/s for any of "
                f"{', '.join(KINDS)}, such as gpu=4000,cpu=400"
            )
        found.append((match[1] or ANY_KIND, float(match[2]) * RATE_UNITS[match[3] or "gb/s"]))
    if len(dict(found)) < len(found):
        raise argparse.ArgumentTypeError(f"{text!r} gives one kind two floors")
    return found


def percentage(text: str) -> float:
    if not re.fullmatch(rf"{DECIMAL}%?", text) or float(text.removesuffix("%")) > 100:
        raise argparse.ArgumentTypeError(f"{text!r} is not a percentage; type one from 0 to 100")
    return float(text.removesuffix("%"))


def count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number; type one such as 100")
    return int(text)


def inches(text: str) -> tuple[float, float | None]:
    if found := re.fullmatch(rf"({DECIMAL})(?:x({DECIMAL}))?", text.lower()):
        width, height = float(found[1]), float(found[2]) if found[2] else None
        if LEAST_WIDTH <= width <= MOST_INCHES and (height is None or 0 < height <= MOST_INCHES):
            return width, height
    raise argparse.ArgumentTypeError(
        f"{text!r} is not a size in inches; type a width from {LEAST_WIDTH} to {MOST_INCHES}, "
        "such as 3.5, or a width and a height, such as 3.5x2.5"
    )


class Parser(argparse.ArgumentParser):
    """Its help starts with examples, and its errors end with one."""

    def __init__(self, purpose: str, examples: Sequence[str], **settings: Any) -> None:
        self.example = examples[0]
        super().__init__(
            description="\n  ".join([f"{purpose} For example:\n", *examples]),
            epilog=STATUSES,
            formatter_class=argparse.RawDescriptionHelpFormatter,
            **settings,
        )

    def error(self, message: str) -> NoReturn:
        warn(message)
        print(f"For example: {self.example}\nFor more: {self.prog} --help", file=sys.stderr)
        self.exit(Status.BAD_COMMAND)


def build_parser() -> Parser:
    purpose = "Draws and judges the results that polystream saved with --output."
    parser = Parser(purpose, list(EXAMPLES.values()), prog="polystream-report")
    parser.add_argument("--version", action="version", version=f"%(prog)s {VERSION}")
    commands = parser.add_subparsers(title="commands", required=True, metavar="COMMAND")

    def command(name: str, action: Action, purpose: str) -> Parser:
        added = commands.add_parser(
            name, help=purpose, purpose=f"{purpose.capitalize()}.", examples=[EXAMPLES[name]]
        )
        added.set_defaults(action=action)
        return added

    plot = command("plot", plot_command, "draw the pictures that suit the results")
    html = command("html", html_command, "write one page with the verdict, pictures and tables")
    versus = command("compare", compare_command, "show how each figure changed between two runs")
    outliers = command("outliers", outliers_command, "list the nodes that fail, and say why")

    for each in (plot, html, outliers):
        each.add_argument("files", nargs="+", type=Path, metavar="FILE", help=FILES_HELP)
    versus.add_argument(
        "old", nargs="+", type=Path, metavar="OLD", help=f"the earlier {FILES_HELP}"
    )
    versus.add_argument("new", type=Path, metavar="NEW", help="the later file, or a folder")
    for each, name, what in (
        (plot, "DIR", "the folder for the pictures"),
        (html, "FILE", "the page"),
    ):
        each.add_argument("-o", "--output", type=Path, required=True, metavar=name, help=what)
        _add_limit(each, "--max-pictures", 40, "draw at most N pictures")
    for each, formats in ((plot, FORMATS), (versus, WRITERS), (outliers, WRITERS)):
        each.add_argument(
            "--format",
            type=str.lower,
            choices=formats,
            default=next(iter(formats)),
            help="the form of the output (default: %(default)s)",
        )
    for each in (plot, html, versus, outliers):
        each.add_argument(
            "--tolerance",
            type=percentage,
            default=100 * SIMILAR["least_shortfall"],
            metavar="PERCENT",
            help="a figure must be worse by more than this to count as slow (default: %(default)g)",
        )
    _add_limit(html, "--max-rows", 2000, "list at most N rows in each table")
    html.add_argument(
        "--force", action="store_true", help="replace FILE even if it is not a report"
    )
    html.add_argument("--check", action="store_true", help="exit with status 4 if a node fails")
    _add_look(plot)
    for each in (html, outliers):
        add = each.add_argument_group("a contract").add_argument
        add("--nodes", type=count, default=0, metavar="N", help="how many nodes there must be")
        add("--gpus", type=count, default=0, metavar="N", help="how many GPUs each must have")
        add(
            "--min-gbps",
            type=floors,
            action="extend",
            default=[],
            metavar="KIND=RATE,...",
            help=f"floors in GB/s for any of {', '.join(KINDS)}",
        )
    return parser


def _add_limit(parser: Parser, name: str, default: int, meaning: str) -> None:
    meaning += " (default: %(default)s)"
    parser.add_argument(name, type=count, default=default, metavar="N", help=meaning)


def _add_look(parser: Parser) -> None:
    add = parser.add_argument_group("pictures for a paper").add_argument
    add("--title", metavar="TEXT", help="the title of every picture; --title '' leaves it out")
    add(
        "--no-captions",
        dest="captions",
        action="store_false",
        help="leave out the grey lines above and below the axes",
    )
    add(
        "--size",
        type=inches,
        default=(WIDTH, None),
        metavar="WIDTH[xHEIGHT]",
        help=f"in inches, such as 3.5x2.5 (default: {WIDTH:g} wide, and as high as needed)",
    )
    add("--x-scale", choices=SCALES, help="the horizontal axis of curves and bars")
    add("--y-scale", choices=SCALES, help="the vertical axis of curves")


def warn(message: str) -> None:
    for line in message.splitlines():
        print(f"polystream-report: {plain(line)}", file=sys.stderr)


def main(arguments: Sequence[str]) -> int:
    options = build_parser().parse_args(arguments)
    # A fleet is millions of small objects that live on, and searching them for cycles is in vain.
    gc.set_threshold(100_000)
    left_out: list[ReportError] = []
    try:
        sides = [options.files] if "files" in options else [options.old, [options.new]]
        inputs = [load(paths) for paths in sides]
        left_out = [fault for results in inputs for fault in results.left_out.values()]
        warn("\n".join(abridged([f"left out {fault}" for fault in left_out], 20)))
        status: Status = options.action(options, *inputs)
        sys.stdout.flush()
    except ReportError as error:
        warn(str(error))
        status = error.status
    except OSError as error:
        warn(f"{error.filename or 'the output'}: {error.strerror}")
        status = Status.BAD_FILE
    damaged = any(not isinstance(fault, (EmptyFile, NotAResult)) for fault in left_out)
    return Status.BAD_FILE if damaged else status
