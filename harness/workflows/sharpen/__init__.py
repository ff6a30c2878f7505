"""`sharpen`: commands for prose criteria, which an agent proposes and a person takes or leaves."""
