"""What Word files, workbooks and decks share: the Office Open XML package, its text and its charts."""
