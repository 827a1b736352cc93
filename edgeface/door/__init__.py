"""Access decisions and the hardware that carries them out."""
