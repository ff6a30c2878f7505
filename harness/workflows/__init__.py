"""Jobs that people ask for, each built on an evaluation or a loop."""
