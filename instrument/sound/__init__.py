"""The pyo server, patch loading and the master bus."""
