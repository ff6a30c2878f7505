"""Run a story until it is accepted or a person must decide."""
