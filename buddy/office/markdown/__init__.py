"""What the writers of Word files, decks and PDFs share: the Markdown, with its pictures, tables and charts."""
