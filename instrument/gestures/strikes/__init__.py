"""The DTW family: single fires as a finger lands, with velocity and release."""
