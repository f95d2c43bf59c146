"""Images, scans, and pages drawn as pictures."""
