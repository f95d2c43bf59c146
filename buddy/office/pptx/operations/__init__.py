"""Changing a deck in place."""
