"""Trials, baselines and plots for reproduce_papers.py."""
