"""The daily backup and pruning."""
