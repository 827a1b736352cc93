"""People and rules as records that the doors of a site merge."""
