"""Reading a fixed page, as in PDF and OFD, which says only where each character is drawn."""
