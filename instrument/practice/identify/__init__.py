"""Names the player of a performance, among known ones."""
