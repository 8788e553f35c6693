from math import isnan

import numpy as np
from pytest import approx

from instrument.gestures.held import Steps
from instrument.gestures.holds import Rest, find_holds
from instrument.gestures.response import response_of
from instrument.takes.take import Layout


def steps_of(arm):
    return Steps(arm, *find_holds(arm[:, None], Rest(np.zeros(1), 0.0), Layout()), 100)


def test_an_output_that_lags_a_ramp_takes_nine_tenths_of_it_and_the_lag():
    arm = np.tile(np.interp(np.arange(600), [100, 140, 400, 460], [0, 1, 1, 0]), 2)
    assert response_of([(steps_of(arm), 5 + 3 * np.roll(arm, 10))]) == approx((360 + 100, 540 + 100), abs=11)


def test_a_pose_held_throughout_has_no_times():
    assert all(map(isnan, response_of([(steps_of(np.ones(300)), np.ones(300))])))
