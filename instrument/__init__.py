"""Flexor: muscle and motion gestures become sound and MIDI. docs/api.md describes the names here."""

from importlib import import_module
from typing import Any

__all__ = ["Command", "Core", "Event", "FlexorError", "Note", "Profile", "fit", "read_take", "simulated_profile"]


def __getattr__(name: str) -> Any:
    """They load when first used, so that every command and child process starts quickly."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("instrument.api"), name)
