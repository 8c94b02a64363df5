"""The tools for follow-ups and the morning brief."""
