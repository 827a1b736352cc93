"""Turning a face into a template that can be compared with others."""
