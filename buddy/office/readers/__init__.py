"""Formats that are read and never written: mail, archives, OFD, and those of older office suites."""
