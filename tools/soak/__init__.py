"""The soak: weeks of a busy door, in minutes."""
