"""A project's convention docs: which apply, whether a citation of them is true, and the rules in them."""
