"""Real servers and pretend cameras, for tools and tests alike."""
