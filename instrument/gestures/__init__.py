"""Finding examples in takes, and the three model families."""
