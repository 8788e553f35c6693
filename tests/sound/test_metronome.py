import numpy as np
import pytest

from instrument.core.actions import Click
from instrument.preset.parameter import Patching
from instrument.sound.offline import RATE, render_sound


def test_a_click_is_short_and_quiet_with_no_preset_and_an_accent_is_higher():
    clicks = [Click(0.1, is_accent=False), Click(0.6, is_accent=True)]
    sound = np.concatenate(list(render_sound(clicks, [Patching({})], seconds=1)))[:RATE, 0]
    plain, accent = sound.reshape(2, -1)
    for half in (plain, accent):
        assert 0.03 < np.abs(half).max() < 0.2
        heard = np.flatnonzero(np.abs(half) > 1e-4) / RATE
        assert heard[[0, -1]] == pytest.approx([0.1, 0.145], abs=0.01)
    assert np.abs(np.fft.rfft(accent)).argmax() > np.abs(np.fft.rfft(plain)).argmax()
