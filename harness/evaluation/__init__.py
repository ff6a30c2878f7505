"""The one path from a story and a change to a verdict."""
