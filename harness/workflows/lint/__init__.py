"""`lint`: what stops a run, and what weakens one. Nothing in a story is executed."""
