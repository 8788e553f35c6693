"""The master bus, which keeps the output finite and below full scale whatever the patches do."""

from collections.abc import Sequence

from pyo import Abs, Clip, Div, Follower2, Max, Min, Mix, PyoObject, SDelay, Sig, SigTo

THRESHOLD = 0.8  # the limiter holds peaks here
BOUND = 0.98  # and nothing passes this
HEADROOM = 16  # for a patch's own output
LOOK_AHEAD_SECONDS = 0.001
FADE_SECONDS = 0.03


def finite(sound: PyoObject) -> PyoObject:
    """Clip passes NaN. It is neither above nor below zero, so adding a signal's two halves drops it."""
    return Clip(Min(sound, 0, add=Max(sound, 0)), -HEADROOM, HEADROOM)


class Master:
    def __init__(self, sounds: Sequence[PyoObject]) -> None:
        mix = Mix(list(sounds) or Sig([0, 0]), voices=2)
        left, right = Abs(mix[0]), Abs(mix[1])
        # One gain for both sides keeps the image still. The offset keeps the decay clear of slow denormal numbers.
        self._envelope = Follower2(Max(left, right, add=1e-12), risetime=0.0002, falltime=0.15)
        self._fade = SigTo(1, FADE_SECONDS, init=1)
        self._gain = Div(THRESHOLD, Max(self._envelope, THRESHOLD), mul=self._fade)
        Clip(SDelay(mix, LOOK_AHEAD_SECONDS, maxdelay=0.01, mul=self._gain), -BOUND, BOUND).out()

    def fade_out(self) -> None:
        self._fade.value = 0

    def peak(self) -> float:
        return self._envelope.get() * self._gain.get()
