"""Find out whether a green check would be green with the tests that there were before the work."""
