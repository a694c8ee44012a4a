"""Replays the variants that polystream chooses under ncu, and checks that the GPU's DRAM and L2
counters show the bytes that polystream counts."""

import argparse
import time
from collections.abc import Iterable, Sequence
from pathlib import Path

from compare import load_proof, ncu, options, product, results
from compare.process import Row, RunError, run
from compare.traffic import (
    COUNTED_SAMPLES,
    AmbiguousLaunchesError,
    Traffic,
    attribute,
    counted_bytes,
)

REQUIRED_PERCENT = 99
# L2 merges some requests, at random it holds a share of any array, and a load's rate and its
# counters come from two runs.
REQUIRED_PERCENT_OF_OTHERS = 98
RANDOM_KERNELS = ("read", "write", "copy", "update")


def build_parser() -> argparse.ArgumentParser:
    parser = options.common_parser("polystream-proof", __doc__)
    add = parser.add_argument
    add("--size", default="256M,2G,default,L2", metavar="LIST", help="default: %(default)s")
    add("--random", default="8,512", metavar="LIST", help="or none; default: %(default)s")
    add(
        "--load",
        default=",".join(load_proof.KERNELS),
        metavar="LIST",
        help="or none; default: %(default)s",
    )
    add("--type", default="double", choices=("double", "float"), help="default: %(default)s")
    add("--ncu", type=options.executable, default="ncu", metavar="FILE", help="Nsight Compute")
    add("--keep-raw", action="store_true", help="also write ncu's own output, as one file")
    return parser


def distinct(words: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(words))


def replay_options(case: Row) -> tuple[str, ...]:
    """Cases that agree on these can share one start of ncu."""
    return (
        *(("--variant", case["variant"]) if case["kernel"] != "latency" else ()),
        *(("--random", case["random"]) if case["random"] else ()),
        *(("--size", "L2", "--kernel", case["kernel"]) if case["size"] == "L2" else ()),
    )


