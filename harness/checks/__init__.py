"""Decide one criterion by running it."""
