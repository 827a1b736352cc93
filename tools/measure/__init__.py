"""Calibration and accuracy."""
