"""The grill loop as data: a run, its routes, what it refuses and when it stops. No I/O."""
