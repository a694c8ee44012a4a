"""Side-by-side runs against other benchmarks, and the DRAM counter proof."""
