"""Comparing two versions of a Word file, as tracked changes in the first."""
