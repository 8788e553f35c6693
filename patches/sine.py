from typing import ClassVar

from pyo import PyoObject, Sine

from instrument.sound.patch import Parameter, Patch, level


class Drone(Patch):
    """A pure tone that sounds for as long as its level is above 0."""

    parameters: ClassVar = {
        "level": level(0.0),
        "frequency": Parameter(20, 8000, 220, "Hz", "The pitch of the tone"),
    }

    def build(self) -> PyoObject:
        return Sine(self.controls["frequency"], mul=0.2)
