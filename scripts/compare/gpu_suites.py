"""Contests in the first GPU's own memory."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from compare import product
from compare.contest import Contest, Pairing
from compare.peers import babelstream, l2_cache, nvidia_sample, small_kernels, yardstick
from compare.settings import Settings

ARRAY_BYTES = 2 << 30
RANDOM_BYTES = 4 << 30
SMALL_BYTES = [32 << 10 << doublings for doublings in range(11)]
# The second is what a GPU before Hopper chooses from, which has no dependent launch.
SMALL_VARIANTS = {
    "polystream": [],
    "polystream without dependent launch": [
        "--variant",
        "tile-128,tile-256,tile-512,tile-1024,wide-128,sparse-256",
    ],
}


def on_gpu(kernels: Sequence[str], size: object = ARRAY_BYTES) -> list[object]:
    return [*product.ON_GPU, "--kernel", ",".join(kernels), "--size", size]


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
    if settings.kernels_among(babelstream.KERNELS):
        kernels = babelstream.KERNELS
        ours = product.contestant(settings.polystream, on_gpu(kernels), column="gbps_best")
        peer = babelstream.contestant(program, ARRAY_BYTES)
        yield Contest("", [Pairing(ours, peer, kernels)], ARRAY_BYTES, "best")


def in_l2(settings: Settings, program: Path) -> Iterator[Contest]:
    if "read" in settings.kernels:
        command = on_gpu(["read"], "L2")
        size = int(product.rows(settings.polystream, command)[0]["array_bytes"])
        ours = product.contestant(settings.polystream, command, column="gbps_best")
        pairing = Pairing(ours, l2_cache.contestant(program, size), ["read"], same_work=False)
        yield Contest("", [pairing], size, "best")


def at_random(settings: Settings, program: Path) -> Iterator[Contest]:
    if kernels := settings.kernels_among(nvidia_sample.TESTS):
        command = on_gpu(kernels, RANDOM_BYTES)
        ours = product.random_contestant(settings.polystream, command, nvidia_sample.WORD_BYTES)
        peer = nvidia_sample.contestant(program, kernels, RANDOM_BYTES)
        yield Contest("", [Pairing(ours, peer, kernels)], RANDOM_BYTES, "median/mean", "M/s")


def small_launches(settings: Settings, program: Path) -> Iterator[Contest]:
    """Of the peer's sweep, we run one size per doubling."""
    if "mul" not in settings.kernels:
        return
    sizes = [small_kernels.sweep(size)[-1] for size in SMALL_BYTES]
    items = [small_kernels.item(size) for size in sizes]
    for launch in small_kernels.ARGUMENTS:
        peer = small_kernels.contestant(program, launch, sizes[-1])
        pairings = []
        for name, variant in SMALL_VARIANTS.items():
            ours = product.contestant(
                settings.polystream,
                [*on_gpu(["mul"], ",".join(map(str, sizes))), "--launch", launch, *variant],
                column="seconds",
                scale=1e6,
                item=lambda row: small_kernels.item(int(row["array_bytes"])),
                name=name,
            )
            pairings.append(Pairing(ours, peer, items, same_work=False))
        yield Contest(launch, pairings, sizes[-1], unit="us")
