"""The labels that have a fixed meaning."""

REST = "rest"
OTHER = "other"  # movement that must trigger nothing
LIFT, SPREAD, FIST = "lift", "spread", "fist"
FINGERS = ("thumb", "index", "middle", "ring", "little")
SILENT = (REST, OTHER)
MIDI = "midi"  # the target of a mapping that is not a patch
