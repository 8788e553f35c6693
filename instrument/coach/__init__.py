"""Lessons, the sound check, and shaping a preset by ear. Each works through a running stage."""
