"""`edgeface doctor`: checks of an installation, and timings of its board."""
