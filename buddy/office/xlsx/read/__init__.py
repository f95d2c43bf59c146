"""What a workbook holds, in one shape whatever its format."""
