"""Takes sheets from one workbook into another. Only what is known to belong to them comes along."""