class Proof:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self.arguments = arguments
        self.stem = results.file_stem(arguments.output, "proof")
        self.common = [*product.ON_GPU, "--type", arguments.type, "--no-telemetry", "--csv"]
        self.failures = 0

    def fail(self, text: str) -> None:
        self.failures += 1
        print(f"FAILED {text}", flush=True)

    def chosen_cases(self) -> list[Row]:
        """The rows of ordinary runs, which name the variants that the search picks."""
        sizes = distinct(self.arguments.size.lower().split(","))
        typed = ",".join(size for size in sizes if size not in ("default", "l2"))
        kernels = self.arguments.kernel
        runs = [(kernels, ["--size", typed])] if typed else []
        if "default" in sizes:
            runs.append((kernels, []))
        if "l2" in sizes:
            runs.append(([*kernels, "latency"], ["--size", "L2"]))
        at_random = [kernel for kernel in kernels if kernel in RANDOM_KERNELS]
        if "default" in sizes and at_random and self.arguments.random != "none":
            runs.append((at_random, ["--random", self.arguments.random]))
        cases = []
        for names, how in runs:
            output = run(
                self.arguments.polystream, [*self.common, "--kernel", ",".join(names), *how]
            )
            cases += product.verified_rows(output)
            if output.status != 0:
                self.fail(str(output.failure("did not verify every case")))
        return cases

    def replay(self, cases: Sequence[Row]) -> None:
        """Profiles cases of one variant, in one start of ncu where their launches allow it."""
        sizes = distinct(case["array_bytes"] for case in cases)
        kernels = ",".join(distinct(case["kernel"] for case in cases))
        in_l2 = cases[0]["size"] == "L2"
        command = [
            *(self.arguments.polystream, *self.common, *replay_options(cases[0])),
            *(() if in_l2 else ("--kernel", kernels, "--size", ",".join(sizes))),
            *("--samples", 1 + COUNTED_SAMPLES + ncu.UNPROFILED_LAUNCHES * in_l2),
        ]
        try:
            counters = ncu.L2_OPTIONS if in_l2 else ncu.DRAM_OPTIONS
            output, log = ncu.profile(self.arguments.ncu, command, counters)
            if self.arguments.keep_raw:
                with Path(f"{self.stem}-ncu.txt").open("a") as raw:
                    print("#", *command, file=raw)
                    print(output.text, output.errors, log, sep="\n", file=raw)
            if not log:
                raise output.failure("wrote no log")
            launches = ncu.parse(log)
            traffic = attribute(product.verified_rows(output), launches)
        except RunError as error:
            if isinstance(error, AmbiguousLaunchesError) and len(sizes) > 1:
                for size in sizes:
                    self.replay([case for case in cases if case["array_bytes"] == size])
            else:
                self.fail(f"{cases[0]['variant']}: {error}")
            return
        for case in cases:
            if found := traffic.get((case["kernel"], case["array_bytes"])):
                self.judge(case, found)
            else:
                self.fail(f"{case['kernel']} at {case['array_bytes']} bytes was not replayed")

    def loads(self) -> list[str]:
        if "default" not in self.arguments.size.lower().split(","):
            return []
        return [name for name in self.arguments.load.split(",") if name in self.arguments.kernel]

    def prove_load(self, kernel: str) -> None:
        arguments = [*self.common, "--load", kernel]
        try:
            output = run(self.arguments.polystream, arguments)
            row = load_proof.load_row(product.verified_rows(output), kernel)
            command = [self.arguments.polystream, *arguments]
            rates = load_proof.dram_rates(self.arguments.ncu, command, row)
        except RunError as error:
            self.fail(f"--load {kernel}: {error}")
            return
        read, written = (rate * float(row["seconds"]) for rate in rates)
        self.judge(row, Traffic(1, *counted_bytes(row), read, written, 0, 0))

    def judge(self, case: Row, traffic: Traffic) -> None:
        in_l2 = case["size"] == "L2"
        percent = traffic.l2_percent() if in_l2 else traffic.percent()
        is_plain = not (in_l2 or case["random"] or case["load"])
        required = REQUIRED_PERCENT if is_plain else REQUIRED_PERCENT_OF_OTHERS
        if "in-cache" in case["notes"].split("; ") and not in_l2:
            verdict = "in-cache"
        else:
            verdict = "ok" if percent >= required else "short"
        self.failures += verdict == "short"
        described = ("device", "kernel", "type", "size", "array_bytes", "variant", "gbps")
        row = {
            **{column: case[column] for column in described},
            "passes": traffic.passes,
            "counted_read": traffic.counted_read,
            "counted_written": traffic.counted_written,
            "dram_read": round(traffic.read),
            "dram_written": round(traffic.written),
            "percent": percent,
            "verdict": verdict,
            "random": case["random"],
            "l2_read": round(traffic.l2_read) if in_l2 else None,
            "l2_written": round(traffic.l2_written) if in_l2 else None,
        }
        results.append(Path(f"{self.stem}.csv"), row)
        size = "L2" if in_l2 else f"{int(case['array_bytes']) >> 20} MiB"
        size += (
            f", random {case['random']}"
            if case["random"]
            else " (default)" * (case["size"] == "auto")
        )
        print(
            f"{case['kernel']:8}{size:22}{case['variant']:30}{percent:7.2f}%  {verdict}",
            flush=True,
        )


def main(argv: Sequence[str]) -> int:
    parser = build_parser()
    started = time.monotonic()
    try:
        proof = Proof(parser.parse_args(argv))
    except OSError as error:
        parser.error(f"--output: {error}")
    try:
        cases = proof.chosen_cases()
    except RunError as error:
        print(f"FAILED {error}")
        return 3
    replays = dict.fromkeys(map(replay_options, cases))
    print(f"Replaying {len(cases)} cases of {len(replays)} variants under ncu", flush=True)
    for replay in replays:
        proof.replay([case for case in cases if replay_options(case) == replay])
    for kernel in proof.loads():
        proof.prove_load(kernel)
    seconds = time.monotonic() - started
    print(f"{proof.failures} failures in {seconds:.0f} s; results are in {proof.stem}.csv")
    return 1 if proof.failures else 0
