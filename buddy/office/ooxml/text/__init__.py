"""What editing a Word file and editing a deck have in common: paragraphs of runs, and tables of them."""
