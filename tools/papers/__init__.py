"""Trials, baselines and plots that reproduce the papers."""
