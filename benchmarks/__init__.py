"""Timings beside their targets. Run one with `python -m benchmarks.NAME`, or all with `make bench`."""

import os

for library in ("OPENBLAS", "OMP", "MKL"):  # as in the flexor command
    os.environ.setdefault(f"{library}_NUM_THREADS", "1")
