"""The measurements behind docs/. Run one with `python -m benchmarks.NAME`, or all with `make bench`."""
