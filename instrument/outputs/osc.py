"""Events as OSC: `/flexor/GESTURE label value`."""

from contextlib import suppress

from pythonosc.udp_client import SimpleUDPClient

from instrument.address import parse_address
from instrument.core.actions import Action, Event


class OscOutput:
    def __init__(self, address: str) -> None:
        self._client = SimpleUDPClient(*parse_address(address))

    def send(self, action: Action) -> None:
        if isinstance(action, Event):
            with suppress(OSError):  # a listener that is absent or slow must not stop the music
                self._client.send_message(f"/flexor/{action.gesture}", [action.label, float(action.value)])
