"""The `flexor` command, run as a user runs it."""

import subprocess
import sys


def command(*words):
    return [sys.executable, "-m", "instrument", *map(str, words)]


def flexor(*words, **options):
    return subprocess.run(command(*words), input="", capture_output=True, text=True, timeout=200, **options)


def succeed(*words, **options):
    done = flexor(*words, **options)
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr
    return done
