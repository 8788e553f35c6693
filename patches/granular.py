import random
from typing import ClassVar

from pyo import Follower, HannTable, NewTable, Noise, Particle, PyoObject, SigTo, TableFill

from instrument.sound.patch import Parameter, Patch, level

MEMORY_SECONDS = 20  # pyo's positions are 32-bit floats, so a longer table would add hiss
SCATTER_SECONDS = 0.03  # grains that all start at one place buzz
ATTACK_RISE = 1.5  # a level this far above the recent one is a new attack
ATTACK_FLOOR = 0.002


class Grains(Patch):
    """A cloud of grains from its input, which can stretch or hold the last thing played."""

    parameters: ClassVar = {
        "level": level(0.7),
        "density": Parameter(1, 150, 30, "grains/s", "How many grains start each second"),
        "size": Parameter(0.02, 0.5, 0.15, "s", "How long each grain lasts"),
        "pitch": Parameter(-24, 24, 0, "semitones", "How far the grains are transposed"),
        "spread": Parameter(0, 1, 0.6, "", "How widely the grains scatter, from side to side and in time"),
        "stretch": Parameter(0, 1, 0.5, "", "0 follows the input, 0.5 is half speed, 1 holds its last attack"),
    }
    takes_input = True

    def build(self) -> PyoObject:
        mono = self.input.mix(1) * 0.5
        memory = self.memory = NewTable(MEMORY_SECONDS)
        self.frames = memory.getSize()
        self.recorder = TableFill(mono, memory)
        self.loudness = Follower(mono + 1e-12, freq=15)
        self.recent_loudness = self.since_attack = self.overlap = 0.0
        self.random = random.Random(1)
        self.gain = SigTo(0, 0.05)
        pan = Noise(mul=self.controls["spread"] * 0.5, add=0.5)
        self.grains = Particle(memory, HannTable(), self.controls["density"], dev=0.5, pan=pan, chnls=2, mul=self.gain)
        return self.grains

    def empty(self) -> None:
        self.memory.reset()

    def tick(self) -> None:
        loudness = self.loudness.get()
        attacked = loudness > ATTACK_RISE * self.recent_loudness + ATTACK_FLOOR
        self.since_attack = 0.0 if attacked else self.since_attack + self.block_seconds
        self.recent_loudness = max(loudness * 0.8, self.recent_loudness * 0.5 ** (self.block_seconds / 0.1))

        density, size, pitch, spread, stretch = (
            self.controls[name].value for name in ("density", "size", "pitch", "spread", "stretch")
        )
        speed = 2 ** (pitch / 12)
        # A grain that reads faster than the recorder writes must start far enough back never to overtake it.
        nearest = size * max(speed - 1, 0) + 2 * self.block_seconds
        scatter = SCATTER_SECONDS * (1 + 4 * spread)
        lag = self.since_attack * stretch - scatter + size * (speed - 1) / 2  # transposing keeps a grain's middle
        behind = min(max(lag, nearest), MEMORY_SECONDS - 3)
        start = self.recorder.getCurrentPos() - (behind + scatter * self.random.random()) * self.rate
        # pyo drops a grain that would run off the end of its table.
        self.grains.setPos(min(start % self.frames, self.frames - size * speed * self.rate - 2))
        self.grains.setPitch(speed)
        self.grains.setDur(size)
        # Overlapping grains add in power. A thinning cloud's old grains sound on, so its gain recovers slowly.
        self.overlap = max(density * size, 2, self.overlap * 0.5 ** (self.block_seconds / 0.2))
        self.gain.setValue(1.8 / self.overlap**0.5)
