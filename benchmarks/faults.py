"""How long a held MIDI note outlasts each fault, and a change of preset."""

import os
import signal
import tempfile
import time
from math import nan
from pathlib import Path

from benchmarks.figures import report
from instrument.fitting.simulated import simulated_profile
from tests.ears import listening
from tests.jack import dummy_jack
from tests.show import playing, until


def spoiling(spoil):
    return lambda _, band: setattr(band, "spoil", spoil)


def signalling(number):
    return lambda show, _: os.kill(show.process.pid, number)


FAULTS = {
    "A stalled stream": spoiling(lambda _: []),
    "NaN": spoiling(lambda burst: [(address, [said[0]] + [nan] * (len(said) - 1)) for address, said in burst]),
    "100 times the rate": spoiling(lambda burst: burst * 100),
    "Panic": lambda show, _: show.order("panic"),
    "SIGINT": signalling(signal.SIGINT),
    "SIGTERM": signalling(signal.SIGTERM),
    "The parent killed": signalling(signal.SIGKILL),
    "The engine killed": lambda show, _: show.child("engine").kill(),
    "The source's process killed": lambda show, _: show.child("source").kill(),
}


def release_ms(server, fault, preset="concert"):
    words = ["play", preset, "--profile", simulated_profile().folder, "--source", "osc:PORT", "--armed"]
    with listening(server) as ears, playing(*words, environment=server.environment) as (show, band):
        show.ready()
        until(ears.connect)
        show.hold_a_note(band)
        until(lambda: ears.held)
        began = time.perf_counter()
        fault(show, band)
        until(lambda: not ears.held)
        return 1000 * (time.perf_counter() - began)


if __name__ == "__main__":
    with dummy_jack() as jack:
        for name, fault in FAULTS.items():
            report(name, release_ms(jack, fault), "ms", most=250)
        with tempfile.TemporaryDirectory() as scratch:
            (cues := Path(scratch, "set.toml")).write_text('cue = [{ preset = "concert" }, { preset = "concert" }]')
            report(
                "A change of preset, by OSC", release_ms(jack, lambda show, _: show.order("next"), cues), "ms", most=50
            )
