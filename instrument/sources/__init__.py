"""One module for each way that samples arrive."""
