"""A new deck from Markdown."""
