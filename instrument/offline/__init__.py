"""Playing takes into files: rendering, simulating and auditioning."""
