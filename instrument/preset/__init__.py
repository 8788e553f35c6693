"""The preset schema, with its error messages."""
