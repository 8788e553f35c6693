"""The system's MIDI, or JACK's where there is no ALSA sequencer. It never starts a JACK server."""

import re
import sys
import time
from contextlib import suppress
from typing import Any, Literal

import mido
import rtmidi

from instrument.errors import FlexorError
from instrument.section import choices

Direction = Literal["input", "output"]

VIRTUAL, NAME = "virtual", "Flexor"
CLIENTS = {"output": NAME, "input": f"{NAME} In"}  # JACK would number the second of two with one name
OWN_PORT = re.compile(r"^Flexor( In)?(-?\d+)?(:|$)|:RtMidi (in|out)put")


class MidiSystem:
    def __init__(self) -> None:
        self.has_gone = False
        self._jack: Any = None
        self._scouts: dict[Direction, Any] = {}  # they only list ports
        api = rtmidi.API_LINUX_ALSA if sys.platform == "linux" else rtmidi.API_UNSPECIFIED
        try:
            self._scouts = {"input": rtmidi.MidiIn(api, "Flexor scout"), "output": rtmidi.MidiOut(api, "Flexor scout")}
        except rtmidi.RtMidiError:
            self._join_jack()

    def names(self, direction: Direction) -> list[str]:
        """Flexor's own are left out, or it would hear itself."""
        try:
            return [name for name in self._all_names(direction) if name and not OWN_PORT.search(name)]
        except rtmidi.RtMidiError:  # one went while they were listed
            return []

    def open(self, direction: Direction, wanted: str) -> Any:
        """A virtual port, or the one with that in its name."""
        backend = mido.Backend("mido.backends.rtmidi", api="UNIX_JACK" if self._jack else None, use_environ=False)
        opener = backend.open_input if direction == "input" else backend.open_output
        if wanted == VIRTUAL and sys.platform == "win32":
            raise FlexorError(f"Windows has no virtual MIDI ports. Make one with loopMIDI, and set midi.{direction}.")
        try:
            if wanted == VIRTUAL:
                return opener(NAME, virtual=True, client_name=CLIENTS[direction])
            return opener(self._find(direction, wanted))
        except (OSError, rtmidi.RtMidiError):
            raise FlexorError(f"The MIDI {direction} {wanted!r} does not open. Close whatever holds it.") from None

    def close(self) -> None:
        for scout in self._scouts.values():
            scout.delete()
        if self._jack:
            self._jack.close()

    def _find(self, direction: Direction, wanted: str) -> str:
        names = self.names(direction)
        if found := [name for name in names if wanted.lower() in name.lower()]:
            return min(found, key=len)
        raise FlexorError(f"There is no MIDI {direction} {wanted!r}. Connect it. {choices(wanted, names)}")

    def _all_names(self, direction: Direction) -> list[str]:
        """JACK would wake RtMidi's scouts for every block, and our own client has nothing to process."""
        if not self._jack:
            return self._scouts[direction].get_ports()
        import jack

        try:
            ports = self._jack.get_ports(is_midi=True, is_input=direction == "output", is_output=direction == "input")
            return [port.name for port in ports]
        except jack.JackError:  # one went while they were listed
            return []

    def _join_jack(self) -> None:
        """RtMidi does not notice the server's end, so a client of our own does."""
        absent = FlexorError(
            "There is no MIDI system. Start JACK or run `sudo modprobe snd-seq`, or set the MIDI ports to none."
        )
        try:
            import jack
        except (ImportError, OSError):
            raise absent from None
        try:
            self._jack = client = jack.Client("Flexor watch", no_start_server=True)
            client.set_shutdown_callback(lambda *_: setattr(self, "has_gone", True))
            client.activate()
        except jack.JackError:
            if self._jack:
                self._jack.close()
            raise absent from None


def close_port(port: Any) -> None:
    """mido closes an input with its callback set and the GIL held, so a message in mid-delivery would hang it."""
    port.closed = True
    with suppress(rtmidi.RtMidiError):
        if port.is_input:
            port._rt.cancel_callback()
            time.sleep(0.02)
        port._rt.close_port()
        port._rt.delete()
