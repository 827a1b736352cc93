"""The lock, its relay, keypads and readers."""
