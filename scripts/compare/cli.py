"""Runs polystream and other benchmarks in alternation, and writes the ratios."""

import argparse
import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from compare import cpu_suites, cpus, gpu_suites, link_suites, loaded_suite, options, product
from compare.contest import Contest, Record, alternate
from compare.process import RunError
from compare.report import Report
from compare.settings import Settings


class Suite(NamedTuple):
    peer: str | None  # None sets polystream against itself
    contests: Callable[[Settings, Path], Iterator[Contest]]


SUITES = {
    "cpu-likwid": Suite("likwid-bench", cpu_suites.against_likwid),
    "cpu-stream": Suite("stream", cpu_suites.against_stream),
    "cpu-cache": Suite("likwid-bench", cpu_suites.in_cache),
    "cpu-repeat": Suite(None, cpu_suites.against_itself),
    "cpu-latency": Suite("multichase", cpu_suites.against_multichase),
    "cpu-random": Suite("multichase", cpu_suites.at_random),
    "cpu-loaded": Suite("multiload", loaded_suite.against_multiload),
    "gpu-cub": Suite("yardstick", gpu_suites.against_yardstick),
    "gpu-babelstream": Suite("babelstream", gpu_suites.against_babelstream),
    "gpu-l2": Suite("gpu-l2-cache", gpu_suites.in_l2),
    "gpu-random": Suite("gups", gpu_suites.at_random),
    "gpu-small": Suite("gpu-small-kernels", gpu_suites.small_launches),
    "link-one-way": Suite("nvbandwidth", link_suites.one_way),
    "link-both-ways": Suite("nvbandwidth", link_suites.both_ways),
    "link-latency": Suite("nvbandwidth", link_suites.latency),
    "link-scattered": Suite(None, link_suites.scattered),
    "link-pageable": Suite(None, link_suites.pageable),
}
FILE_NAMES = {suite.peer: suite.peer for suite in SUITES.values() if suite.peer} | {
    "babelstream": "cuda-stream",
    "gpu-l2-cache": "cuda-l2-cache",
    "gpu-small-kernels": "cuda-small-kernels",
}


def build_parser() -> argparse.ArgumentParser:
    parser = options.common_parser("polystream-compare", __doc__)
    add = parser.add_argument
    add(
        "--suite",
        type=options.list_of(list(SUITES)),
        metavar="LIST",
        help=f"of {', '.join(SUITES)}; or cpu, gpu, link (default: all that can run)",
    )
    add("--rounds", type=options.positive, default=5, metavar="N", help="default: 5")
    add("--threads", type=options.positive, metavar="N", help="default: one per allowed core")
    add(
        "--likwid-iterations",
        type=options.positive,
        metavar="N",
        help="shortens cpu-likwid; wall times are then not compared",
    )
    add("--peers", type=Path, metavar="FOLDER", help="the first place to look for peers")
    for peer, name in FILE_NAMES.items():
        add(
            f"--{peer}", dest=peer, type=options.executable, metavar="FILE", help=f"default: {name}"
        )
    return parser


def find_peer(peer: str, arguments: argparse.Namespace) -> Path | None:
    folders = [arguments.polystream.parent]
    if arguments.peers:
        folders.insert(0, arguments.peers)
    if peer != "stream":  # on PATH, that name is usually ImageMagick's
        folders += os.get_exec_path()
    search = os.pathsep.join(map(str, folders))
    found = vars(arguments)[peer] or shutil.which(FILE_NAMES[peer], path=search)
    return Path(found).absolute() if found else None


def has_gpu(polystream: Path) -> bool:
    try:
        product.rows(polystream, [*product.ON_GPU, "--kernel", "read", "--size", "1M"])
    except RunError:
        return False
    return True


def choose_suites(
    parser: argparse.ArgumentParser, arguments: argparse.Namespace
) -> dict[str, Path]:
    """Each suite to run, with its peer. One that was asked for by name is never dropped."""
    chosen = {}
    for name in arguments.suite or SUITES:
        peer = SUITES[name].peer
        if peer is None:
            chosen[name] = arguments.polystream
        elif program := find_peer(peer, arguments):
            chosen[name] = program
        elif arguments.suite:
            parser.error(f"{name} needs {FILE_NAMES[peer]}: give --{peer} FILE or --peers FOLDER")
        else:
            print(f"Skipping {name}: {FILE_NAMES[peer]} was not found.")
    on_cpu = {name: program for name, program in chosen.items() if name.startswith("cpu")}
    if not arguments.suite and on_cpu != chosen and not has_gpu(arguments.polystream):
        print("Skipping the gpu and link suites: polystream cannot run on gpu0.")
        return on_cpu
    return chosen


def run_suite(name: str, contests: Iterator[Contest], rounds: int, report: Report) -> None:
    try:
        for contest in contests:
            record = Record(contest)
            try:
                for contestant, number in alternate(record, rounds):
                    report.add_run(name, record, contestant, number)
            except KeyboardInterrupt:
                report.add_ratios(name, record, rounds=0)
                raise
            report.add_ratios(name, record, rounds)
    except RunError as error:
        report.problem(f"{name}: {error}")


def main(argv: Sequence[str]) -> int:
    parser = build_parser()
    arguments = parser.parse_args(argv)
    chosen_cpus = cpus.choose(cpus.allowed_cores(), arguments.threads)
    if len(chosen_cpus) < (arguments.threads or 0):
        parser.error(f"--threads: only {len(chosen_cpus)} hardware threads are allowed here")
    if arguments.peers and not arguments.peers.is_dir():
        parser.error(f"--peers: '{arguments.peers}' is not a folder")
    settings = Settings(
        arguments.polystream, arguments.kernel, chosen_cpus, arguments.likwid_iterations
    )
    suites = choose_suites(parser, arguments)
    try:
        report = Report(arguments.output)
    except OSError as error:
        parser.error(f"--output: {error}")
    try:
        for name, program in suites.items():
            run_suite(name, SUITES[name].contests(settings, program), arguments.rounds, report)
    except KeyboardInterrupt:
        return 130
    finally:
        report.finish()
    if report.problems:
        return 1
    if not report.table:
        print("Nothing was compared: no peer was found that has these kernels.")
        return 3
    return 0
