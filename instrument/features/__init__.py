"""The sample clock, and what models read from it."""
