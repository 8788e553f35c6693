"""The time and memory of a whole study: python -m benchmarks.study PROFILE [flexor study's options]"""

import sys
import tempfile
import time
from contextlib import suppress

import psutil


def main(words):
    with tempfile.TemporaryDirectory() as out:
        began, cpu_seconds, peak_bytes = time.perf_counter(), {}, 0
        study = psutil.Popen([sys.executable, "-m", "instrument", "study", "--out", out, *words])
        while study.poll() is None:
            with suppress(psutil.NoSuchProcess):
                family = [study, *study.children(recursive=True)]
                peak_bytes = max(peak_bytes, sum(each.memory_info().rss for each in family))
                cpu_seconds |= {each.pid: sum(each.cpu_times()[:2]) for each in family}
            time.sleep(0.25)
    print(f"{time.perf_counter() - began:.0f} s (limit 180), {sum(cpu_seconds.values()):.0f} CPU seconds")
    print(f"{peak_bytes / 1e6:.0f} MB in all processes (limit 1000)")
    sys.exit(study.returncode)


if __name__ == "__main__":
    main(sys.argv[1:])
