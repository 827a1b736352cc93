"""Fitting, calibrating and evaluating matchers."""
