"""The sweep's look at the clock."""
