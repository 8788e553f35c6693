"""The pyo server, patch loading and the master bus."""

import os

os.environ["PYO_GUI_WX"] = "0"  # or importing pyo prints a notice about wxPython
