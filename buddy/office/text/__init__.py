"""What the readers of Word files, slides and pages share, so that one thing reads the same in every format."""
