import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from instrument.features.clock import Clock, History, Window, step_rows, windows
from instrument.takes.take import ACCELEROMETER, EMG, GYRO, IMU_COLUMNS, ORIENTATION, Layout, Stream, on_sample_clock

RATES = st.sampled_from([10, 40, 49.98, 50, 100, 125, 199.5, 200, 1000]) | st.floats(10, 1200)


def random_take(layout, rows, others, seed=0):
    random = np.random.default_rng(seed)
    arrivals = {}
    for name in dict.fromkeys([layout.clock, *others]):
        count = rows if name == layout.clock else random.integers(1, 80)
        columns = layout.channels if name == EMG else len(IMU_COLUMNS[name])
        seconds = np.sort(random.uniform(0, rows / layout.rate, count)).round(2)  # rounding makes bursts and ties
        arrivals[name] = Stream(seconds, random.uniform(-0.7, 0.7, (count, columns)))
    return on_sample_clock("random", layout, arrivals)


def live(take):
    clock, steps = Clock(take.layout), []
    for sample in take.samples():
        if window := clock.feed(sample.stream, sample.values):
            steps.append((clock.seconds, Window(*(part.copy() for part in window))))
    return steps


@given(
    rate=RATES,
    channels=st.integers(0, 16),
    imu_clock=st.sampled_from(list(IMU_COLUMNS)),
    rows=st.integers(1, 900),
    others=st.lists(st.sampled_from(list(IMU_COLUMNS))),
    seed=st.integers(0, 99),
)
def test_live_steps_equal_the_windows_of_the_whole_take(rate, channels, imu_clock, rows, others, seed):
    take = random_take(Layout(EMG if channels else imu_clock, rate, channels), rows, others, seed)
    steps, whole = live(take), windows(take)
    assert [seconds for seconds, _ in steps] == (step_rows(take) / rate).tolist()
    assert [len(part) for part in whole] == [len(steps)] * 3
    for step, (_, window) in enumerate(steps):
        assert all(np.array_equal(part, parts[step]) for part, parts in zip(window, whole, strict=True))


def test_a_myo_steps_after_each_pair_of_rows():
    assert [seconds for seconds, _ in live(random_take(Layout(), 7, []))] == [0.005, 0.015, 0.025]


@given(rate=RATES)
def test_steps_come_every_10_ms_or_with_every_row(rate):
    rows = step_rows(random_take(Layout(EMG, rate, 1), 3000, []))
    if rate <= 100:
        assert rows.tolist() == list(range(3000))
    else:
        late = (rows + 1) / rate - np.arange(1, len(rows) + 1) / 100
        assert np.all((late > -1e-6) & (late < 1 / rate + 1e-6))


def test_a_window_ends_with_the_newest_readings_and_starts_as_zeros():
    clock = Clock(Layout(channels=2))
    assert clock.feed(EMG, (1, 2)) is None
    assert clock.feed(ACCELEROMETER, (9, 9, 9)) is None
    clock.feed(ACCELEROMETER, (3, 4, 5))
    clock.feed(GYRO, (6, 7, 8))
    clock.feed(ORIENTATION, (0, np.sin(np.radians(15)), 0, np.cos(np.radians(15))))
    window = clock.feed(EMG, (-1, -2))
    assert window.emg.tolist() == [[0, 0]] * 98 + [[1, 2], [-1, -2]]
    assert window.motion.tolist() == [[0] * 6] * 49 + [[3, 4, 5, 6, 7, 8]]
    assert window.pitch == pytest.approx([30])


def test_history_keeps_the_last_rows_however_long_it_runs():
    history = History(3, 1)
    for value in range(1, 100):
        history.push([value])
        assert history.view()[:, 0].tolist() == [max(0, value - 2), max(0, value - 1), value]


def test_the_windows_of_a_myo_take_share_its_rows():
    emg = windows(random_take(Layout(), 400, [])).emg
    assert np.shares_memory(emg[10], emg[11])
