"""Keeps Fleet running: as a service of the user, and on a Mac that would fall asleep."""
