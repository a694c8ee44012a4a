"""Replays the variants that polystream chooses under ncu, and checks that the GPU's DRAM counters
show the bytes that polystream counts."""

import argparse
import time
from collections.abc import Iterable, Sequence
from pathlib import Path

from compare import ncu, options, product, results
from compare.process import Row, RunError, run
from compare.traffic import AmbiguousLaunchesError, Traffic, attribute

REQUIRED_PERCENT = 99
REPLAYED_SAMPLES = 3


def build_parser() -> argparse.ArgumentParser:
    parser = options.common_parser("polystream-proof", __doc__)
    add = parser.add_argument
    add("--size", default="256M,2G,default", metavar="LIST", help="default: %(default)s")
    add("--type", default="double", choices=("double", "float"), help="default: %(default)s")
    add("--ncu", type=options.executable, default="ncu", metavar="FILE", help="Nsight Compute")
    add("--keep-raw", action="store_true", help="also write ncu's own output, as one file")
    return parser


def distinct(words: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(words))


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
        typed = ",".join(size for size in sizes if size != "default")
        runs = [["--size", typed]] if typed else []
        if "default" in sizes:
            runs.append([])
        cases = []
        for size in runs:
            kernels = ["--kernel", ",".join(self.arguments.kernel)]
            output = run(self.arguments.polystream, [*self.common, *kernels, *size])
            cases += product.verified_rows(output)
            if output.status != 0:
                self.fail(str(output.failure("did not verify every case")))
        return cases

    def replay(self, cases: Sequence[Row]) -> None:
        """Profiles cases of one variant, in one start of ncu where their launches allow it."""
        sizes = distinct(case["array_bytes"] for case in cases)
        command = [
            *(self.arguments.polystream, *self.common, "--variant", cases[0]["variant"]),
            *("--kernel", ",".join(distinct(case["kernel"] for case in cases))),
            *("--size", ",".join(sizes), "--samples", REPLAYED_SAMPLES),
        ]
        try:
            output, log = ncu.profile(self.arguments.ncu, command)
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

    def judge(self, case: Row, traffic: Traffic) -> None:
        if "in-cache" in case["notes"].split("; "):
            verdict = "in-cache"
        else:
            verdict = "ok" if traffic.percent() >= REQUIRED_PERCENT else "short"
        self.failures += verdict == "short"
        described = ("device", "kernel", "type", "size", "array_bytes", "variant", "gbps")
        row = {
            **{column: case[column] for column in described},
            "passes": traffic.passes,
            "counted_read": traffic.counted_read,
            "counted_written": traffic.counted_written,
            "dram_read": round(traffic.read),
            "dram_written": round(traffic.written),
            "percent": traffic.percent(),
            "verdict": verdict,
        }
        results.append(Path(f"{self.stem}.csv"), row)
        size = f"{int(case['array_bytes']) >> 20} MiB" + " (default)" * (case["size"] == "auto")
        print(
            f"{case['kernel']:8}{size:20}{case['variant']:30}{traffic.percent():7.2f}%  {verdict}",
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
    variants = distinct(case["variant"] for case in cases)
    print(f"Replaying {len(cases)} cases of {len(variants)} variants under ncu", flush=True)
    for variant in variants:
        proof.replay([case for case in cases if case["variant"] == variant])
    seconds = time.monotonic() - started
    print(f"{proof.failures} failures in {seconds:.0f} s; results are in {proof.stem}.csv")
    return 1 if proof.failures else 0
