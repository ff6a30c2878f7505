"""The command line: the one place that draws progress, prints errors and picks exit codes."""
