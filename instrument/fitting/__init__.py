"""From a profile to fitted gestures, through a cache."""
