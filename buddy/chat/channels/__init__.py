"""The built-in chat services. Importing one loads its maker's SDK."""
