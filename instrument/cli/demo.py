"""`flexor demo`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from instrument.cli.common import AudioChoice, learn, machine_settings, open_presets, progress


def demo(
    audio: AudioChoice = None,
    wav: Annotated[Path | None, Option(metavar="FILE", help="Write the piece here, and play nothing.")] = None,
) -> None:
    """Hear a simulated player teach Flexor, then play a short piece with all three gestures.

    \b
    Examples:
      flexor demo
      flexor demo --wav demo.wav
    """
    from instrument.cli.headless import perform, staged
    from instrument.errors import NoSoundDevice
    from instrument.fitting.simulated import simulated_profile
    from instrument.folders import unused
    from instrument.messages import Command
    from instrument.simulator.piece import PIECE, PIECE_SECONDS
    from instrument.simulator.player import Player
    from instrument.sources import find_source
    from instrument.stage.render import render

    print("A simulated player teaches five fingers, a spread hand and a raised arm.", flush=True)
    programs, settings = (
        learn(open_presets("concert"), simulated_profile()),
        machine_settings(audio=audio, midi_out="none"),
    )
    if not wav and settings.audio.backend != "none":
        try:
            with staged(find_source("simulator:once"), settings) as stage:
                stage.load(programs)
                stage.obey(Command("arm"))
                perform(stage)
            return
        except NoSoundDevice:
            print("There is no sound device to play through.")
    wav = wav or unused(Path("flexor-demo.wav"))
    with progress("Rendering", PIECE_SECONDS) as on_progress:
        render(programs, Player().perform(PIECE, PIECE_SECONDS), wav=wav, on_progress=on_progress)
    print(f"The piece is in {wav.resolve()}")
