"""Flexor: muscle and motion gestures become sound and MIDI."""
