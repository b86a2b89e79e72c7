"""`make benchmarks`: measures each speed and memory target beside its baseline. docs/performance.md has the method."""
