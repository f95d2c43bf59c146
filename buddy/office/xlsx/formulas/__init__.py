"""The language of formulas: tokens, trees, the grammar and the functions."""
