"""Finding and trying this machine's devices."""
