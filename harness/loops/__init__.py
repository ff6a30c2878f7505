"""One driver, and the actions of the loops that it drives."""
