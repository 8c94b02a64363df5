"""Keeps the search index level with what it covers."""
