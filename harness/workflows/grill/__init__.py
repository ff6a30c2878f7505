"""`grill`: a run that agents play, or one whose record is kept while somebody else plays the roles."""
