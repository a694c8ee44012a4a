"""nvbandwidth on the first GPU. Every test named here uses page-locked host memory."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from compare.contest import Contestant, Figure, Result
from compare.process import RunError, run

COPY_BYTES = 512 << 20
CHASE_BYTES = 2 << 20
CHASE_STRIDE = 128

ONE_WAY = {
    "memcpy up": "host_to_device_memcpy_ce",
    "memcpy down": "device_to_host_memcpy_ce",
    "copy up": "host_to_device_memcpy_sm",
    "copy down": "device_to_host_memcpy_sm",
}
# Its two bidirectional kernel tests are the same one, which reports the mean of the directions.
BOTH_WAYS = {
    "memcpy up": "host_to_device_bidirectional_memcpy_ce",
    "memcpy down": "device_to_host_bidirectional_memcpy_ce",
    "copy each way": "host_to_device_bidirectional_memcpy_sm",
}
LATENCY = {"latency": "host_device_latency_sm"}


def contestant(program: Path, tests: Mapping[str, str], one_loop: bool = False) -> Contestant:
    """A sample of its kernel repeats each thread's own few bytes, which a cache may then serve,
    unless it has only `one_loop`."""
    loops = ["--loopCount", "1"] if one_loop else []
    arguments = ["--bufferSize", str(COPY_BYTES >> 20), *loops, "--testcase", *tests.values()]

    def measure() -> Result:
        output = run(program, arguments)
        figures = {}
        for item, test in tests.items():
            # Under the test's name: a title, the GPUs' numbers, then the host's row.
            with suppress(RunError):
                figures[item] = Figure(output.number(rf"Running {test}\.\n.*\n +0.*\n 0 "), test)
        if not figures:
            raise output.failure("printed no figure")
        return Result(figures, output.seconds)

    return Contestant(" ".join(["nvbandwidth", *loops]), measure)
