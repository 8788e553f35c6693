"""The stepped object: gestures, mappings and note bookkeeping. It reads no clock and does no I/O."""
