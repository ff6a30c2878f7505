"""Convention docs: which apply, what they say, and the rules that they carry."""
