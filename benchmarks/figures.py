"""Measuring, and printing a figure beside its target."""

import time
import timeit
from math import inf


def cpu_seconds(work, repeats=3):
    """The least of a few runs, since other programs only ever add to it."""
    return min(timeit.repeat(work, timer=time.process_time, repeat=repeats, number=1))


def report(name, value, unit, *, least=-inf, most=inf):
    target = f"at least {least:g}" if least > -inf else f"at most {most:g}" if most < inf else ""
    print(f"{name:46}{value:9.3f} {unit:12}{target}{'' if least <= value <= most else '  MISSED'}", flush=True)
