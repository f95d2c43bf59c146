"""Changing a chart in its own XML, so that whatever an edit does not name keeps its look."""
