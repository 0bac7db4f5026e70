"""Real servers and development commands, shared by the demo, the tests and the benchmarks."""
