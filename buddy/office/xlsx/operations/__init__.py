"""Changes a workbook in its own XML, so that whatever an edit does not name stays as it was."""
