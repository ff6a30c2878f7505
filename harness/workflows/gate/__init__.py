"""`gate`: verify again the stories that a change completes. It trusts no status and calls no generator."""
