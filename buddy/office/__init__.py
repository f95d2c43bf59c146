"""Reads, edits, creates, converts and draws documents. It knows nothing of the agent."""
