"""A second JACK client that hears Flexor's sound and MIDI."""

from contextlib import contextmanager, suppress

import numpy as np


class Ears:
    def __init__(self, client):
        self.client, self.peaks, self.midi = client, [], []
        self._sound, self._notes = client.inports.register("sound"), client.midi_inports.register("notes")
        client.set_process_callback(self._process)
        client.activate()

    def _process(self, frames):
        self.peaks.append(float(np.abs(self._sound.get_array()).max()))
        self.midi += [bytes(message) for _, message in self._notes.incoming_midi_events()]

    def connect(self):
        """Whether Flexor's sound and MIDI are both there now."""
        import jack

        for own, kind in ((self._sound, "is_audio"), (self._notes, "is_midi")):
            for port in self.client.get_ports("[Ff]lexor", is_output=True, **{kind: True}):
                with suppress(jack.JackError):
                    own.connect(port)
        return self._sound.number_of_connections and self._notes.number_of_connections

    @property
    def held(self):
        notes = set()
        for status, *data in list(self.midi):
            if status >> 4 in (8, 9):
                (notes.add if status >> 4 == 9 and data[1] else notes.discard)(data[0])
        return notes

    @property
    def level(self):
        return max(self.peaks[-10:], default=0)


@contextmanager
def listening(server):
    import jack

    jack.set_error_function(lambda _: None)
    client = jack.Client("ears", servername=server.name, no_start_server=True)
    try:
        yield Ears(client)
    finally:
        client.close()
