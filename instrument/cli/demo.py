"""`flexor demo`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from instrument.cli.common import Audio, AudioChoice, learn, open_preset, progress
from instrument.cli.play import perform


def demo(
    audio: AudioChoice = Audio.AUTO,
    wav: Annotated[Path | None, Option(metavar="FILE", help="Write the piece here, and play nothing.")] = None,
) -> None:
    """Hear a simulated player teach Flexor, then play a short piece with all three gestures.

    \b
    Examples:
      flexor demo
      flexor demo --wav demo.wav
    """
    from instrument.fitting.simulated import simulated_profile
    from instrument.folders import unused
    from instrument.simulator.piece import PIECE, PIECE_SECONDS
    from instrument.simulator.player import Player
    from instrument.sound.server import NoSoundDevice
    from instrument.sources import find_source
    from instrument.stage.render import render

    print("A simulated player teaches five fingers, a spread hand and a raised arm.", flush=True)
    program = learn(open_preset("concert"), simulated_profile())
    if not wav and audio is not Audio.NONE:
        try:
            return perform(program, find_source("simulator:once"), audio)
        except NoSoundDevice:
            print("There is no sound device to play through.")
    wav = wav or unused(Path("flexor-demo.wav"))
    with progress("Rendering", PIECE_SECONDS) as on_progress:
        render(program, Player().perform(PIECE, PIECE_SECONDS), wav=wav, on_progress=on_progress)
    print(f"The piece is in {wav.resolve()}")
    return None
