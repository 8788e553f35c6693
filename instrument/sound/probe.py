"""Prints the sound devices as JSON. It runs as a process of its own, because merely asking can crash."""

import ctypes
import ctypes.util
import json
import sys
from itertools import count

import pyo

NO_START_SERVER, IS_INPUT, IS_OUTPUT, IS_PHYSICAL = 1, 1, 2, 4  # from JACK's types.h


def jack_devices() -> list[tuple[object, ...]]:
    if not (pyo.withJack() and (library := ctypes.util.find_library("jack"))):
        return []
    jack = ctypes.CDLL(library)
    jack.jack_client_open.restype, jack.jack_get_ports.restype = ctypes.c_void_p, ctypes.POINTER(ctypes.c_char_p)
    if not (client := ctypes.c_void_p(jack.jack_client_open(b"flexor-probe", NO_START_SERVER, None))):
        return []
    lists = [jack.jack_get_ports(client, None, b"audio", IS_PHYSICAL | way) for way in (IS_OUTPUT, IS_INPUT)]
    inputs, outputs = (next(n for n in count() if not ports or not ports[n]) for ports in lists)
    jack.jack_client_close(client)
    return [("JACK", "jack", inputs, outputs)]


def portaudio_devices() -> list[tuple[object, ...]]:
    inputs, outputs = pyo.pa_get_devices_infos()
    defaults = pyo.pa_get_default_input(), pyo.pa_get_default_output()
    channels = pyo.pa_get_input_max_channels, pyo.pa_get_output_max_channels
    return [
        (info["name"], "portaudio", *(most(index) for most in channels), index, *(index == each for each in defaults))
        for index, info in sorted((inputs | outputs).items())
    ]


if __name__ == "__main__":
    print("\n" + json.dumps(jack_devices() if sys.argv[1] == "jack" else portaudio_devices()))
