"""Finding the blanks and boxes of a form by their labels, and filling them in."""
