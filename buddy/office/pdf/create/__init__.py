"""A new PDF from Markdown."""
