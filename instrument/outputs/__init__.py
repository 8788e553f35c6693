"""Where the core's actions go besides sound: MIDI, OSC and files."""
