"""Ways to render and to measure sound."""

import numpy as np
from scipy.signal import butter, sosfilt

from instrument.preset.parameter import Patching, PatchUse
from instrument.sound.offline import BLOCK, RATE, render_sound
from instrument.sound.server import output_buffer


def use(patch, *inputs, **values):
    return PatchUse(patch, inputs, values)


PIANO = {"piano": use("piano")}


def render(actions, uses=PIANO, seconds=1.0, folders=(), input=None):
    """`uses` may be a list of patchings instead."""
    patchings = uses if isinstance(uses, list) else [Patching(uses, folders=tuple(folders))]
    actions = sorted(actions, key=lambda action: action.seconds)
    return np.concatenate(list(render_sound(actions, patchings, seconds=seconds, input=input)))


def run(server, mixer, seconds):
    blocks, output = [], output_buffer(server)
    for _ in range(round(seconds * RATE / BLOCK)):
        mixer.tick()
        server.process()
        blocks.append(output.copy())
    return np.concatenate(blocks)


def part(sound, start, stop):
    return sound[round(start * RATE) : round(stop * RATE)].mean(axis=1)


def decibels(sound):
    return 20 * np.log10(np.abs(sound).max(initial=1e-12))


def spectrum(mono):
    return np.fft.rfftfreq(2**20, 1 / RATE), np.abs(np.fft.rfft(mono * np.hanning(len(mono)), 2**20))


def strongest(mono, low, high):
    hertz, strength = spectrum(mono)
    return hertz[np.argmax(strength * (hertz > low) * (hertz < high))]


def cents(hertz, reference):
    return 1200 * np.log2(hertz / reference)


def click_decibels(sound, after=0.0):
    """The peak above 18 kHz, where no patch has partials."""
    return decibels(sosfilt(butter(12, 18000, "highpass", fs=RATE, output="sos"), sound, axis=0)[round(after * RATE) :])
