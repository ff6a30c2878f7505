"""One module for each command. Each defines a click `command`, and is imported only when that is run."""
