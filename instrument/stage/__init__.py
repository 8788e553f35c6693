"""A live performance: the engine process, the processes around it, and the front's handle on them."""
