"""Copies of a home, and the pruning of old records."""
