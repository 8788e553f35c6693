"""What belongs to this computer and not to a preset: devices, levels and bindings."""
