"""The demo's invented Microsoft tenant. Sign-in, tools, door and gate are the real ones."""
