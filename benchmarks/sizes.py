"""Reading ten times the usual size, and refusing too much, as ratios: python -m benchmarks.sizes"""

import tempfile
import tracemalloc
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.figures import cpu_seconds, report
from instrument.errors import FlexorError
from instrument.takes.files import read_take
from instrument.takes.table import MAX_BYTES

USUAL_ROWS = 11_000  # nearly a minute
CHANNELS = ",".join(f"channel{number}" for number in range(1, 9))
# The header, and a row from its number and its counts.
FORMS = {
    "capture": (f"timestamp,{CHANNELS.replace('channel', 'emg')}", lambda at, row: [at * 5000, *row]),
    "pyomyo": ("", lambda at, row: [*row, 0, at * 5_000_000]),
    "paper": ("", lambda at, row: [*(round(each / 127, 6) for each in row), 0.5]),
    "UCI": (f"time,{CHANNELS},class", lambda at, row: [at * 5, *(each / 1e5 for each in row), 1]),
}


def cost(path, header, line, rows):
    counts = np.random.default_rng(0).integers(-100, 100, (rows, 8)).tolist()
    path.write_text("\n".join([header, *(",".join(map(str, line(*each))) for each in enumerate(counts))]))
    seconds = cpu_seconds(partial(read_take, path))
    tracemalloc.start()
    read_take(path)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return np.array([seconds, peak_bytes])


def refuse(path):
    with suppress(FlexorError):
        read_take(path)
        raise AssertionError("It was not refused.")


def main():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "emg-1.csv"
        for name, form in FORMS.items():
            usual = cost(path, *form, USUAL_ROWS)
            time, memory = cost(path, *form, 10 * USUAL_ROWS) / usual
            report(f"{name}: time at ten times the size", time, "x", most=13)
            report(f"{name}: memory at ten times the size", memory, "x", most=11)
        with path.open("ab") as file:
            file.truncate(MAX_BYTES + 1)
        report("Refusing too much, against a usual read", cpu_seconds(partial(refuse, path)) / usual[0], "x", most=1)


if __name__ == "__main__":
    main()
