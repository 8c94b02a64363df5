"""Finds text in the records and in the agents' files."""
