"""Transition tables. Nothing here does I/O."""
