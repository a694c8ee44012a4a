"""Contests in the first GPU's own memory."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from compare import product
from compare.contest import Contest, Pairing
from compare.peers import babelstream, yardstick
from compare.settings import Settings

ARRAY_BYTES = 2 << 30


def on_gpu(kernels: Sequence[str]) -> list[object]:
    return [*product.ON_GPU, "--kernel", ",".join(kernels), "--size", ARRAY_BYTES]


def against_yardstick(settings: Settings, program: Path) -> Iterator[Contest]:
    kernels = settings.kernels
    double = product.contestant(settings.polystream, on_gpu(kernels))
    single = product.contestant(
        settings.polystream, [*on_gpu(kernels), "--type", "float"], name="polystream float"
    )
    peer = yardstick.contestant(program, kernels, ARRAY_BYTES)
    pairings = [Pairing(double, peer, kernels), Pairing(single, double, kernels)]
    yield Contest("", pairings, ARRAY_BYTES)


def against_babelstream(settings: Settings, program: Path) -> Iterator[Contest]:
    if wanted := settings.kernels_among(babelstream.KERNELS):
        kernels = babelstream.kernels_run(wanted)
        ours = product.contestant(settings.polystream, on_gpu(kernels), column="gbps_best")
        peer = babelstream.contestant(program, kernels, ARRAY_BYTES)
        yield Contest("", [Pairing(ours, peer, kernels)], ARRAY_BYTES, "best")
