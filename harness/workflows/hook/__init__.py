"""`hook stop`: hold an agent's own session to a story."""
