"""The labels that have a fixed meaning."""

REST = "rest"
OTHER = "other"  # movement that must trigger nothing
LIFT, SPREAD, FIST = "lift", "spread", "fist"
FINGERS = ("thumb", "index", "middle", "ring", "little")
SILENT = (REST, OTHER)
MIC = "mic"  # the input that is not a patch
MIDI = "midi"  # the target of a mapping that is not a patch
