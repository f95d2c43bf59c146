"""Changing a PDF in place."""
