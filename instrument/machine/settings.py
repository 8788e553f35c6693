"""The settings of the machine."""

from typing import Annotated, Literal

from pydantic import Field

from instrument.section import OneOrMore, Section

Channels = Annotated[tuple[Annotated[int, Field(ge=1, le=64)], ...], OneOrMore, Field(min_length=1, max_length=2)]


class AudioSettings(Section):
    backend: Literal["auto", "jack", "portaudio", "none"] = Field("auto", description="auto tries JACK, then PortAudio")
    device: str = Field("", description="Part of the name of PortAudio's output device; by default, the system's")
    input_device: str = Field("", description="The same for the microphone; by default, `device`")
    rate: int = Field(48000, ge=22050, le=192000, description="In Hz. JACK sets its own")
    block: int = Field(256, ge=32, le=4096, description="In frames. JACK sets its own")
    outputs: Channels = Field((1, 2), description="The channels for left and right, or one for mono")
    inputs: Channels = Field((1,), description="The microphone's channel, or two for stereo")
    input_gain_db: float = Field(0, ge=-60, le=30)
    master_db: float = Field(0, ge=-60, le=6, description="Before the limiter")


class MidiSettings(Section):
    output: str = Field("virtual", description="virtual, none, or part of a port's name")
    input: str = Field("none", description="virtual, none, or part of a port's name")


class OscSettings(Section):
    output: str = Field("", description="HOST:PORT to send each decision to")
    input: str = Field("", description="PORT, or HOST:PORT, on which to hear commands")


class Settings(Section):
    audio: AudioSettings = AudioSettings()
    midi: MidiSettings = MidiSettings()
    osc: OscSettings = OscSettings()
