"""A stand-in for Wekinator: its OSC protocol and its projects, on Flexor's models."""
