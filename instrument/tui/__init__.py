"""The Textual app. It shows what the stage tells it, and holds no logic of its own."""

import os

os.environ.setdefault("ESCDELAY", "10")  # Textual would wait 100 ms to tell a panic from an arrow key
