"""Chooses CPU arrays that lie in memory and not in the cache."""

from dataclasses import dataclass

LEAST_BYTES = 640_000_000
# A last-level cache that resists thrashing still serves a tenth of an array eight times its size.
TIMES_CACHE = 16
SHARE_OF_FREE = 0.75
# Whole kB for likwid-bench, and a multiple of what either side's unrolled loops take at once.
STEP_BYTES = 64_000_000


@dataclass(frozen=True)
class Room:
    """All the last-level cache of the threads in use, and the memory that is free."""

    cache_bytes: int
    free_bytes: int

    def beyond_cache(self) -> int:
        steps = -(-TIMES_CACHE * self.cache_bytes // STEP_BYTES)
        return max(LEAST_BYTES, steps * STEP_BYTES)

    def array_bytes(self, arrays: int) -> int:
        fitting = int(self.free_bytes * SHARE_OF_FREE / arrays) // STEP_BYTES * STEP_BYTES
        return max(LEAST_BYTES, min(self.beyond_cache(), fitting))

    def is_in_cache(self, array_bytes: int) -> bool:
        return array_bytes < TIMES_CACHE * self.cache_bytes
