"""The crew over time: who an agent is, and what a newer Fleet changes in the starter's files."""
