"""Running the core: offline from a take, or live in the engine process."""
