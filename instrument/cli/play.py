"""`flexor play`."""

import time
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

from typer import Option

from instrument.cli.common import Audio, AudioChoice, PresetName, ProfileFolder, SyncFolder, learn, open_preset, remark

if TYPE_CHECKING:
    from instrument.core.program import Program
    from instrument.sources.source import Source

TAIL_SECONDS = 1.5


def play(
    preset: PresetName,
    profile: ProfileFolder,
    source: Annotated[str, Option(metavar="KIND", help="simulator, or replay:TAKE.")],
    sync: SyncFolder = None,
    audio: AudioChoice = Audio.AUTO,
    osc_out: Annotated[str | None, Option(metavar="HOST:PORT", help="Send each decision as OSC.")] = None,
) -> None:
    """Play a preset in real time.

    \b
    Example:
      flexor play tabletop --profile me --source replay:takes/emg-1.csv
    """
    from instrument.sources import find_source
    from instrument.takes.profile import Profile

    chosen, lesson, samples = open_preset(preset), Profile(profile), find_source(source)
    if samples.take:
        remark(samples.take.remarks)
        chosen = chosen.suited_to(samples.take)
    perform(learn(chosen, lesson, sync, samples.take), samples, audio, osc_out)


def perform(program: "Program", source: "Source", audio: Audio, osc_out: str | None = None) -> None:
    from instrument.address import parse_address
    from instrument.core.actions import Event
    from instrument.gestures.settings import ContinuousSettings
    from instrument.labels import REST
    from instrument.sound.server import AudioSettings
    from instrument.stage.messages import Ended, Ready
    from instrument.stage.rig import Rig
    from instrument.stage.stage import Stage

    sound = None if audio is Audio.NONE else AudioSettings(audio.value)  # type: ignore[arg-type]
    rig = Rig(sound, parse_address(osc_out) if osc_out else None)
    with suppress(KeyboardInterrupt), Stage(program, source, rig) as stage:
        while True:
            for message in stage.messages(0.1):
                match message:
                    case Ready():
                        print(f"ready: {program.preset.name}", flush=True)
                    case Event(seconds, gesture, label) if label != REST:
                        if not isinstance(program.preset.gestures[gesture], ContinuousSettings):
                            print(f"{seconds:8.2f} s  {label}", flush=True)
                    case Ended():
                        time.sleep(TAIL_SECONDS if sound else 0)
                        return
