"""Changing a Word file in place."""
