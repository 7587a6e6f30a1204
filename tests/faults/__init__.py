"""The fault harness: real installations, simulated annotators, and a killer. Benchmarks use it too."""
