"""A BLED112 on a pseudo-terminal, with bands behind it.

with FakeDongle(tmp_path) as dongle:
    ...  # flexor play --source {dongle.source}
    dongle.band.add(Move(0.5, "thumb"))
    dongle.band.in_range = False
    dongle.unplug()
"""

import os
import select
import struct
import threading
from collections import deque
from contextlib import suppress

import pytest

from tests.fake_band import BATTERY, COMMAND, FakeBand

SERVICE = bytes.fromhex("4248124a7f2c4847b9de04a9010006d5")
OK, WRONG_STATE, NOT_CONNECTED, TIMED_OUT, HUNG_UP = b"\0\0", b"\x81\x01", b"\x86\x01", b"\x08\x02", b"\x16\x02"
NAME, FIRMWARE, VERSION = 0x03, 0x17, struct.pack("<4H", 1, 5, 1970, 2)


class FakeDongle:
    def __init__(self, folder, *bands):
        self.bands = bands or (FakeBand(),)
        self.band = self.bands[0]
        self.port = folder / "dongle"  # the same after replugging
        self.source = f"dongle:@{self.port}"
        self.is_scanning = False
        self._thread, self._noise = None, deque()

    def __enter__(self):
        self.plug()
        return self

    def __exit__(self, *_):
        self.unplug()

    def plug(self):
        tty = pytest.importorskip("tty", reason="needs pseudo-terminals")
        self._master, self._slave = os.openpty()
        tty.setraw(self._slave)
        os.set_blocking(self._master, False)
        self._linked = self._wanted = None
        self.is_scanning, self._is_plugged = False, True
        self.port.symlink_to(os.ttyname(self._slave))
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def unplug(self):
        if self._thread:
            self.port.unlink()
            self._is_plugged = False
            self._thread.join()
            self._thread = None
            os.close(self._master)
            os.close(self._slave)
            if self._linked:
                self._linked.disconnect()

    def garble(self, noise=b"\x00\xff\x80\xfe\x13" + b"\x80\x15\x04\x05\x00\x2b\x00\x01\x10\x7f\x7f"):
        """Put bytes on the wire between packets: by default, rubbish and an EMG packet that breaks off."""
        self._noise.append(noise)

    def _serve(self):
        received = b""
        while self._is_plugged:
            if select.select([self._master], [], [], 0.02 if self.is_scanning else 0.003)[0]:
                received += os.read(self._master, 4096)
            while len(received) >= 4 and len(received) >= (size := 4 + received[1]):
                self._obey(received[2], received[3], received[4:size])
                received = received[size:]
            self._listen()

    def _obey(self, group, number, payload):
        def answer(result):
            self._write(bytes([0, len(result), group, number]) + result)

        match group, number:
            case 6, 2:  # discover
                answer(WRONG_STATE if self._wanted else OK)
                self.is_scanning = not self._wanted
            case 6, 4:  # end procedure
                answer(OK if self.is_scanning or self._wanted else WRONG_STATE)
                self.is_scanning, self._wanted = False, None
            case 6, 3:  # connect
                answer((WRONG_STATE if self.is_scanning else OK) + b"\0")
                self._wanted = None if self.is_scanning else payload[:6]
            case _ if payload[0] or not self._linked:
                answer(payload[:1] + NOT_CONNECTED)
            case 3, 0:  # disconnect
                answer(b"\0" + OK)
                self._drop(HUNG_UP)
            case 4, 4:  # read
                answer(b"\0" + OK)
                values = {BATTERY: bytes([self._linked.battery]), NAME: self._linked.name.encode(), FIRMWARE: VERSION}
                self._write(_value(payload[1], values[payload[1]], kind=0))
            case 4, 5:  # write
                answer(b"\0" + OK)
                if payload[1] == COMMAND:
                    self._linked.obey(payload[4:])
                elif payload[4:] == b"\x01\x00":
                    self._linked.subscribed.add(payload[1] - 1)
                self._write(_event(4, 1, b"\0" + OK + payload[1:3]))

    def _listen(self):
        for band in self.bands:
            address = bytes.fromhex(band.address.replace(":", ""))[::-1]
            if band.is_connected or not band.in_range:
                continue
            if self.is_scanning:
                name = band.name.encode()[:8]
                data = b"\x02\x01\x06" + bytes([len(name) + 1, 9]) + name + b"\x11\x06" + SERVICE
                self._write(_event(6, 0, struct.pack("<bB6sBBB", band.signal, 0, address, 0, 255, len(data)) + data))
            elif self._wanted == address:
                self._linked, self._wanted = band, None
                band.connect()
                self._write(_event(3, 0, struct.pack("<BB6sBHHHB", 0, 5, address, 0, 6, 64, 0, 255)))
        if self.is_scanning:  # something that is no Myo
            self._write(_event(6, 0, struct.pack("<bB6sBBB", -40, 0, b"abcdef", 0, 255, 3) + b"\x02\x01\x06"))
        if self._linked and not self._linked.in_range:
            self._drop(TIMED_OUT)
        if self._linked and (burst := self._linked.due()):
            noise = self._noise.popleft() if self._noise else b""
            self._write(noise + b"".join(_value(handle, packet) for handle, packet in burst))

    def _drop(self, reason):
        self._linked.disconnect()
        self._linked = None
        self._write(_event(3, 4, b"\0" + reason))

    def _write(self, data):
        with suppress(BlockingIOError):  # nobody reads
            os.write(self._master, data)


def _event(group, number, payload):
    return bytes([0x80, len(payload), group, number]) + payload


def _value(handle, packet, kind=1):
    return _event(4, 5, struct.pack("<BHBB", 0, handle, kind, len(packet)) + packet)
