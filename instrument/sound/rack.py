"""A preset's patches, wired to each other and to the master bus."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from pyo import Mix, PyoObject, PyoObjectBase, Server, Sig, SigTo, Trig, TrigFunc

from instrument.core.actions import Action, Change, Note
from instrument.errors import FlexorError
from instrument.preset.parameter import Parameter, PatchUse
from instrument.sound.library import blaming, load_patch, patch_files
from instrument.sound.master import Master, finite
from instrument.sound.patch import Patch

SMOOTHING_SECONDS = 0.02


class Rack:
    """The output that sounds. Keep it for as long as its server runs."""

    def __init__(self, server: Server, uses: Mapping[str, PatchUse], folders: Sequence[Path] = ()) -> None:
        self._server = server
        self._patches: dict[str, Patch] = {}
        self._sounds: dict[str, PyoObject] = {}
        self._controls: dict[tuple[str, str], tuple[Parameter, SigTo]] = {}
        files = patch_files(folders)
        with _collecting() as self._graph:
            # pyo runs objects in the order they were made, so the tick comes before any patch's sound.
            clock = Trig().stop()
            TrigFunc(clock, self._tick)
            for name, use in uses.items():
                if use.patch not in files:
                    raise FlexorError(f"There is no patch '{use.patch}'. Choose from: {', '.join(files)}.")
                self._add(name, use, files[use.patch])
            self._master = Master(list(self._sounds.values()))
        self._tick_next_block = clock[0].play
        self._tick_next_block()

    def send(self, action: Action) -> None:
        if isinstance(action, Change):
            found = self._controls.get((action.patch, action.parameter))
            if found and math.isfinite(action.value):
                parameter, control = found
                control.setValue(_clamp(action.value, parameter.low, parameter.high))
        elif isinstance(action, Note):
            patch = self._patches.get(action.target)
            if patch and math.isfinite(action.velocity) and 0 <= action.pitch <= 127:
                patch.note(int(action.pitch), _clamp(action.velocity, 0, 1))

    def silence(self) -> None:
        """Fade out for good, and release every voice."""
        self._master.fade_out()
        for patch in self._patches.values():
            patch.release()

    def peak(self) -> float:
        """The output's recent peak, from 0 to 1. It falls slowly enough for a meter to poll."""
        return self._master.peak()

    def _add(self, name: str, use: PatchUse, file: Path) -> None:
        kind = load_patch(file)
        controls = {}
        for key, parameter in kind.info().parameters.items():
            value = use.values.get(key, parameter.default)
            start = _clamp(value if math.isfinite(value) else parameter.default, parameter.low, parameter.high)
            controls[key] = SigTo(start, SMOOTHING_SECONDS, init=start)
            self._controls[name, key] = parameter, controls[key]
        inputs = Mix([self._sounds[source] for source in use.inputs] or Sig([0, 0]), voices=2)
        with blaming(file):
            patch = kind(controls, inputs, self._server.getSamplingRate(), self._server.getBufferSize())
            sound = patch.build()
            if not isinstance(sound, PyoObject):
                raise TypeError("build() must return the pyo object to be heard")
        self._sounds[name] = Mix(finite(sound), voices=2, mul=controls["level"])
        self._patches[name] = patch

    def _tick(self) -> None:
        self._tick_next_block()
        for patch in self._patches.values():
            patch.tick()


def _clamp(value: float, low: float, high: float) -> float:
    return float(min(max(value, low), high))  # pyo rejects numpy scalars


@contextmanager
def _collecting() -> Iterator[list[PyoObjectBase]]:
    """Collect every pyo object made meanwhile: one with no reference falls silent, and a freed table crashes pyo."""
    made: list[PyoObjectBase] = []
    initialise = PyoObjectBase.__init__

    def collect(self: PyoObjectBase) -> None:
        initialise(self)
        made.append(self)

    PyoObjectBase.__init__ = collect
    try:
        yield made
    finally:
        PyoObjectBase.__init__ = initialise
