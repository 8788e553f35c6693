"""The labels that have a fixed meaning."""

REST = "rest"
OTHER = "other"  # movement that must trigger nothing
FINGERS = ("thumb", "index", "middle", "ring", "little")
SILENT = (REST, OTHER)
