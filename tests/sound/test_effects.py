import numpy as np
import pytest

from instrument.core.actions import Change, Note
from instrument.sound.library import patch_infos
from instrument.sound.offline import RATE
from tests.sound.listening import PIANO, cents, click_decibels, decibels, part, render, strongest, use

A4 = [Note(0.1, "piano", 69, 0.7), Note(0.15, "piano", 69, 0)]


def test_the_sine_is_silent_until_its_level_rises():
    sound = render([Change(0.5, "sine", "level", 1)], {"sine": use("sine", frequency=330)})
    assert decibels(part(sound, 0, 0.49)) < -200
    assert abs(cents(strongest(part(sound, 0.6, 1), 20, 20000), 330)) < 1


def test_echoes_keep_time():
    sound = render(A4, PIANO | {"delay": use("delay", "piano", time=0.5, feedback=0.8, tone=12000)}, 2)
    dry = part(sound, 0, 0.5)
    for echo in (1, 2, 3):
        lag = np.argmax(np.correlate(part(sound, echo / 2, echo / 2 + 0.5), dry[300:-300])) - 300
        assert abs(lag) < RATE / 4000


@pytest.mark.parametrize(("semitones", "hertz"), [(0, 440), (12, 880), (-12, 220)])
def test_grains_hold_a_note_that_has_ended(semitones, hertz):
    uses = PIANO | {"grains": use("granular", "piano", stretch=0, pitch=semitones)}
    sound = render([*A4, Change(1.5, "grains", "stretch", 1)], uses, 4)
    assert decibels(part(sound, 1, 1.4)) < -100
    assert decibels(part(sound, 3, 4)) > -30
    assert strongest(part(sound, 3, 4), hertz / 1.6, hertz * 1.6) == pytest.approx(hertz, abs=12)


def test_a_thinning_cloud_does_not_swell():
    uses = {"tone": use("sine", level=1), "grains": use("granular", "tone", density=150, size=0.5, pitch=7)}
    sound = render([Change(2, "grains", "density", 1)], uses, 3)
    assert decibels(part(sound, 2, 3)) < decibels(part(sound, 1, 2)) + 3


@pytest.mark.parametrize("patch", ["granular", "delay", "sine"])
def test_jumping_parameters_make_no_click(patch):
    parameters = patch_infos()[patch].parameters
    random = np.random.default_rng(0)
    jumps = [
        Change(step / 7, "it", name, random.choice([parameter.low, parameter.high]))
        for step in range(40)
        for name, parameter in parameters.items()
    ]
    assert click_decibels(render(jumps, {"tone": use("sine", level=1), "it": use(patch, "tone")}, 6), after=0.1) < -70
