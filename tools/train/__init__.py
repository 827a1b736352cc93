"""Training of the shipped models; docs/training.md has the order to run things in."""
